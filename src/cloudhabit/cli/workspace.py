"""`cloudhabit init`, `upgrade` and `retrain`."""

import shlex
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from cloudhabit.core.terminal import say
from cloudhabit.errors import InputError, require


class InstrumentName(StrEnum):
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
        InstrumentName, typer.Option(case_sensitive=False, help="Whose pipeline it runs.")
    ] = InstrumentName.cpi,
    data: Annotated[
        Path | None,
        typer.Option(
            exists=True, file_okay=False, help="For sky or lidar: the collections or granules to copy in."
        ),
    ] = None,
) -> None:
    """Make a git and DVC workspace that is ready for `dvc repro`. With no data, it gets a simulated demo."""
    require("dvc", "train")
    from cloudhabit.ml.paths import DATA
    from cloudhabit.mlops.instruments import INSTRUMENTS
    from cloudhabit.mlops.workspaces.classes import change_classes
    from cloudhabit.mlops.workspaces.creation import create_workspace
    from cloudhabit.particles.instrument import CAMPAIGNS, LABELS
    from cloudhabit.particles.labels.decisions import DECISIONS_FILE, parents_of, read_decisions

    if data if instrument is InstrumentName.cpi else campaigns or labels:
        raise typer.BadParameter(
            "--campaigns and --labels are for the cpi, and --data is for sky and lidar",
            param_hint="--instrument",
        )
    if instrument is InstrumentName.lidar:
        require("pyhdf", "lidar")
    one_campaign = campaigns and campaigns.is_dir() and not any(each.is_dir() for each in campaigns.iterdir())
    sheets = CAMPAIGNS / campaigns.resolve().name if campaigns and one_campaign else CAMPAIGNS
    given = {sheets: campaigns, LABELS: labels, DATA: data}
    create_workspace(
        folder, INSTRUMENTS[instrument], {target: path for target, path in given.items() if path}
    )
    if labels:  # the page records the classes that were made on it
        change_classes(folder / "params.yaml", parents_of(read_decisions(folder / LABELS / DECISIONS_FILE)))
    say(f"The workspace is ready. Next:\n  cd {shlex.quote(str(folder))}\n  dvc repro")


def upgrade() -> None:
    """Bring this workspace up to date, keeping its data, labels, settings, splits and registry."""
    require("dvc", "train")
    from cloudhabit.mlops.workspaces import upgrade as upgrading

    changed = False
    for change in upgrading.upgrade():
        say(change)
        changed = True
    say("Next, run `dvc repro`, and commit." if changed else "The workspace is up to date.")


def retrain(
    release: Annotated[
        bool, typer.Option("--release", help="Register the models, promote those that pass, and push to DVC.")
    ] = False,
    labels: Annotated[
        Path | None,
        typer.Option(exists=True, file_okay=False, help="Copy these labels into data/labels first."),
    ] = None,
) -> None:
    """Pull, train, and hold the result against the champion, as CI does. A refused model is exit 1."""
    require("dvc", "train")
    from cloudhabit.ml.paths import SUMMARY
    from cloudhabit.mlops.release import retraining

    objections = retraining.retrain(release, labels)
    say(f"The comparison with the champion is in {SUMMARY}")
    if objections:
        raise InputError(f"The gate refused {'; '.join(objections)}")
