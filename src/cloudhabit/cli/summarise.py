"""`cloudhabit summarise`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from cloudhabit.cli import filters
from cloudhabit.core.terminal import counted, say
from cloudhabit.errors import InputError


class By(StrEnum):
    time = "time"
    size = "size"
    temperature = "temperature"
    altitude = "altitude"
    gps_altitude = "gps-altitude"
    aspect_ratio = "aspect-ratio"


ByOption = Annotated[
    By, typer.Option(metavar="QUANTITY", help=f"What the bins are of: {', '.join(By)}.", show_default=False)
]
Output = Annotated[Path, typer.Option("--output", "-o", help="A .csv, .parquet, .nc or .ict (ICARTT) file.")]
BinWidth = Annotated[
    str | None,
    typer.Option(
        metavar="WIDTH", help="In µm, °C or m; for time, such as 1s or 5min.", show_default="the report's"
    ),
]
BinEdges = Annotated[str | None, typer.Option(metavar="A,B,C", help="The bins' edges, in place of a width.")]
Header = Annotated[
    list[str] | None,
    typer.Option(
        metavar="KEY=TEXT", help='A line of an ICARTT header, such as PI_NAME="Family, Given". Repeatable.'
    ),
]


def summarise(
    table: filters.Table,
    by: ByOption,
    output: Output = Path("summary.csv"),
    weight: filters.WeightOption = filters.Weight.count_,
    bin_width: BinWidth = None,
    bin_edges: BinEdges = None,
    mass_law: filters.MassLawOption = None,
    icartt_header: Header = None,
    where: filters.Where = None,
    start: filters.From = None,
    end: filters.To = None,
    campaign: filters.Campaign = None,
    leg: filters.Leg = None,
    include: filters.Include = None,
    max_cutoff: filters.MaxCutoff = 0.1,
    keep: filters.Keep = None,
) -> None:
    """Write the habits' shares, with intervals, in bins of time, size, temperature or altitude."""
    from cloudhabit.particles.statistics.census import take_census
    from cloudhabit.particles.statistics.selection import Selection
    from cloudhabit.particles.summary.summary import summarise_habits
    from cloudhabit.particles.summary.writing import check_output, default_width, write_summary
    from cloudhabit.particles.tables.reading import open_table

    try:
        check_output(output, table)
    except InputError as fault:
        raise typer.BadParameter(str(fault), param_hint="--output") from None
    edges, header = _edges(bin_edges), _header(icartt_header or [])
    selection = Selection(include or (), max_cutoff, campaign, keep or (), where, start, end, leg, mass_law)
    census = take_census(open_table(table), selection)
    summary = summarise_habits(census, by, weight, bin_width or default_width(output, by), edges)
    write_summary(summary, output, header)
    say("\n".join(summary.notes))
    say(f"Wrote {counted(len(summary.tally.held), 'bin')} of {summary.tally.axis.name} to {output}")


def _edges(text: str | None) -> list[float]:
    try:
        return [float(each.replace("−", "-")) for each in text.split(",")] if text else []
    except ValueError:
        raise typer.BadParameter("give numbers, such as 100,200,400", param_hint="--bin-edges") from None


def _header(lines: list[str]) -> dict[str, str]:
    if not all("=" in line for line in lines):
        raise typer.BadParameter("give each as KEY=TEXT", param_hint="--icartt-header")
    return dict(line.split("=", 1) for line in lines)
