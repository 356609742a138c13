"""`cloudhabit serve`."""

from typing import Annotated

import typer

from cloudhabit.cli.particles import MODEL_HELP, DeviceOption
from cloudhabit.core.devices import Device
from cloudhabit.core.parallel import keep_to_one_thread
from cloudhabit.errors import require


def serve(
    model: Annotated[
        str | None, typer.Option(metavar="REF", envvar="CLOUDHABIT_MODEL", help=MODEL_HELP)
    ] = None,
    genus_model: Annotated[
        str | None,
        typer.Option(metavar="REF", envvar="CLOUDHABIT_GENUS_MODEL", help="For sky photos' genus."),
    ] = None,
    cover_model: Annotated[
        str | None,
        typer.Option(metavar="REF", envvar="CLOUDHABIT_COVER_MODEL", help="For sky photos' cover."),
    ] = None,
    host: Annotated[
        str, typer.Option(help="Any address but loopback needs CLOUDHABIT_API_KEY.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535)] = 3000,
    device: DeviceOption = Device.auto,
    workers: Annotated[
        int | None,
        typer.Option(
            min=1, envvar="CLOUDHABIT_WORKERS", help="Processes to use.", show_default="all cores, up to 4"
        ),
    ] = None,
) -> None:
    """Serve the models over REST and on web pages, with BentoML."""
    require("bentoml", "serve")
    keep_to_one_thread()
    from cloudhabit.service.server import run_server

    run_server(
        {"habit": model, "sky-genus": genus_model, "sky-cover": cover_model}, host, port, device, workers
    )
