"""`summarise`, `legs` and `read_table`."""

import os
from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path

import pandas as pd
import pyarrow as pa

from cloudhabit.particles.columns import MAX_CUTOFF
from cloudhabit.particles.statistics.census import take_census
from cloudhabit.particles.statistics.legs import Leg, find_legs
from cloudhabit.particles.statistics.selection import Selection
from cloudhabit.particles.statistics.survey import survey_table
from cloudhabit.particles.summary.summary import summarise_habits
from cloudhabit.particles.summary.writing import check_output, default_width, write_summary
from cloudhabit.particles.tables.reading import Table, open_table, read_table

__all__ = ["legs", "read_table", "summarise"]


def summarise(
    table: Table,
    by: str,
    weight: str = "count",
    *,
    bin_width: float | str | None = None,
    bin_edges: Sequence[float] = (),
    where: str | None = None,
    start: str | date | None = None,
    end: str | date | None = None,
    campaign: str | None = None,
    leg: int | None = None,
    include: str | Sequence[str] = (),
    keep: str | Sequence[str] = (),
    max_cutoff: float = MAX_CUTOFF,
    mass_law: str | None = None,
    output: str | os.PathLike | None = None,
    icartt_header: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """The habits' shares in bins, with 95 % intervals, of the particles that a report counts.

    Args:
        table: A particle table's file, or its rows.
        by: `time`, `size`, `temperature`, `altitude`, `gps-altitude` or `aspect-ratio`.
        weight: `count`, `area` or `mass`.
        bin_width: In seconds, µm, °C or m; for time also such as `5min`. By default, the report's bins.
        bin_edges: Rising edges, in place of a width.
        where: A condition on the columns, such as `d_max_um > 100 and air_temperature_c < -10`.
        start: The first time that counts.
        end: The first time that does not. A date alone counts that whole day.
        campaign: Only this campaign.
        leg: Only this one of its `legs`.
        include: Classes to count although they are not ice, such as `sphere`.
        keep: Flags whose frames count all the same: `shattered`, `repeated` or `too_small`.
        max_cutoff: Particles on this share of their frame's border, or more, are left out.
        mass_law: `brown-francis` or `baker-lawson`, in place of the table's `mass`.
        output: Also write it to this `.csv`, `.parquet`, `.nc` or `.ict` file.
        icartt_header: Lines of an `.ict` file's header, such as `{"PI_NAME": "Family, Given"}`.

    Returns:
        One row for each bin and habit: `bin_start`, `bin_end`, `habit`, `count`, `share`, `share_low` and
        `share_high`; the sum of the weight; and by size, each sum per µm. `attrs["notes"]` says what counted.

    Raises:
        InputError: If a filter is wrong, or leaves no particle.
    """
    opened = open_table(table)
    if path := Path(output) if output else None:
        check_output(path, opened.path)
    first, last = (None if each is None else str(each) for each in (start, end))
    selection = Selection(
        _listed(include), max_cutoff, campaign, _listed(keep), where, first, last, leg, mass_law
    )
    width = default_width(path, by) if bin_width is None else bin_width
    summary = summarise_habits(take_census(opened, selection), by, weight, width, bin_edges)
    if path:
        write_summary(summary, path, icartt_header or {})
    rows = pa.concat_tables(summary.tables()).to_pandas()
    rows.attrs = summary.provenance()
    return rows


def legs(table: Table) -> pd.DataFrame:
    """Find a table's flight legs, and their stretches in cloud.

    Args:
        table: A particle table's file, or its rows.

    Returns:
        One row for each leg: its `campaign`, `number`, `start` and `end`; its `kind`, which is `level`,
        `climb` or `descent` where the altitude is known; its `frames`, mean `altitude_m` and
        `air_temperature_c`; and under `in_cloud`, the start and end of each stretch.

    Raises:
        InputError: If it is no particle table.
    """
    opened = open_table(table)
    found, zone = find_legs(opened), "UTC" if survey_table(opened).in_utc else None
    rows = [
        vars(leg)
        | {name: getattr(leg, name).tz_localize(zone) for name in ("start", "end")}
        | {"in_cloud": [(start.tz_localize(zone), end.tz_localize(zone)) for start, end in leg.in_cloud]}
        for leg in found
    ]
    return pd.DataFrame(rows, columns=list(Leg.__dataclass_fields__))


def _listed(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
