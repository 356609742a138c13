"""`cloudhabit models`."""

from pathlib import Path
from typing import Annotated

import typer

from cloudhabit.core.terminal import say
from cloudhabit.errors import InputError, require

app = typer.Typer(
    no_args_is_help=True, help="The model registry: this workspace's, or MLFLOW_TRACKING_URI's."
)


@app.command("list")
def list_models() -> None:
    """Show every registered version, and what the gate made of it."""
    require("mlflow", "registry")
    from rich.console import Console
    from rich.table import Column, Table

    from cloudhabit.mlops.registry import WITHDRAWN, open_registry

    fixed = (Column(name, no_wrap=True) for name in ("model", "version", "alias"))
    table = Table(*fixed, "trained on", "gate F1", "gate", box=None, pad_edge=False)
    for each in open_registry().versions():
        tags = (each.tags.get(name, "") for name in ("trained_on", "gate_macro_f1", "gate"))
        table.add_row(
            each.name,
            str(each.number),
            ", ".join(each.aliases) or "withdrawn" * (WITHDRAWN in each.tags),
            *tags,
        )
    Console(markup=False, highlight=False).print(table if table.rows else "The registry holds no model yet.")


@app.command()
def promote(
    model: Annotated[str, typer.Argument(metavar="REF", help="A version, such as models:/habit-vgg16/3.")],
    force: Annotated[bool, typer.Option("--force", help="Even if the gate refused it.")] = False,
) -> None:
    """Make a version the champion. A service that follows the alias switches to it."""
    require("mlflow", "registry")
    from cloudhabit.mlops.instruments import task_of
    from cloudhabit.mlops.references import bundle_folder
    from cloudhabit.mlops.registry import open_registry
    from cloudhabit.mlops.release.incumbents import FIRST_TAGS

    registry = open_registry()
    version = registry.resolve(model)
    if (verdict := version.tags.get("gate", "never judged")) not in ("passed", *FIRST_TAGS) and not force:
        raise InputError(
            f"{version.name} version {version.number} was {verdict}. --force promotes it anyway."
        )
    with bundle_folder(model) as bundle:
        task_of(bundle).load(bundle)  # a damaged bundle must not become the champion
    registry.promote(version)
    say(f"{version.name} version {version.number} is the champion")


@app.command()
def rollback(name: Annotated[str, typer.Argument(help="A registered model.")] = "habit-vgg16") -> None:
    """Make the champion before this one the champion again."""
    require("mlflow", "registry")
    from cloudhabit.mlops.registry import open_registry

    say(f"{name} version {open_registry().roll_back(name).number} is the champion again")


@app.command()
def export(
    model: Annotated[
        str, typer.Argument(metavar="REF", help="An address such as models:/habit-fast@champion.")
    ],
    folder: Annotated[Path, typer.Argument(file_okay=False, help="A new or empty folder.")],
) -> None:
    """Copy a model to a folder, which `--model` then takes without MLflow."""
    import shutil

    from cloudhabit.mlops.instruments import task_of
    from cloudhabit.mlops.references import bundle_folder

    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty; name a new folder")
    with bundle_folder(model) as bundle:
        label = task_of(bundle).load(bundle).card.label
        shutil.copytree(bundle, folder, dirs_exist_ok=True)
    say(f"Exported {label} to {folder}")
