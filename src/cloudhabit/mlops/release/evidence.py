"""Whether the labels show that a candidate is better than the champion, and if not, which labels would."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cloudhabit.ml.data.datasets import Dataset
from cloudhabit.ml.held_out import ScoredModel
from cloudhabit.ml.intervals import Estimate, accuracy, brier, estimate, group_brier, group_confusions

LEVEL = 0.9  # so that a candidate that is no better passes one time in twenty at most
MIN_GROUPS = 5  # with fewer, the interval spans everything
MIN_PICTURES = 30
MAX_LOSS = 0.03  # of accuracy on the champion's own classes, for the sake of a new one


def judged_pictures(candidate: ScoredModel, champion: ScoredModel | None, dataset: Dataset) -> Dataset:
    """The gate split, or for a fine-tuned candidate all the real labels that it was cross-validated on."""
    if candidate.held_out is None:
        return dataset.for_scoring("gate")
    fair = dataset.is_real & dataset.rows["id"].isin(candidate.held_out.index)
    is_start = champion and candidate.model.card.network.get("start_from") == champion.model.card.label
    if champion and champion.held_out is None and not is_start:  # it may know the training split by heart
        fair &= dataset.rows["split"] != "train"
    return dataset.take(fair) if fair.any() else dataset.for_scoring("gate")


@dataclass(frozen=True)
class Evidence:
    held: Dataset
    ours: np.ndarray  # the candidate's and the champion's `group_confusions`
    theirs: np.ndarray
    brier_gain: Estimate  # by how much the candidate's Brier score is the lower
    known: Sequence[str]  # the champion's classes

    @classmethod
    def of(cls, held: Dataset, ours: np.ndarray, theirs: np.ndarray, known: Sequence[str]) -> Evidence:
        gain = estimate(brier, group_brier(held, theirs), group_brier(held, ours), LEVEL)
        return cls(held, group_confusions(held, ours), group_confusions(held, theirs), gain, known)

    @cached_property
    def gain(self) -> Estimate:
        return estimate(accuracy, self.ours, self.theirs, LEVEL)

    def unlabelled_classes(self, least: int) -> list[str]:
        """Those of the champion with too few labels to judge by."""
        support = self._as_parents(self.ours).sum(axis=1)
        return [name for name in self.known if support[self.held.classes.index(name)] < least]

    def shortages(self, least: int) -> Iterator[str]:
        count, groups, support = len(self.held), len(self.ours), self.held.support()
        if count < MIN_PICTURES and not self.held.masks:
            yield f"{count} labels are too few to judge by; it takes {MIN_PICTURES}, and often some hundreds"
        if groups < MIN_GROUPS:
            yield (
                f"it takes labels from {MIN_GROUPS} separate groups, such as stretches of flight, and "
                f"these are from {groups}; label some from others"
            )
        new = [name for name in self.held.classes if name not in self.known]
        for name in dict.fromkeys([*new, *filter(None, map(self.held.parents.get, new))]):
            if (lack := least - support.get(name, 0)) > 0:
                yield f"the new classes cannot be judged yet; label {lack} more as {name}"

    def doubts(self) -> Iterator[str]:
        """The Brier score shows a real gain with far fewer labels than accuracy does."""
        if self.gain.value <= 0:
            yield f"it is no more accurate: {self.gain.points()}; {self._advice()}"
        elif self.brier_gain.low <= 0:
            yield f"its lead may be chance: Brier score {self.brier_gain.points()}; {self._advice()}"
        loss = accuracy(self._as_parents(self.theirs)) - accuracy(self._as_parents(self.ours))
        if self.gain.value > 0 and loss > MAX_LOSS:
            yield f"on the champion's own classes it loses {100 * loss:.1f} points; label more of those"

    def _as_parents(self, confusions: np.ndarray) -> np.ndarray:
        """One matrix, in which each new subclass counts as its parent."""
        merge = np.eye(len(self.held.classes))[self.held.parent_places(self.known)]
        return merge.T @ confusions.sum(axis=0) @ merge

    def _advice(self) -> str:
        wrong = self.theirs.sum(axis=0)
        wrong = np.triu(wrong + wrong.T, 1)
        if not wrong.any():
            return "the champion has all these labels right"
        pair = " and ".join(self.held.classes[k] for k in np.unravel_index(wrong.argmax(), wrong.shape))
        factor, gain = 2.0, self.brier_gain
        if gain.value > 0 >= gain.low:  # an interval narrows with the root of the count
            factor = min(1.5 * ((gain.value - gain.low) / gain.value) ** 2, 4)
        more = 10 * math.ceil((factor - 1) * len(self.held) / 10)
        return f"try {more:,} more labels to judge by, from many groups, and most of all of {pair}"
