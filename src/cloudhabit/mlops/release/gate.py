"""The release gate: whether a candidate may become the champion."""

from dataclasses import dataclass

import numpy as np
from pydantic import TypeAdapter

from cloudhabit.ml.data.datasets import Dataset
from cloudhabit.ml.metrics import Scores, score
from cloudhabit.mlops.params import Gate
from cloudhabit.models.runtime import Model


@dataclass(frozen=True)
class Verdict:
    objections: list[str]  # none: the candidate passes
    data: str
    count: int  # of pictures
    macro_f1: float | None = None
    champion_macro_f1: float | None = None
    scores: Scores | None = None
    champion_scores: Scores | None = None
    classes: tuple[str, ...] = ()

    @property
    def summary(self) -> str:
        return "refused: " + "; ".join(self.objections) if self.objections else "passed"


@dataclass(frozen=True)
class GateResult:
    """What the `gate` stage leaves for `register`."""

    candidate: str  # its label
    against: int | None  # the champion's version
    verdict: Verdict


GATE_RESULTS = TypeAdapter(dict[str, GateResult])  # by registered name


def judge(candidate: Model, champion: Model | None, dataset: Dataset, floors: Gate) -> Verdict:
    """Both models are scored now, on the same gate split, and as they would be served."""
    held = dataset.for_scoring("gate")
    support = held.support()
    # A class with two pictures would let one answer swing the verdict.
    judged = [name for name in held.classes if support.get(name, 0) >= floors.min_support]
    if len(judged) < 2:
        cases = f"{held.origin} {'cells' if held.masks else 'pictures'}"
        lack = f"two classes need {floors.min_support} {cases} in the gate split; add labels"
        return Verdict([lack], held.origin, len(held))
    scores = _scores(candidate, held)
    recalls = {name: scores["classes"][name]["recall"] for name in judged}
    macro_f1 = _macro_f1(scores, judged)
    objections = [
        f"recall of {name} is {recall:.3f}, below {floors.min_recall}"
        for name, recall in recalls.items()
        if recall < floors.min_recall
    ]
    if macro_f1 < floors.min_macro_f1:
        objections.insert(0, f"macro F1 is {macro_f1:.3f}, below {floors.min_macro_f1}")
    champion_f1 = champion_scores = None
    if champion and set(champion.card.classes) != set(held.classes):
        objections.append("the champion has other classes; release under another release.name")
    elif champion:
        champion_scores = _scores(champion, held)
        champion_f1 = _macro_f1(champion_scores, judged)
        if macro_f1 < champion_f1:
            objections.append(f"macro F1 is {macro_f1:.3f}, below the champion's {champion_f1:.3f}")
        if candidate.card.data.origin == "simulated" != champion.card.data.origin:
            objections.append("it was trained on simulation alone, and the champion on real data")
    return Verdict(
        objections, held.origin, len(held), macro_f1, champion_f1, scores, champion_scores, held.classes
    )


def _scores(model: Model, held: Dataset) -> Scores:
    order = [model.card.classes.index(name) for name in held.classes]
    return score(held, model.probabilities(held.images)[:, order])


def _macro_f1(scores: Scores, judged: list[str]) -> float:
    return float(np.mean([scores["classes"][name]["f1"] for name in judged]))
