"""Flight legs and in-cloud stretches, as far as the particles show them."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from cloudhabit.particles.columns import has_flag
from cloudhabit.particles.probes.known import probe_of
from cloudhabit.particles.statistics.columns import ALTITUDES, needed_columns
from cloudhabit.particles.tables.reading import ParticleTable

CLOUD_GAP_S = 10
LEG_GAP_S = 300
WINDOW_S = 60  # over which the rate of climb is taken; a shorter manoeuvre starts no leg
LEVEL_M_S = 0.7
KINDS = {-1: "descent", 0: "level", 1: "climb"}
STATE = (*ALTITUDES, "air_temperature_c")


@dataclass(frozen=True)
class Leg:
    campaign: str
    number: int  # within its campaign, from 1
    start: pd.Timestamp
    end: pd.Timestamp  # the first second after it
    kind: str | None  # None without an altitude
    frames: int
    altitude_m: float
    air_temperature_c: float
    in_cloud: list[tuple[pd.Timestamp, pd.Timestamp]]

    @property
    def name(self) -> str:
        return f"{self.campaign} leg {self.number}"

    @property
    def in_cloud_s(self) -> int:
        return sum(int((end - start).total_seconds()) for start, end in self.in_cloud)


def find_legs(table: ParticleTable) -> list[Leg]:
    """Of the whole table, so that no filter changes their numbers."""
    legs = []
    for campaign, own in _by_second(table).groupby("campaign"):
        seconds = own.droplevel("campaign")
        runs = _split(seconds, np.diff(seconds.index) > LEG_GAP_S)
        parts = (part for run in runs for part in _by_climb(run))
        legs += [_leg(str(campaign), number, *part) for number, part in enumerate(parts, 1)]
    return legs


def _by_second(table: ParticleTable) -> pd.DataFrame:
    """How many frames show a particle in each second, and the aircraft's state then."""
    no_cloud = ["no_particle", "repeated", probe_of(table.provenance).foreign_flag]
    names, parts = ["campaign", "time", "flag", *STATE], []
    for group in table.groups(names):
        frames = needed_columns(group, names)
        frames = frames[frames["time"].notna() & ~has_flag(frames["flag"], no_cloud)]
        seconds = frames.groupby(["campaign", frames["time"].astype("int64") // 1000])
        parts.append(seconds[list(STATE)].mean().astype("float32").assign(frames=seconds.size()))
    return pd.concat(parts).groupby(level=[0, 1]).agg(dict.fromkeys(STATE, "mean") | {"frames": "sum"})


def _split(seconds: pd.DataFrame, breaks: np.ndarray) -> Iterator[pd.DataFrame]:
    return (
        seconds.iloc[start:end] for start, end in pairwise([0, *np.flatnonzero(breaks) + 1, len(seconds)])
    )


def _altitudes(seconds: pd.DataFrame) -> pd.Series:
    return max((seconds[name].dropna() for name in ALTITUDES), key=len)


def _by_climb(run: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, str | None]]:
    times, heights = run.index.to_numpy(), _altitudes(run)
    if len(heights) < 2 or np.ptp(heights.index) < CLOUD_GAP_S:
        yield run, None
        return
    before, after = ((times + step).clip(*heights.index[[0, -1]]) for step in (-WINDOW_S / 2, WINDOW_S / 2))
    rise = np.interp(after, heights.index, heights) - np.interp(before, heights.index, heights)
    ways = np.sign(rise) * (np.abs(rise) > LEVEL_M_S * (after - before))
    spells = pd.Series(times).groupby(np.cumsum(np.diff(ways, prepend=ways[0]) != 0))
    lasting = spells.transform("max") - spells.transform("min") + 1
    ways = pd.Series(ways).where(lasting >= min(WINDOW_S, lasting.max())).ffill().bfill().to_numpy()
    for part in _split(run.assign(way=ways), np.diff(ways) != 0):
        yield part, KINDS[part["way"].iloc[0]]


def _leg(campaign: str, number: int, seconds: pd.DataFrame, kind: str | None) -> Leg:
    stretches = [
        (pd.Timestamp(each.index[0], unit="s"), pd.Timestamp(each.index[-1] + 1, unit="s"))
        for each in _split(seconds, np.diff(seconds.index) > CLOUD_GAP_S)
    ]
    state = float(_altitudes(seconds).mean()), float(seconds["air_temperature_c"].mean())
    frames = int(seconds["frames"].sum())
    return Leg(campaign, number, stretches[0][0], stretches[-1][1], kind, frames, *state, stretches)
