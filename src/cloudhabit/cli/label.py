"""`cloudhabit label`."""

import getpass
from typing import Annotated

import typer

from cloudhabit.errors import require


def label(
    by: Annotated[
        str | None, typer.Option(metavar="NAME", help="Who labels.", show_default="your login")
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(
            metavar="REF",
            help="Who suggests: a model, or `rules`.",
            show_default="the workspace's champion, else the bundled model",
        ),
    ] = None,
    port: Annotated[int, typer.Option(min=1, max=65535)] = 3001,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
) -> None:
    """Label this workspace's frames on a keyboard-driven page."""
    require("fastapi", "serve")
    from cloudhabit.service.labelling.server import run_labelling

    run_labelling(by or getpass.getuser(), model, port, browser)
