"""`cloudhabit sky`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from cloudhabit.cli.particles import SOME_FILES_SKIPPED, Output, Workers
from cloudhabit.core.parallel import keep_to_one_thread, usable_cores
from cloudhabit.core.terminal import counted, say

app = typer.Typer(no_args_is_help=True, help="Sky photos: what cloud, how much, and about how high.")

Photos = Annotated[list[Path], typer.Argument(help="Photos, or folders of them.")]
Reference = Annotated[
    str | None,
    typer.Option(
        metavar="REF", help="A bundle's folder or a registry address.", show_default="the bundled model"
    ),
]


@app.command()
def genus(photos: Photos, output: Output, model: Reference = None, workers: Workers = None) -> None:
    """Write each photo's three likeliest genera, with the level and the typical height of the base."""
    _write(photos, "genus", model, output, workers)


@app.command()
def cover(
    photos: Photos,
    output: Output,
    masks: Annotated[
        Path | None, typer.Option(file_okay=False, help="Save each photo's mask and overlay here.")
    ] = None,
    model: Reference = None,
    workers: Workers = None,
) -> None:
    """Write each photo's cloud fraction and oktas. Timed photos also give a plot beside the table."""
    _write(photos, "cover", model, output, workers, masks=masks)


@app.command("type")
def sky_type(
    photos: Photos,
    output: Output,
    model: Reference = None,
    cover_model: Reference = None,
    workers: Workers = None,
) -> None:
    """Write each whole-sky photo's type, from statistics of the sky that the cover model finds."""
    _write(photos, "type", model, output, workers, cover_model=cover_model)


def _write(
    photos: list[Path], answer: str, model: str | None, output: Path, workers: int | None, **options: Any
) -> None:
    keep_to_one_thread()
    from cloudhabit.api.sky import plan_sky
    from cloudhabit.core.tables.writing import write_rows
    from cloudhabit.sky.run import PLOT_SUFFIX

    run = plan_sky(photos, answer, model, workers=workers or usable_cores(), **options)
    try:
        (table,) = run.tables()
    finally:
        for notice in run.report.notices():
            say(notice)
    write_rows([table], table.schema, output, run.provenance)
    say(f"Wrote {counted(len(table), 'row')} to {output} with {run.classifier.model.card.label}")
    if flagged := len(table) - table["flag"].null_count:
        say(f"No confident answer for {counted(flagged, 'photo')}; the column `flag` says why")
    if answer == "cover" and len(timed := table.to_pandas().dropna(subset=["time", "oktas"])) > 1:
        from cloudhabit.sky.day_plot import draw_days

        plot = output.with_name(output.stem + PLOT_SUFFIX)
        draw_days(timed, plot)
        say(f"Drew {plot}")
    if run.report.errors:
        raise typer.Exit(SOME_FILES_SKIPPED)
