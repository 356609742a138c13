"""One row for each bin and habit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from cloudhabit import __version__
from cloudhabit.core.tables.columns import NUMBER, TEXT, Column, schema_of
from cloudhabit.errors import InputError, nearest
from cloudhabit.particles.statistics import bins
from cloudhabit.particles.statistics.bins import SIZE, TIME, chosen_bins
from cloudhabit.particles.statistics.census import Census
from cloudhabit.particles.statistics.tally import MASS, WEIGHTS, Tally, tally_habits

SUMMARY_FORMAT = 1
RUN_BINS = 4096
AXES = {
    "time": TIME,
    "size": SIZE,
    "temperature": bins.TEMPERATURE,
    "altitude": bins.PRESSURE_ALTITUDE,
    "gps-altitude": bins.GPS_ALTITUDE,
    "aspect-ratio": bins.ASPECT_RATIO,
}


@dataclass(frozen=True)
class Summary:
    census: Census
    tally: Tally

    @property
    def title(self) -> str:
        return f"Habit shares by {self.tally.weight.name} against {self.tally.axis.name}"

    @property
    def measures(self) -> list[Column]:
        """What is given for each bin and habit."""
        weight = self.tally.weight
        totals = [Column("count", pa.int64(), "1", "the number of particles imaged")]
        if weight.column:
            totals.append(
                Column(weight.column, NUMBER, weight.unit, f"the {weight.name} of the particles imaged")
            )
        shares = [
            Column("share", NUMBER, "1", f"the habit's share of the bin, by {weight.name}"),
            Column("share_low", NUMBER, "1", "the lower end of the share's 95 % interval"),
            Column("share_high", NUMBER, "1", "the upper end of the share's 95 % interval"),
        ]
        densities = [
            Column(
                f"{each.name}_per_um",
                NUMBER,
                f"{each.unit} um-1".removeprefix("1 "),
                f"{each.meaning}, per um of size",
            )
            for each in (totals if self.tally.axis is SIZE else [])
        ]
        return [totals[0], *shares, *totals[1:], *densities]

    @property
    def schema(self) -> pa.Schema:
        axis = self.tally.axis
        kind = pa.timestamp("ms", "UTC" if self.census.survey.in_utc else None) if axis is TIME else NUMBER
        start = Column("bin_start", kind, axis.unit, f"the lower edge of {axis.column}, which the bin holds")
        end = replace(start, name="bin_end", meaning=f"the upper edge of {axis.column}, which it does not")
        return schema_of([start, end, Column("habit", TEXT, "", "the habit"), *self.measures])

    def runs(self) -> Iterator[tuple[slice, dict[str, np.ndarray]]]:
        """Some bins at a time, and each of the `measures` for them as bin × habit."""
        tally = self.tally
        widths, total = tally.ends - tally.starts, tally.weight.column or "count"
        for first in range(0, len(tally.held), RUN_BINS):
            run = slice(first, first + RUN_BINS)
            counts, sums = tally.counts[:, run], tally.sums[:, run]
            low, high = self.census.confusion.intervals(sums, tally.squares[:, run])
            values = {total: sums} | {"count": counts}
            values |= {f"{name}_per_um": each / widths[run] for name, each in values.items()}
            values |= {"share": sums / sums.sum(axis=0), "share_low": low, "share_high": high}
            yield run, {each.name: values[each.name].T for each in self.measures}

    def tables(self) -> Iterator[pa.Table]:
        habits, edges = self.census.counted, [self.tally.starts, self.tally.ends]
        if self.tally.axis is TIME:
            edges = [each.astype(np.int64) * 1000 for each in edges]
        for run, values in self.runs():
            keys = [*(each[run].repeat(len(habits)) for each in edges), habits * len(values["count"])]
            yield pa.table([*keys, *(each.ravel() for each in values.values())], schema=self.schema)

    @property
    def notes(self) -> list[str]:
        """What whoever uses the numbers must know."""
        census, tally = self.census, self.tally
        notes = [
            f"It counts {census.so_many(tally.counts.sum())} of {', '.join(tally.campaigns)}.",
            f"Left out: {census.rule}.",
            "Counts are not adjusted for the probe's sample volume or dead time.",
        ]
        notes += [f"In no bin: {tally.unseen_listed}."] if tally.unseen else []
        notes += [f"Mass by {census.mass_law}."] if tally.weight is MASS else []
        return notes + census.origin

    def provenance(self) -> dict[str, Any]:
        census, table = self.census, self.census.table
        return {
            "summary_format_version": SUMMARY_FORMAT,
            "cloudhabit_version": __version__,
            "table": table.path and table.path.as_posix(),
            "by": self.tally.axis.column,
            "weight": self.tally.weight.name,
            "mass_law": census.mass_law if self.tally.weight is MASS else None,
            "selection": vars(census.selection),
            "notes": [*self.notes, *census.confusion.caveats],
            "model": table.provenance.get("model"),
            "warnings": table.provenance.get("warnings", []),
        }


def summarise_habits(
    census: Census,
    by: str,
    weight: str,
    bin_width: float | str | None = None,
    bin_edges: Sequence[float] = (),
) -> Summary:
    for word, known in ((by, AXES), (weight, WEIGHTS)):
        if word not in known:
            raise InputError(f"Particles cannot be summarised by '{word}'. {nearest(word, known)}")
    axis = bins.GPS_ALTITUDE if (by, census.survey.altitude) == ("altitude", "gps_altitude_m") else AXES[by]
    groups = census.groups(filter(None, [axis.column, WEIGHTS[weight].column]))
    tally = tally_habits(groups, census, axis, WEIGHTS[weight], chosen_bins(axis, bin_width, bin_edges))
    if not len(tally.held):
        raise InputError(_why_empty(census, tally))
    return Summary(census, tally)


def _why_empty(census: Census, tally: Tally) -> str:
    if not tally.unseen:
        return f"No particle is left to count without {census.rule}. --include and --keep count more."
    from_aircraft = tally.axis in (bins.TEMPERATURE, bins.PRESSURE_ALTITUDE, bins.GPS_ALTITUDE)
    remedy = " Classify with --state to join the aircraft's files." if from_aircraft else ""
    return f"No particle is in any bin: there are {tally.unseen_listed}.{remedy}"
