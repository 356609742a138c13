"""`cloudhabit report`."""

from pathlib import Path
from typing import Annotated

import typer

from cloudhabit.cli import filters
from cloudhabit.core.terminal import say


def _page_path(path: Path) -> Path:
    if path.suffix.lower() not in (".html", ".htm"):
        raise typer.BadParameter("the name must end in .html")
    return path


Output = Annotated[
    Path, typer.Option("--output", "-o", dir_okay=False, callback=_page_path, help="The page.")
]
Figures = Annotated[Path | None, typer.Option(file_okay=False, help="Save each figure here, as PNG and SVG.")]


def report(
    table: filters.Table,
    output: Output = Path("report.html"),
    figures: Figures = None,
    weight: filters.WeightOption = filters.Weight.count_,
    mass_law: filters.MassLawOption = None,
    where: filters.Where = None,
    start: filters.From = None,
    end: filters.To = None,
    campaign: filters.Campaign = None,
    leg: filters.Leg = None,
    include: filters.Include = None,
    max_cutoff: filters.MaxCutoff = 0.1,
    keep: filters.Keep = None,
) -> None:
    """Write one offline page of figures from a particle table."""
    from cloudhabit.particles.report.report import write_report
    from cloudhabit.particles.statistics.selection import Selection
    from cloudhabit.particles.statistics.tally import WEIGHTS

    selection = Selection(include or (), max_cutoff, campaign, keep or (), where, start, end, leg, mass_law)
    write_report(table, output, figures, selection, WEIGHTS[weight])
    say(f"Wrote {output}" + (f", and its figures to {figures}" if figures else ""))
