"""Setting rows in their flight: times in UTC, and the air around each particle."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from cloudhabit.core.tables.columns import Column, schema_of
from cloudhabit.errors import InputError, nearest
from cloudhabit.particles.aircraft.join import TOLERANCE_S, UNCOVERED, State, check_clock, flown

MAX_OFFSET_H = 14


@dataclass(frozen=True)
class FlightContext:
    utc_offset: float | None = None  # hours that the probe's clock is ahead of UTC
    utc_offsets: Mapping[str, float] = field(default_factory=dict)  # the same, by campaign
    state: State | None = None
    tolerance_s: float = TOLERANCE_S

    def __post_init__(self) -> None:
        for hours in (self.utc_offset or 0, *self.utc_offsets.values()):
            if not abs(hours) <= MAX_OFFSET_H:
                raise InputError(
                    f"A UTC offset is in hours, from -{MAX_OFFSET_H} to {MAX_OFFSET_H}, not {hours}"
                )

    @property
    def zoned(self) -> bool:
        return self.utc_offset is not None or bool(self.utc_offsets)

    def offset_of(self, campaign: str | None) -> float | None:
        hours = self.utc_offsets.get(campaign or "", self.utc_offset)
        if hours is None and self.zoned:
            raise InputError(
                f"Campaign '{campaign}' has no UTC offset, and a table cannot mix UTC with an unknown clock. "
                f"Give it one too; offsets were given for {', '.join(self.utc_offsets)}."
            )
        return hours

    def schema(self, columns: Iterable[Column]) -> pa.Schema:
        in_utc = pa.timestamp("ms", "UTC")
        zoned = [
            replace(each, type=in_utc) if each.name == "time" and self.zoned else each for each in columns
        ]
        added = self.state.columns if self.state else ()
        if clash := {each.name for each in zoned} & {each.name for each in added}:
            raise InputError(
                f"The aircraft variable '{clash.pop()}' has the name of one of the table's own columns"
            )
        return schema_of([*zoned, *added])

    def place(self, tables: Iterable[pa.Table], schema: pa.Schema, warnings: list[str]) -> Iterator[pa.Table]:
        """Shift and join each table. When the last is done, say which clocks look wrong."""
        seconds: defaultdict[str | None, Counter] = defaultdict(Counter)
        for table in tables:
            times = table["time"].to_numpy().copy()
            campaigns = np.array(table["campaign"].to_pylist(), object)
            for campaign in dict.fromkeys(campaigns):
                chosen = (campaigns == campaign) & ~np.isnat(times)
                seconds[campaign].update(times[chosen].astype("datetime64[s]").tolist() if self.state else ())
                if chosen.any():
                    times[chosen] -= np.timedelta64(round(3600 * (self.offset_of(campaign) or 0)), "s")
            joined = {"time": times} | (self.state.at(times, self.tolerance_s) if self.state else {})
            arrays = [
                pa.array(joined[each.name], each.type, from_pandas=True)
                if each.name in joined
                else table[each.name]
                for each in schema
            ]
            yield pa.table(arrays, schema=schema)
        # A misspelt campaign would otherwise take the general offset without a word.
        if self.utc_offset is not None and seconds:
            for name in sorted(self.utc_offsets.keys() - seconds.keys()):
                warnings.append(f"No campaign is named '{name}'. {nearest(name, map(str, seconds))}")
        warnings += self._clock_warnings(seconds)

    def _clock_warnings(self, seconds: Mapping[str | None, Counter]) -> Iterator[str]:
        if not self.state:
            return
        if not self.state.origins.get("air_temperature_c"):
            yield "No aircraft variable is known as the air temperature; choose it as a state variable"
        uncovered = []
        for campaign, counts in seconds.items():
            doubt: str | None = "no particle has a time, so none was joined to the aircraft's state"
            if counts:
                ticks, numbers = np.array(list(counts), "datetime64[s]"), np.array(list(counts.values()))
                doubt = check_clock(self.state, ticks, numbers, self.offset_of(campaign), self.tolerance_s)
            if doubt == UNCOVERED:
                uncovered.append(f"{campaign or 'the particles'} ({min(counts):%Y-%m-%d})")
            elif doubt:
                yield f"{campaign}: {doubt}" if campaign else doubt
        if uncovered:
            yield f"No aircraft file covers {', '.join(uncovered)}; they run from {flown(self.state)} UTC."
