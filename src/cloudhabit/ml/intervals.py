"""Intervals for scores, and for the difference between two models' scores on the same pictures.

Pictures of one group are alike, so a group is the unit of chance. A score is taken on random halves of the
groups, and its spread there is its interval (Hartigan 1969). For a difference in accuracy, this is the exact
sign-flip test turned into an interval, so it holds for a handful of groups too.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cloudhabit.ml.data.datasets import Dataset
from cloudhabit.models.runtime import softmax

MAX_EXACT_GROUPS = 12  # with more, as many halves are drawn at random
MAX_GROUPS = 1000  # more are merged, which costs little
TEMPERATURES = np.geomspace(0.5, 4, 13)

Statistic = Callable[[np.ndarray], np.ndarray]  # from sums over groups, which are on the last axes


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float

    def widened(self, low: float, high: float) -> Estimate:
        return Estimate(self.value, min(self.low, low), max(self.high, high))

    def points(self) -> str:
        return f"{100 * self.value:+.1f} points ({100 * self.low:+.1f} to {100 * self.high:+.1f})"


def group_confusions(dataset: Dataset, probabilities: np.ndarray) -> np.ndarray:
    """Counts, as group × label × answer."""
    (targets, answers), groups, size = dataset.cases(probabilities), _groups(dataset), len(dataset.classes)
    places = (groups * size + targets) * size + answers.argmax(axis=1)
    return np.bincount(places, minlength=(groups.max() + 1) * size**2).reshape(-1, size, size)


def group_brier(dataset: Dataset, probabilities: np.ndarray) -> np.ndarray:
    """For each group, its count, and then the sum of its Brier scores at each of TEMPERATURES."""
    (targets, answers), groups = dataset.cases(probabilities), _groups(dataset)
    truth, logits = np.eye(len(dataset.classes))[targets], np.log(answers + 1e-9)
    errors = (np.square(softmax(logits / each) - truth).sum(axis=1) for each in TEMPERATURES)
    return np.column_stack([np.bincount(groups), *(np.bincount(groups, each) for each in errors)])


def _groups(dataset: Dataset) -> np.ndarray:
    """A number for each picture, or for each cell with a truth."""
    groups = pd.factorize(dataset.rows["family"], sort=True)[0] % MAX_GROUPS
    return np.repeat(groups, [(mask > 0).sum() for mask in dataset.masks] if dataset.masks else 1)


def brier(sums: np.ndarray) -> np.ndarray:
    """The probabilities' mean squared error at their best temperature, so calibration gains nothing."""
    return sums[..., 1:].min(axis=-1) / sums[..., 0]


def accuracy(confusion: np.ndarray) -> np.ndarray:
    return np.trace(confusion, axis1=-2, axis2=-1) / confusion.sum(axis=(-2, -1))


def macro_f1(confusion: np.ndarray) -> np.ndarray:
    """Over the classes that have labels."""
    support, called = confusion.sum(axis=-1), confusion.sum(axis=-2)
    f1 = 2 * np.diagonal(confusion, axis1=-2, axis2=-1) / np.maximum(support + called, 1)
    return f1.sum(axis=-1) / (support > 0).sum(axis=-1)


def cohens_kappa(confusion: np.ndarray) -> float:
    chance = confusion.sum(axis=0) @ confusion.sum(axis=1) / confusion.sum() ** 2
    return float((accuracy(confusion) - chance) / max(1 - chance, 1e-9))


def estimate(
    statistic: Statistic, groups: np.ndarray, less: np.ndarray | None = None, level: float = 0.95
) -> Estimate:
    """The statistic of the `groups`, or by how much it exceeds that of `less`, with its interval."""

    def value(chosen: np.ndarray) -> np.ndarray:
        own = statistic(np.tensordot(chosen, groups, 1))
        return own if less is None else own - statistic(np.tensordot(chosen, less, 1))

    count, draws = len(groups), 2 ** min(len(groups), MAX_EXACT_GROUPS)
    if count <= MAX_EXACT_GROUPS:
        halves = np.arange(draws)[:, None] >> np.arange(count) & 1
    else:
        halves = np.random.default_rng(0).integers(2, size=(draws, count))
    with np.errstate(invalid="ignore"):
        values = value(halves.astype(float))
    # The empty half tells nothing, so it counts against both ends.
    tail, least = int(draws * (1 - level) / 2), 0 if less is None else -1
    low, high = (
        np.sort(np.nan_to_num(values, nan=least))[tail],
        np.sort(np.nan_to_num(values, nan=1))[-1 - tail],
    )
    return Estimate(float(value(np.ones(count))), float(low), float(high))
