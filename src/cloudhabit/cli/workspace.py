"""`cloudhabit init` and `cloudhabit retrain`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from cloudhabit.errors import InputError, require
from cloudhabit.terminal import say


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
) -> None:
    """Make a git and DVC workspace that is ready for `dvc repro`. With no data, it gets a simulated demo."""
    require("dvc", "train")
    from cloudhabit.ops.workspace import create_workspace

    create_workspace(folder, campaigns, labels)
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
