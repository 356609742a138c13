"""`cloudhabit init` and `cloudhabit retrain`."""

import shlex
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from cloudhabit.errors import InputError, require
from cloudhabit.terminal import say


class Instrument(StrEnum):
    cpi = "cpi"
    sky = "sky"
    lidar = "lidar"


def init(
    folder: Annotated[Path, typer.Argument(file_okay=False, help="A new or empty folder.")],
    campaigns: Annotated[
        Path | None,
        typer.Option(exists=True, help="Sheets to copy in: one campaign, or a folder of campaigns."),
    ] = None,
    labels: Annotated[
        Path | None,
        typer.Option(exists=True, help="Labels to copy in: class folders, CSV files or an archive."),
    ] = None,
    instrument: Annotated[
        Instrument, typer.Option(case_sensitive=False, help="Whose pipeline it runs.")
    ] = Instrument.cpi,
    data: Annotated[
        Path | None,
        typer.Option(
            exists=True, file_okay=False, help="For sky or lidar: the collections or granules to copy in."
        ),
    ] = None,
) -> None:
    """Make a git and DVC workspace that is ready for `dvc repro`. With no data, it gets a simulated demo."""
    require("dvc", "train")
    from cloudhabit.ops.workspace import create_study_workspace, create_workspace

    if data if instrument is Instrument.cpi else campaigns or labels:
        raise typer.BadParameter(
            "--campaigns and --labels are for the cpi, and --data is for sky and lidar",
            param_hint="--instrument",
        )
    if instrument is Instrument.lidar:
        require("pyhdf", "lidar")
    if instrument is Instrument.cpi:
        create_workspace(folder, campaigns, labels)
    else:
        create_study_workspace(folder, instrument, data)
    say(f"The workspace is ready. Next:\n  cd {shlex.quote(str(folder))}\n  dvc repro")


def retrain(
    release: Annotated[
        bool, typer.Option("--release", help="Register the models, crown those that pass, and push to DVC.")
    ] = False,
    labels: Annotated[
        Path | None,
        typer.Option(exists=True, file_okay=False, help="Copy these labels into data/labels first."),
    ] = None,
) -> None:
    """Pull, train, and hold the result against the champion, as CI does. A refused model is exit 1."""
    require("dvc", "train")
    from cloudhabit.ops import layout, retraining

    objections = retraining.retrain(release, labels)
    say(f"The comparison with the champion is in {layout.SUMMARY}")
    if objections:
        raise InputError(f"The gate refused the new model: {'; '.join(objections)}")
