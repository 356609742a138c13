"""Intervals for the habits' shares that allow for the model's mistakes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cloudhabit.core.statistics import Z_95, wilson_interval

MIN_TESTED = 10  # with fewer real test frames, a class is said to have few


@dataclass(frozen=True)
class Confusion:
    """How a model did on real test frames, among the classes that are counted."""

    classes: Sequence[str]
    counts: np.ndarray | None  # true class × class given; None if it is not known

    def tested(self, least: int, most: int) -> list[str]:
        """The classes with so many real test frames."""
        if self.counts is None:
            return []
        return [
            name for name, row in zip(self.classes, self.counts, strict=True) if least <= row.sum() <= most
        ]

    @property
    def caveats(self) -> list[str]:
        """What the intervals cover, and where they rest on little."""
        if self.counts is None:
            return [
                "The intervals leave out the model's mistakes, so they are too narrow: "
                "the table holds no record of how it does on real test frames."
            ]
        texts = [
            "The 95 % intervals cover the chance of the count, and the model's confusion "
            f"between these habits on {self.counts.sum():,} real test frames."
        ]
        if untested := self.tested(0, 0):
            texts.append(f"No real test data, so the share is unchecked: {', '.join(untested)}.")
        if few := self.tested(1, MIN_TESTED - 1):
            texts.append(f"Fewer than {MIN_TESTED} real test frames: {', '.join(few)}.")
        return [text.replace("_", " ") for text in texts]

    def intervals(self, sums: np.ndarray, squares: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """95 % bounds on the true shares, from the habits given, as class × bin. No bin may be empty.

        `sums` are counts, or else weights whose `squares` are given too.
        The test frames tell what the particles that were given each habit truly are. That moves each
        share, and is itself uncertain. An interval spans the share both as counted and as moved.
        """
        shares = sums / sums.sum(axis=0)
        totals = effective_counts(sums, sums if squares is None else squares)
        low, high = wilson_interval(shares * totals, totals)
        low, high = np.minimum(low, shares), np.maximum(high, shares)  # against rounding at 0 and 1
        if self.counts is None or len(self.classes) < 2:
            return low, high
        # One more frame for each habit given, of any class: a habit that was never tested could be anything.
        seen = self.counts + 1 / len(self.classes)
        truly = seen / seen.sum(axis=0)
        spread = truly * (1 - truly)
        # The Dirichlet-multinomial's variance, of the rates themselves and of the particles drawn at them.
        variance = spread / (seen.sum(axis=0) + 1) @ shares**2 + spread @ shares / totals
        moved, doubt = truly @ shares, Z_95 * np.sqrt(variance)
        below = np.minimum(shares, moved) - np.hypot(shares - low, doubt)
        above = np.maximum(shares, moved) + np.hypot(high - shares, doubt)
        return below.clip(0, 1), above.clip(0, 1)

    def cells(self, sums: np.ndarray, squares: np.ndarray | None = None) -> list[list[str]]:
        """Each share and its interval, in per cent."""
        percents = 100 * np.stack([sums / sums.sum(axis=0), *self.intervals(sums, squares)], axis=-1)
        return [[f"{share:.1f} ({low:.1f}–{high:.1f})" for share, low, high in row] for row in percents]


def effective_counts(sums: np.ndarray, squares: np.ndarray) -> np.ndarray:
    """How many equal particles would give each share as surely as these unequal ones do.

    It is the lesser of Kish's number, and of Korn and Graubard's, which is lower for a habit whose
    particles are heavier than the rest.
    """
    total, all_squares = sums.sum(axis=0), squares.sum(axis=0)
    shares = sums / total
    variance = (squares * (1 - shares) ** 2 + (all_squares - squares) * shares**2) / total**2
    own = np.divide(shares * (1 - shares), variance, out=np.full(sums.shape, np.inf), where=variance > 0)
    return np.minimum(total**2 / all_squares, own).clip(1)


def confusion_among(classes: Sequence[str], real_test: dict[str, Any] | None) -> Confusion:
    """A class that the model does not have, as after a user's corrections, has no test frames."""
    if not real_test:
        return Confusion(classes, None)
    known = real_test["classes"]
    places = [known.index(name) if name in known else -1 for name in classes]
    return Confusion(classes, np.pad(real_test["confusion"], (0, 1))[np.ix_(places, places)])
