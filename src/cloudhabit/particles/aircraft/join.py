"""The air around each particle, and whether the probe's clock fits the flights."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path

import numpy as np

from cloudhabit.core.tables.columns import Column
from cloudhabit.errors import InputError, nearest
from cloudhabit.particles.aircraft.quantities import QUANTITIES, STATE_COLUMNS
from cloudhabit.particles.aircraft.tracks import Track, read_tracks

__all__ = ["STATE_COLUMNS", "TOLERANCE_S", "State", "check_clock", "read_state"]

UNCOVERED = "no aircraft file covers it"
TOLERANCE_S = 5.0
ZONES_H = range(-12, 15)
ENOUGH_SHARE = 0.9
# Short gaps in a file make offsets that fit alike differ by a few particles.
EQUAL_SHARE = 0.99


@dataclass(frozen=True)
class State:
    columns: tuple[Column, ...]
    tracks: tuple[Track, ...]  # where they overlap, the first with a value gives it

    @property
    def origins(self) -> dict[str, list[str]]:
        """For each column, the files and variables that fill it; none if it stays empty."""
        return {
            name: [
                f"{track.path.name}: {track.origins[name]}" for track in self.tracks if name in track.origins
            ]
            for name in (column.name for column in self.columns)
        }

    def at(self, times: np.ndarray, tolerance_s: float) -> dict[str, np.ndarray]:
        """Each column's nearest sample to each UTC time; NaN beyond the tolerance and in gaps."""
        # NaT is the lowest integer, so it sorts before every track.
        times_ms = times.astype("datetime64[ms]").astype(np.int64)
        order = np.argsort(times_ms, kind="stable")
        ascending = times_ms[order]
        joined = {column.name: np.full(len(times), np.nan) for column in self.columns}
        for track in self.tracks:
            places, rows = track.match(ascending, tolerance_s)
            places = order[places]
            for name, values in track.values.items():
                empty = np.isnan(joined[name][places])
                joined[name][places[empty]] = values[rows[empty]]
        return joined


def read_state(paths: Sequence[Path], variables: Sequence[str] = ()) -> State:
    """The standard columns and the chosen `variables`, from files and folders of one aircraft."""
    tracks = read_tracks(paths, variables)
    chosen = {name: _chosen_column(name, tracks) for name in variables}
    tracks = [_renamed(track, chosen) for track in tracks if track.times_ms.size]
    if not tracks:
        raise InputError(
            f"{', '.join(map(str, paths))}: found no values of temperature, altitude, position, airspeed or "
            "pressure; head the columns as in 'Air Temp [C]', or choose variables by name"
        )
    for first, second in combinations(tracks, 2):
        _check_same_aircraft(first, second)
    return State((*STATE_COLUMNS, *dict.fromkeys(chosen.values())), tuple(tracks))


def _chosen_column(name: str, tracks: list[Track]) -> Column:
    holders = [track for track in tracks if name in track.chosen]
    if not holders:
        offered = {offer for track in tracks for offer in track.offered}
        raise InputError(f"no aircraft file has a variable '{name}'. {nearest(name, offered)}")
    column = holders[0].chosen[name]
    for track in holders:
        other = track.chosen[name]
        if other.unit != column.unit or (not column.unit and other.meaning.lower() != column.meaning.lower()):
            raise InputError(
                f"'{name}' has one unit in {holders[0].path} and another in {track.path}; use one"
            )
    return column


def _renamed(track: Track, chosen: dict[str, Column]) -> Track:
    """Files may spell a chosen variable in different cases; the first file's spelling names the column."""
    names = {own.name: chosen[name].name for name, own in track.chosen.items()}
    return replace(
        track,
        values={names.get(name, name): values for name, values in track.values.items()},
        origins={names.get(name, name): origin for name, origin in track.origins.items()},
    )


def _check_same_aircraft(first: Track, second: Track) -> None:
    places, rows = first.match(second.times_ms, math.inf)
    for quantity in QUANTITIES:
        name = quantity.column.name
        if name in first.values and name in second.values:
            apart = np.abs(first.values[name][rows] - second.values[name][places])
            apart = apart[~np.isnan(apart)]
            if apart.size and np.median(apart) > quantity.same_aircraft:
                raise InputError(
                    f"{first.path} and {second.path} cover the same time but differ by "
                    f"{np.median(apart):.3g} in {name}; keep only the aircraft that carried the probe"
                )


def check_clock(
    state: State, seconds: np.ndarray, counts: np.ndarray, utc_offset: float | None, tolerance_s: float
) -> str | None:
    """A warning if few of a campaign's particles match, or if they may have been given the wrong air.

    `seconds` are on the probe's clock, with `counts` particles in each. An offset that the user gave
    is doubted only when another fits better; an assumed one also when another fits as well.
    A campaign that no file covers, whatever its clock, gets `UNCOVERED`.
    """
    timed = ~np.isnat(seconds)
    if not (total := int(counts[timed].sum())):
        return "No particle has a time, so none is joined to the aircraft's state."
    order = np.argsort(seconds[timed])
    clock_ms, counts = seconds[timed][order].astype("datetime64[ms]").astype(np.int64), counts[timed][order]

    def matching(offset_h: float, within_s: float = tolerance_s) -> int:
        # A particle lies up to half a second from the middle of its second.
        return int(
            counts[_covered(state, clock_ms + 500 - round(offset_h * 3_600_000), within_s + 0.5)].sum()
        )

    used = utc_offset or 0
    matched, by_zone = matching(used), {zone: matching(zone) for zone in ZONES_H}
    best = max(matched, *by_zone.values())
    fitting = [zone for zone, count in by_zone.items() if count and count >= EQUAL_SHARE * best]
    clock = "taken as UTC" if utc_offset is None else f"at UTC{utc_offset:+g}"
    found = f"{matched:,} of {total:,} particles match the aircraft's times with the probe's clock {clock}."
    if matched < EQUAL_SHARE * best:
        doubt = " Those that match may have the wrong air." if matched else ""
        return f"{found}{doubt} {_options(fitting)} would match {best:,}."
    if utc_offset is None and set(fitting) - {0}:
        return (
            f"{found} That may be the wrong air: {_options(fitting)} would match as many. Give the true one."
        )
    if matched >= ENOUGH_SHARE * total:
        return None
    if matched < EQUAL_SHARE * matching(used, math.inf):
        return f"{found} Few are within the tolerance of {tolerance_s:g} s; raise --state-tolerance."
    if not best and not matching(used, math.inf):
        return UNCOVERED
    return (
        f"{found} No whole-hour --utc-offset matches more. The particles run from {_span(clock_ms)} and the "
        f"aircraft's files from {flown(state)} UTC; give the files of every flight."
    )


def flown(state: State) -> str:
    return _span(np.concatenate([track.times_ms[[0, -1]] for track in state.tracks]))


def _covered(state: State, ascending_ms: np.ndarray, tolerance_s: float) -> np.ndarray:
    covered = np.zeros(len(ascending_ms), bool)
    for track in state.tracks:
        covered[track.match(ascending_ms, tolerance_s)[0]] = True
    return covered


def _options(zones: list[int]) -> str:
    *others, last = map(str, zones)
    return f"--utc-offset {', '.join(others)} or {last}" if others else f"--utc-offset {last}"


def _span(times_ms: np.ndarray) -> str:
    ends = np.array([times_ms.min(), times_ms.max()]).astype("datetime64[ms]")
    return " to ".join(np.datetime_as_string(ends, unit="m")).replace("T", " ")
