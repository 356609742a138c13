"""The page's histograms. Each row's finest bin is worked out once, so a histogram is one count."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cloudhabit.particles.statistics.bins import CONFIDENCE, MANY, SIZE, TEMPERATURE, TIME, Axis
from cloudhabit.service.explorer.catalogue import Catalogue

AXES = (SIZE, CONFIDENCE, TIME, TEMPERATURE)


@dataclass(frozen=True)
class Histogram:
    axis: Axis
    values: np.ndarray
    finest: np.ndarray  # the numbers of the finest bins that hold a row, rising
    codes: np.ndarray  # each row's place among those; one past the last if it has no value

    def within(self, low: float | None, high: float | None) -> np.ndarray:
        return (self.values >= (-np.inf if low is None else low)) & (
            self.values < (np.inf if high is None else high)
        )

    def bars(self, scope: np.ndarray, among: np.ndarray) -> list[dict[str, float]]:
        """The rows of the `scope` set the bins, so that they stay in place while other filters change."""
        present, counts = (
            np.bincount(self.codes, each, len(self.finest) + 1)[:-1] for each in (scope, among & scope)
        )
        if not len(held := self.finest[present > 0]):
            return []
        factor = self.axis.widening(held, 10 * MANY)
        numbers = np.unique(held // factor)
        numbers = numbers if self.axis is TIME else np.arange(numbers[0], numbers[-1] + 1)
        totals = np.bincount(numbers.searchsorted(held // factor), counts[present > 0], len(numbers))
        bins = self.axis.finest.wider(factor)
        bars = {"start": bins.start(numbers), "end": bins.start(numbers + 1), "count": totals.astype(int)}
        return pd.DataFrame(bars).to_dict("records")


def histograms_of(catalogue: Catalogue) -> dict[str, Histogram]:
    """By column, for those that have any value."""
    frames, found = catalogue.columns([axis.column for axis in AXES]), {}
    for axis in AXES:
        if (known := ~np.isnan(values := axis.values(frames))).any():
            places, finest = pd.factorize(axis.finest.of(values[known]), sort=True)
            codes = np.full(len(values), len(finest))
            codes[known] = places
            found[axis.column] = Histogram(axis, values, finest, codes)
    return found
