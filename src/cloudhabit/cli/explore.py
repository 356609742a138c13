"""`cloudhabit explore` and `cloudhabit label`."""

import getpass
from pathlib import Path
from typing import Annotated

import typer

from cloudhabit.cli.filters import Table

By = Annotated[str | None, typer.Option(metavar="NAME", help="Who labels.", show_default="your login")]
Port = Annotated[int, typer.Option(min=1, max=65535)]
Browser = Annotated[bool, typer.Option(help="Open the page in a browser.")]


def explore(
    table: Table,
    labels: Annotated[
        Path | None,
        typer.Option(
            file_okay=False,
            help="A folder of labels to show. New ones are saved there.",
            show_default="a workspace's; else new ones go beside the table",
        ),
    ] = None,
    by: By = None,
    model: Annotated[
        str | None,
        typer.Option(
            metavar="REF", help="Whose features find similar particles.", show_default="a bundled model"
        ),
    ] = None,
    port: Port = 3001,
    browser: Browser = True,
) -> None:
    """Browse, search and label a table's particles on a page."""
    from cloudhabit.service.explorer.opening import explore_table
    from cloudhabit.service.explorer.server import run_explorer

    run_explorer(lambda: explore_table(table, labels, model), by or getpass.getuser(), port, browser)


def label(
    by: By = None,
    model: Annotated[
        str | None,
        typer.Option(
            metavar="REF",
            help="Who suggests: a model, or `rules`.",
            show_default="the workspace's champion, else the bundled model",
        ),
    ] = None,
    port: Port = 3001,
    browser: Browser = True,
) -> None:
    """Open the page of `explore` on this workspace's frames, with those most worth a label first."""
    from cloudhabit.service.explorer.opening import explore_workspace
    from cloudhabit.service.explorer.server import run_explorer

    run_explorer(lambda: explore_workspace(model), by or getpass.getuser(), port, browser)
