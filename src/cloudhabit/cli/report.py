"""`cloudhabit report`."""

from pathlib import Path
from typing import Annotated

import typer

from cloudhabit.core.terminal import say


def _page_path(path: Path) -> Path:
    if path.suffix.lower() not in (".html", ".htm"):
        raise typer.BadParameter("the name must end in .html")
    return path


def _share(value: float) -> float:
    if not 0 < value <= 1:
        raise typer.BadParameter("it is a share, above 0 and at most 1; 10 % is 0.1")
    return value


Table = Annotated[Path, typer.Argument(help="A .csv, .parquet or .nc file from `classify` or `extract`.")]
Output = Annotated[
    Path, typer.Option("--output", "-o", dir_okay=False, callback=_page_path, help="The page.")
]
Figures = Annotated[Path | None, typer.Option(file_okay=False, help="Save each figure here, as PNG and SVG.")]
Campaign = Annotated[str | None, typer.Option(metavar="NAME", help="Only this campaign, flight by flight.")]
Include = Annotated[
    list[str] | None,
    typer.Option(metavar="HABIT", help="Count this class too, though it is not ice. Repeatable."),
]
Keep = Annotated[
    list[str] | None,
    typer.Option(
        metavar="FLAG", help="Count frames flagged shattered, repeated or too_small too. Repeatable."
    ),
]
MaxCutoff = Annotated[
    float,
    typer.Option(
        metavar="SHARE", callback=_share, help="Leave out particles on this much of the frame's border."
    ),
]


def report(
    table: Table,
    output: Output = Path("report.html"),
    figures: Figures = None,
    campaign: Campaign = None,
    include: Include = None,
    max_cutoff: MaxCutoff = 0.1,
    keep: Keep = None,
) -> None:
    """Write one offline page of figures from a particle table."""
    from cloudhabit.particles.report.census import Selection
    from cloudhabit.particles.report.report import write_report

    write_report(table, output, figures, Selection(include or (), max_cutoff, campaign, keep or ()))
    say(f"Wrote {output}" + (f", and its figures to {figures}" if figures else ""))
