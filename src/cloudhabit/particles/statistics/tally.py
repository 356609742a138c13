"""Counting and weighing each habit's particles in bins, one run of rows at a time."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cloudhabit.errors import InputError
from cloudhabit.particles.statistics.bins import Axis, Bins
from cloudhabit.particles.statistics.census import Census, whole

MAX_BINS = 1_000_000


@dataclass(frozen=True)
class Weight:
    name: str
    column: str | None  # None: every particle weighs the same
    unit: str  # as UDUNITS spells it

    def of(self, frames: pd.DataFrame) -> pd.Series:
        return (
            frames[self.column].where(frames[self.column] > 0)
            if self.column
            else pd.Series(1.0, frames.index)
        )


COUNT, AREA, MASS = (
    Weight("count", None, "1"),
    Weight("area", "area_um2", "um2"),
    Weight("mass", "mass", "kg"),
)
WEIGHTS = {weight.name: weight for weight in (COUNT, AREA, MASS)}


@dataclass(frozen=True)
class Tally:
    axis: Axis
    weight: Weight
    bins: Bins
    held: np.ndarray  # the numbers of the bins that hold a particle, rising
    # Each as counted class × held bin.
    counts: np.ndarray
    sums: np.ndarray  # of the weights
    squares: np.ndarray  # of the weights, which their intervals need
    campaigns: list[str]  # that have a particle in it
    unseen: dict[str, int]  # the particles that count but are in no bin, by reason

    @property
    def starts(self) -> np.ndarray:
        return self.bins.start(self.held)

    @property
    def ends(self) -> np.ndarray:
        return self.bins.start(self.held + 1)

    @property
    def unseen_listed(self) -> str:
        return " and ".join(f"{count:,} {why}" for why, count in self.unseen.items())


def tally_habits(
    groups: Iterable[pd.DataFrame],
    census: Census,
    axis: Axis,
    weight: Weight = COUNT,
    bins: Bins | None = None,
) -> Tally:
    """Without `bins`, particles go into the axis's finest, which are merged once their number is known."""
    finest, classes = bins or axis.finest, len(census.counted)
    unseen: Counter[str] = Counter()
    campaigns: set[str] = set()
    parts = []
    for frames in groups:
        shown = _shown(frames[frames["kept"]], axis, weight, finest, unseen)
        campaigns.update(shown["campaign"].unique())
        habits = shown["habit"].cat.set_categories(census.counted).cat.codes.to_numpy()
        parts.append(_summed(finest.of(axis.values(shown)) * classes + habits, weight.of(shown).to_numpy()))
    held = np.unique(np.concatenate([cells // classes for cells, _ in parts]))
    particles = int(sum(totals[0].sum() for _, totals in parts))
    factor = axis.widening(held, particles) if particles and not bins else 1
    held = np.unique(held // factor)
    if len(held) > MAX_BINS:
        raise InputError(f"That makes over {MAX_BINS:,} bins; choose wider ones, or a shorter period")
    dense = np.zeros((3, classes, len(held)))
    for cells, totals in parts:
        np.add.at(
            dense, (slice(None), cells % classes, held.searchsorted(cells // classes // factor)), totals
        )
    counts, sums, squares = dense
    return Tally(
        axis,
        weight,
        finest.wider(factor),
        held,
        counts.astype(int),
        sums,
        squares,
        sorted(campaigns),
        +unseen,
    )


def _shown(kept: pd.DataFrame, axis: Axis, weight: Weight, bins: Bins, unseen: Counter[str]) -> pd.DataFrame:
    """The particles that have a bin and a weight. The others are added to `unseen`."""
    frames = whole(kept) if axis.of_outline else kept
    values = axis.values(frames)
    lacking = {
        f"with no {axis.name}": np.isnan(values),
        f"with no {weight.name}": weight.of(frames).isna().to_numpy(),
        "outside the bins": (values < bins.edges[0]) | (values >= bins.edges[-1]) if bins.edges else False,
    }
    shown = np.ones(len(frames), bool)
    for reason, holds in lacking.items():
        unseen[reason] += int(np.sum(shown & holds))
        shown &= np.logical_not(holds)
    unseen["that touch the border"] += len(kept) - len(frames)
    return frames[shown]


def _summed(cells: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct cells, and the count, weight and squared weight in each."""
    distinct, places = np.unique(cells, return_inverse=True)
    return distinct, np.array([np.bincount(places, weights**power, len(distinct)) for power in range(3)])
