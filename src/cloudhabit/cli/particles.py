"""`cloudhabit extract` and `cloudhabit classify`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cloudhabit.terminal import progress, say

if TYPE_CHECKING:
    from cloudhabit.models.runtime import Model

SOME_FILES_SKIPPED = 3
TABLE_SUFFIXES = (".csv", ".parquet", ".nc")


class Layout(StrEnum):
    cloudhabit = "cloudhabit"
    cocpit = "cocpit"


def _table_path(path: Path) -> Path:
    if path.suffix.lower() not in TABLE_SUFFIXES:
        raise typer.BadParameter(f"the name must end in one of {', '.join(TABLE_SUFFIXES)}")
    return path


def _positive(value: float | None) -> float | None:
    if value is not None and not value > 0:
        raise typer.BadParameter("it must be above 0")
    return value


Paths = Annotated[
    list[Path],
    typer.Argument(help="Sheets, single particles, .roi files, PDFs, archives, or folders of them."),
]
Output = Annotated[
    Path,
    typer.Option(
        "--output", "-o", dir_okay=False, callback=_table_path, help="A .csv, .parquet or .nc file."
    ),
]
MODEL_HELP = (
    "A bundle's folder, or an address such as models:/habit-vgg16@champion. Default: the bundled model."
)
Crops = Annotated[
    Path | None, typer.Option(file_okay=False, help="Save each frame here, as <particle_id>.png.")
]
Workers = Annotated[int | None, typer.Option(min=1, help="Processes to use.", show_default="all cores")]
PixelSize = Annotated[
    float | None, typer.Option(metavar="UM", callback=_positive, help="One pixel, in µm.", show_default="2.3")
]
Offsets = Annotated[
    list[str] | None,
    typer.Option(
        "--utc-offset",
        metavar="HOURS",
        help="The probe clock's zone: -5 for UTC−5. Repeat it as CAMPAIGN=HOURS for single campaigns.",
    ),
]
States = Annotated[
    list[Path] | None,
    typer.Option(
        "--state", help="An aircraft file (ICARTT, NASA Ames or CSV) or a folder of them. Repeatable."
    ),
]
Variables = Annotated[
    list[str] | None,
    typer.Option("--state-variable", metavar="NAME", help="Join this variable too. Repeatable."),
]
Tolerance = Annotated[
    float | None,
    typer.Option(
        "--state-tolerance", metavar="SECONDS", callback=_positive, help="How near a record must be."
    ),
]


def extract(
    paths: Paths,
    output: Output,
    crops: Crops = None,
    utc_offset: Offsets = None,
    state: States = None,
    state_variable: Variables = None,
    state_tolerance: Tolerance = None,
    pixel_size: PixelSize = None,
    workers: Workers = None,
) -> None:
    """Write one row per frame, with its time and geometry."""
    options = _options(crops, utc_offset, state, state_variable, state_tolerance, pixel_size, workers)
    _write(paths, None, output, Layout.cloudhabit, options)


def classify(
    paths: Paths,
    output: Output,
    model: Annotated[str | None, typer.Option(metavar="REF", help=MODEL_HELP)] = None,
    layout: Annotated[Layout, typer.Option("--format", help="Whose columns to write.")] = Layout.cloudhabit,
    crops: Crops = None,
    utc_offset: Offsets = None,
    state: States = None,
    state_variable: Variables = None,
    state_tolerance: Tolerance = None,
    pixel_size: PixelSize = None,
    workers: Workers = None,
) -> None:
    """Write one row per frame, with its time, geometry and habit."""
    from cloudhabit.ops.references import open_model

    if layout is Layout.cocpit and output.suffix.lower() != ".csv":
        raise typer.BadParameter(
            "COCPIT's format is CSV, so the output must end in .csv", param_hint="--format"
        )
    options = _options(crops, utc_offset, state, state_variable, state_tolerance, pixel_size, workers)
    _write(paths, open_model(model), output, layout, options)


def _options(
    crops: Path | None,
    offsets: list[str] | None,
    states: list[Path] | None,
    variables: list[str] | None,
    tolerance_s: float | None,
    pixel_size_um: float | None,
    workers: int | None,
) -> dict[str, Any]:
    from cloudhabit.parallel import usable_cores

    hours = dict(map(_parse_offset, offsets or []))
    options = {
        "crops": crops,
        "utc_offset": hours.pop("", None),
        "utc_offsets": hours,
        "state": states,
        "state_variables": variables,
        "state_tolerance_s": tolerance_s,
        "pixel_size_um": pixel_size_um,
        "workers": workers or usable_cores(),
    }
    return {name: value for name, value in options.items() if value is not None}


def _parse_offset(text: str) -> tuple[str, float]:
    campaign, _, hours = text.rpartition("=")
    try:
        return campaign.strip(), float(hours.replace("−", "-"))
    except ValueError:
        hint = f"'{text}' is neither hours, such as -5, nor CAMPAIGN=HOURS"
        raise typer.BadParameter(hint, param_hint="--utc-offset") from None


def _write(
    paths: list[Path], model: "Model | None", output: Path, layout: Layout, options: dict[str, Any]
) -> None:
    from cloudhabit.ops.calls import plan
    from cloudhabit.particles.tables.writing import write_table

    if output.resolve() in (path.resolve() for path in (*paths, *options.get("state", ()))):
        raise typer.BadParameter("it would overwrite an input", param_hint="--output")
    run = plan(paths, model, **options)
    try:
        write_table(run.tables(progress), run.schema, output, run.provenance, cocpit=layout is Layout.cocpit)
    finally:
        for notice in run.account.notices():
            say(notice)
    say(f"Wrote {run.account.rows:,} rows to {output}" + (f" with {model.card.label}" if model else ""))
    if run.account.errors:
        raise typer.Exit(SOME_FILES_SKIPPED)
