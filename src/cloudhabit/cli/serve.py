"""`cloudhabit serve`."""

from typing import Annotated

import typer

from cloudhabit.cli.particles import MODEL_HELP
from cloudhabit.errors import require


def serve(
    model: Annotated[
        str | None, typer.Option(metavar="REF", envvar="CLOUDHABIT_MODEL", help=MODEL_HELP)
    ] = None,
    host: Annotated[
        str, typer.Option(help="Any address but loopback needs CLOUDHABIT_API_KEY.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535)] = 3000,
) -> None:
    """Serve a model over REST, with BentoML."""
    require("bentoml", "serve")
    from cloudhabit.api.server import run_server

    run_server(model, host, port)
