"""`cloudhabit lidar`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from cloudhabit.cli.particles import DeviceOption, Workers
from cloudhabit.core.devices import Device
from cloudhabit.core.parallel import keep_to_one_thread, usable_cores
from cloudhabit.core.terminal import say
from cloudhabit.errors import require

app = typer.Typer(no_args_is_help=True, help="CALIOP lidar curtains.")


def _ending_in(*suffixes: str) -> Callable[[Path], Path]:
    def check(path: Path) -> Path:
        if path.suffix.lower() not in suffixes:
            raise typer.BadParameter(f"the name must end in {' or '.join(suffixes)}")
        return path

    return check


Output = Annotated[
    Path, typer.Option("--output", "-o", dir_okay=False, callback=_ending_in(".nc"), help="A .nc file.")
]


@app.callback()
def needs_extra() -> None:
    require("pyhdf", "lidar")
    require("xarray", "lidar")


@app.command()
def mask(
    vfm: Annotated[Path, typer.Argument(help="A Vertical Feature Mask, version 3 or 4.")], output: Output
) -> None:
    """Decode every field of NASA's feature mask to CF netCDF."""
    from cloudhabit.lidar.formats.netcdf import write_netcdf
    from cloudhabit.lidar.masks import read_mask

    decoded = read_mask(vfm)
    write_netcdf(decoded, output)
    say(f"Wrote {decoded.sizes['profile']:,} profiles to {output}")


@app.command()
def classify(
    l1b: Annotated[Path, typer.Argument(help="A Level 1B granule.")],
    model: Annotated[
        str, typer.Option(metavar="REF", help="A bundle's folder or a registry address. None is bundled.")
    ],
    output: Output,
    workers: Workers = None,
    device: DeviceOption = Device.auto,
) -> None:
    """Write each cell's class and probabilities."""
    keep_to_one_thread()
    from cloudhabit.lidar.formats.netcdf import write_netcdf
    from cloudhabit.lidar.instrument import SCENES
    from cloudhabit.lidar.level1b import read_level1b
    from cloudhabit.lidar.scenes import classify_granule
    from cloudhabit.mlops.references import open_model

    network = open_model(model, device, task=SCENES)
    answer = classify_granule(read_level1b(l1b), network, workers or usable_cores())
    write_netcdf(answer, output)
    say(f"Wrote {answer.sizes['profile']:,} profiles to {output} with {network.card.label}")


@app.command()
def plot(
    files: Annotated[
        list[Path], typer.Argument(help="Any of a Level 1B granule, its mask, and what `classify` wrote.")
    ],
    output: Annotated[
        Path,
        typer.Option(
            "--output", "-o", dir_okay=False, callback=_ending_in(".png", ".svg"), help="A picture."
        ),
    ],
) -> None:
    """Draw the backscatter, the depolarisation, the mask, the prediction and where the two disagree."""
    from cloudhabit.lidar.quicklook import draw_quicklook
    from cloudhabit.lidar.reading import read_together

    draw_quicklook(*read_together(files), output)
    say(f"Drew {output}")
