"""The release gate: whether a candidate may take the incumbent's place. docs/training.md gives its rules."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from pydantic import TypeAdapter

from cloudhabit.ml.data.datasets import Dataset, load_dataset
from cloudhabit.ml.held_out import ScoredModel
from cloudhabit.ml.intervals import Estimate, cohens_kappa
from cloudhabit.ml.metrics import Scores, score
from cloudhabit.mlops.params import Gate, Params
from cloudhabit.mlops.release.evidence import Evidence, judged_pictures
from cloudhabit.mlops.release.retention import forgotten, shares_of

MIN_KAPPA = 0.3  # shuffled labels give about 0


@dataclass(frozen=True)
class Verdict:
    objections: list[str]  # none: the candidate passes
    data: str
    count: int  # of pictures
    groups: int = 0
    cross_validated: bool = False
    classes: tuple[str, ...] = ()
    macro_f1: float | None = None
    scores: Scores | None = None
    champion_macro_f1: float | None = None
    champion_scores: Scores | None = None
    gain: Estimate | None = None  # in accuracy
    brier_gain: Estimate | None = None
    # Of each class among the unlabelled pictures, by the candidate and by the champion.
    shares: dict[str, tuple[float, float]] = field(default_factory=dict)

    @property
    def summary(self) -> str:
        return "refused: " + "; ".join(self.objections) if self.objections else "passed"


@dataclass(frozen=True)
class GateResult:
    """What the `gate` stage leaves for `register`. Models go by their labels."""

    candidate: str
    against: str | None
    verdict: Verdict


GATE_RESULTS = TypeAdapter(dict[str, GateResult])  # by registered name


def evaluate_candidate(params: Params, role: str, dataset: Dataset) -> GateResult:
    task, paths = params.task, params.task.paths
    candidate, incumbent = ScoredModel.load(paths.bundle(role), task), paths.incumbents / role
    champion = ScoredModel.load(incumbent, task) if incumbent.is_dir() else None
    unlabelled = load_dataset(paths.unlabelled) if paths.unlabelled.exists() else None
    verdict = judge(candidate, champion, dataset, params.chosen.gate, unlabelled)
    return GateResult(candidate.model.card.label, champion.model.card.label if champion else None, verdict)


def judge(
    candidate: ScoredModel,
    champion: ScoredModel | None,
    dataset: Dataset,
    floors: Gate,
    unlabelled: Dataset | None = None,
) -> Verdict:
    """Both models are scored now, on the same pictures."""
    held = judged_pictures(candidate, champion, dataset)
    answers = candidate.answers(held)
    # A class with two pictures would let one answer swing the verdict.
    judged = [name for name, count in held.support().items() if count >= floors.min_support]
    scores = score(held, answers)
    verdict = Verdict(
        [],
        held.origin,
        len(held),
        held.rows["family"].nunique(),
        candidate.held_out is not None and bool(held.is_real.any()),
        held.classes,
        _macro_f1(scores, judged),
        scores,
    )
    if not champion:
        return replace(
            verdict, objections=_too_few(held, judged, floors) or list(_below_floors(verdict, floors))
        )
    if lacking := [name for name in champion.model.card.classes if name not in held.classes]:
        remedy = "add it to params.yaml, or release under another release.name"
        return replace(verdict, objections=[f"it lacks the champion's class {lacking[0]}; {remedy}"])
    evidence = Evidence.of(held, answers, theirs := champion.answers(held), champion.model.card.classes)
    champion_scores = score(held, theirs)
    verdict = replace(
        verdict,
        champion_macro_f1=_macro_f1(champion_scores, judged),
        champion_scores=champion_scores,
        gain=evidence.gain,
        brier_gain=evidence.brier_gain,
        shares=shares_of(candidate, champion, unlabelled),
    )
    if candidate.model.card == champion.model.card:
        return verdict
    objections = (
        _only_simulated(candidate, champion, held)
        or _too_coarse(champion, held)
        or list(evidence.shortages(floors.min_support))
        or _too_few(held, judged, floors)
        or _by_chance(scores)
        or [
            *evidence.doubts(),
            *_below_floors(verdict, floors),
            *forgotten(
                candidate, champion, evidence.unlabelled_classes(floors.min_support), dataset, unlabelled
            ),
        ]
    )
    return replace(verdict, objections=objections)


def _only_simulated(candidate: ScoredModel, champion: ScoredModel, held: Dataset) -> list[str]:
    if champion.model.card.data.origin == "simulated":
        return []
    if not held.is_real.any():
        return ["there are no real labels to judge it by, and the champion learnt from real data; add some"]
    if candidate.model.card.data.origin == "simulated":
        return ["it was trained on simulation alone, and the champion on real data"]
    return []


def _too_coarse(champion: ScoredModel, held: Dataset) -> list[str]:
    """Pictures with masks are kept at the candidate's size, which may be a handicap for the champion."""
    if not held.masks or champion.model.feed.preprocessor.any_width:
        return []
    size = champion.model.feed.size
    return [f"the champion takes larger pictures; set image_size to {size}"] * (len(held.masks[0]) < size)


def _too_few(held: Dataset, judged: list[str], floors: Gate) -> list[str]:
    cases = f"{held.origin} {'cells' if held.masks else 'pictures'}"
    return [f"two classes need {floors.min_support} {cases} to judge it by; add labels"] * (len(judged) < 2)


def _by_chance(scores: Scores) -> list[str]:
    """Against labels that mean nothing, a model wins just by naming the commonest."""
    if (kappa := cohens_kappa(np.array(scores["confusion"]))) >= MIN_KAPPA:
        return []
    return [
        f"it agrees with the labels little more than by chance (Cohen's kappa is {kappa:.2f}); check that "
        "they belong to their pictures, and label ordinary pictures as well as the champion's mistakes"
    ]


def _below_floors(verdict: Verdict, floors: Gate) -> Iterator[str]:
    """A poor recall is no objection if the champion's is poorer."""
    assert verdict.scores and verdict.macro_f1 is not None  # noqa: PT018
    if verdict.macro_f1 < floors.min_macro_f1:
        yield f"macro F1 is {verdict.macro_f1:.3f}, below {floors.min_macro_f1}"
    elif verdict.champion_macro_f1 is not None and verdict.macro_f1 < verdict.champion_macro_f1:
        yield f"macro F1 is {verdict.macro_f1:.3f}, below the champion's {verdict.champion_macro_f1:.3f}"
    for name, own in verdict.scores["classes"].items():
        theirs = (
            verdict.champion_scores["classes"].get(name, {}).get("recall") if verdict.champion_scores else 0
        )
        if own["support"] >= floors.min_support and own["recall"] < min(floors.min_recall, theirs or 1):
            yield f"recall of {name} is {own['recall']:.3f}, below {floors.min_recall}"


def _macro_f1(scores: Scores, judged: list[str]) -> float | None:
    f1 = [own["f1"] for name, own in scores["classes"].items() if name in judged]
    return float(np.mean(f1)) if f1 else None
