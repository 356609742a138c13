"""`cloudhabit compare` and `cloudhabit experiment`."""

import os
from enum import StrEnum
from typing import Annotated

import typer

from cloudhabit.cli.particles import DeviceOption
from cloudhabit.core.devices import DEVICE_VARIABLE, Device
from cloudhabit.core.terminal import say
from cloudhabit.errors import require


class Name(StrEnum):
    folds = "folds"
    batch_size = "batch-size"
    grid = "grid"
    saliency = "saliency"
    campaigns = "campaigns"
    leakage = "leakage"


def compare(device: DeviceOption = Device.auto) -> None:
    """Train and rank a probe workspace's networks, without DVC or MLflow. It carries on where it stopped."""
    require("timm", "train")
    from cloudhabit.pipeline.comparison import compare_networks

    os.environ[DEVICE_VARIABLE] = device
    say(f"The comparison is in {compare_networks()}")


def experiment(
    name: Name,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change the recipe, as in epochs=5."),
    ] = None,
    device: DeviceOption = Device.auto,
) -> None:
    """Run one of the paper's experiments in a workspace, and log it to MLflow."""
    require("timm", "train")
    from cloudhabit.mlops.experiments import run_experiment
    from cloudhabit.mlops.params import read_params

    os.environ[DEVICE_VARIABLE] = device
    changes = {key: value for key, _, value in (setting.partition("=") for setting in settings or [])}
    table, figure = run_experiment(name.value, read_params("habit"), changes)
    print(table.round(3).to_string(index=False))
    say(f"The figure is {figure}")
