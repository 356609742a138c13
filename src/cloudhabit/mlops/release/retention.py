"""What a candidate makes of the classes and the pictures that nobody labelled."""

from collections.abc import Iterator, Sequence

import numpy as np

from cloudhabit.ml.data.datasets import Dataset
from cloudhabit.ml.held_out import ScoredModel

MIN_CASES = 10
SURE = 0.8  # the champion's confidence
MIN_KEPT = 0.8  # of the unlabelled pictures that it is sure of
MAX_RECALL_LOSS = 0.1  # on simulated pictures


def forgotten(
    candidate: ScoredModel,
    champion: ScoredModel,
    classes: Sequence[str],
    dataset: Dataset,
    unlabelled: Dataset | None,
) -> Iterator[str]:
    """An objection for each of `classes` that it may have lost. A new subclass counts as its parent."""
    if not classes:
        return
    pictures = dataset.take(~dataset.is_real & dataset.rows["split"].isin(["validation", "gate"]))
    simulated = len(pictures)
    pictures = pictures + unlabelled if unlabelled else pictures
    if not len(pictures) or pictures.masks:
        yield f"nothing shows that it keeps {', '.join(classes)}; label more of them"
        return
    ours, before = candidate.answers(pictures).argmax(axis=1), champion.answers(pictures)
    ours, theirs = dataset.parent_places(champion.model.card.classes)[ours], before.argmax(axis=1)
    is_simulated, roots = np.arange(len(pictures)) < simulated, dataset.parent_places()
    for name in classes:
        place = dataset.classes.index(name)
        own = is_simulated & (pictures.targets == roots[place])
        sure = ~is_simulated & (before[:, place] >= SURE)
        recall, earlier = (
            np.sum(roots[each[own]] == roots[place]) / max(own.sum(), 1) for each in (ours, theirs)
        )
        if max(own.sum(), sure.sum()) < MIN_CASES:
            yield f"nothing shows that it keeps {name}; label more of it"
        elif own.sum() >= MIN_CASES and earlier - recall > MAX_RECALL_LOSS:
            yield f"it forgets {name}: simulated recall falls from {earlier:.2f} to {recall:.2f}; label some"
        elif sure.sum() >= MIN_CASES and (kept := np.mean(ours[sure] == place)) < MIN_KEPT:
            yield f"it keeps only {kept:.0%} of the pictures that the champion is sure are {name}; label some"


def shares_of(
    candidate: ScoredModel, champion: ScoredModel, unlabelled: Dataset | None
) -> dict[str, tuple[float, float]]:
    if not unlabelled:
        return {}
    ours, theirs = (
        np.bincount(each.answers(unlabelled).argmax(axis=1), minlength=len(unlabelled.classes))
        / len(unlabelled)
        for each in (candidate, champion)
    )
    return dict(zip(unlabelled.classes, zip(ours.tolist(), theirs.tolist(), strict=True), strict=True))
