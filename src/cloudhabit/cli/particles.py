"""`cloudhabit extract` and `cloudhabit classify`."""

from collections.abc import Iterable
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cloudhabit.core.devices import DEVICE_VARIABLE, Device
from cloudhabit.core.parallel import tune_process
from cloudhabit.core.terminal import counted, say

if TYPE_CHECKING:
    from cloudhabit.core.run_report import RunReport
    from cloudhabit.models.runtime import Model

SOME_FILES_SKIPPED = 3
TABLE_SUFFIXES = (".csv", ".parquet", ".nc")


class Layout(StrEnum):
    cloudhabit = "cloudhabit"
    cocpit = "cocpit"


def _table_path(path: Path) -> Path:
    if path.suffix.lower() not in TABLE_SUFFIXES:
        raise typer.BadParameter(f"the name must end in one of {', '.join(TABLE_SUFFIXES)}")
    if path.is_dir() and path.suffix.lower() != ".parquet":
        raise typer.BadParameter("it is a folder")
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
    typer.Option("--output", "-o", callback=_table_path, help="A .csv, .parquet or .nc file."),
]
MODEL_HELP = (
    "habit-fast (the default), habit-vgg16, a bundle's folder, or an address such as models:/NAME@champion."
)
Crops = Annotated[
    Path | None, typer.Option(file_okay=False, help="Save each frame here, as <particle_id>.png.")
]
Workers = Annotated[int | None, typer.Option(min=1, help="Processes to use.", show_default="all cores")]
PixelSize = Annotated[
    float | None,
    typer.Option(metavar="UM", callback=_positive, help="One pixel, in µm.", show_default="the probe's"),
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


Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Work on this Dask cluster. A .parquet output is then a folder."),
]
Watch = Annotated[
    bool, typer.Option("--watch", help="Keep the table up to date as files land, until Ctrl-C.")
]
DeviceOption = Annotated[
    Device, typer.Option(envvar=DEVICE_VARIABLE, case_sensitive=False, help="Where the network runs.")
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
    scheduler: Scheduler = None,
    watch: Watch = False,
) -> None:
    """Write one row per frame, with its time and geometry."""
    tune_process()
    options = _options(
        crops, utc_offset, state, state_variable, state_tolerance, pixel_size, workers, scheduler
    )
    _write(paths, None, output, Layout.cloudhabit, watch, options)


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
    scheduler: Scheduler = None,
    watch: Watch = False,
    device: DeviceOption = Device.auto,
    fp32: Annotated[bool, typer.Option("--fp32", help="Use the model's slower 32-bit form.")] = False,
) -> None:
    """Write one row per frame, with its time, geometry and habit."""
    tune_process()
    from cloudhabit.mlops.references import open_model

    if layout is Layout.cocpit and output.suffix.lower() != ".csv":
        raise typer.BadParameter(
            "COCPIT's format is CSV, so the output must end in .csv", param_hint="--format"
        )
    if scheduler and device is Device.auto:  # a GPU here says nothing of the workers' machines
        device = Device.cpu
    options = _options(
        crops, utc_offset, state, state_variable, state_tolerance, pixel_size, workers, scheduler
    )
    _write(paths, open_model(model, device, fp32), output, layout, watch, options)


def _options(
    crops: Path | None,
    offsets: list[str] | None,
    states: list[Path] | None,
    variables: list[str] | None,
    tolerance_s: float | None,
    pixel_size_um: float | None,
    workers: int | None,
    scheduler: str | None,
) -> dict[str, Any]:
    hours = dict(map(_parse_offset, offsets or []))
    options = {
        "crops": crops,
        "utc_offset": hours.pop("", None),
        "utc_offsets": hours,
        "state": states,
        "state_variables": variables,
        "state_tolerance_s": tolerance_s,
        "pixel_size_um": pixel_size_um,
        "workers": workers,
        "scheduler": scheduler,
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
    paths: list[Path],
    model: Model | None,
    output: Path,
    layout: Layout,
    watch: bool,
    options: dict[str, Any],
) -> None:
    from cloudhabit.api.runs import plan
    from cloudhabit.models.runtime import workers_for
    from cloudhabit.particles.runs import saving

    if output.resolve() in (path.resolve() for path in (*paths, *options.get("state", ()))):
        raise typer.BadParameter("it would overwrite an input", param_hint="--output")
    if watch and (missing := [path for path in paths if not path.is_dir()]):
        raise typer.BadParameter(f"{missing[0]} is no folder", param_hint="--watch")
    options.setdefault("workers", workers_for(model))
    run = plan(paths, model, **options)
    target = saving.Output(output, layout is Layout.cocpit, partitioned="scheduler" in options)
    written = f"to {output}" + (f" with {model.card.label}" if model else "")
    if watch:
        _follow(saving.watch(run, target), written)
        return
    try:
        saving.save(run, target)
    finally:
        for notice in run.report.notices():
            say(notice)
    say(f"Wrote {counted(run.report.rows, 'row')} {written}")
    if run.report.errors:
        raise typer.Exit(SOME_FILES_SKIPPED)


def _follow(reports: Iterable[RunReport], written: str) -> None:
    say("Watching. A file that is skipped is tried again when it changes. Stop with Ctrl-C.")
    told: set[str] = set()
    with suppress(KeyboardInterrupt):
        for report in reports:
            for notice in report.notices():
                if notice not in told:
                    say(notice)
            told = set(report.notices())
            if report.rows:
                say(f"Wrote {counted(report.rows, 'row')} {written}")
