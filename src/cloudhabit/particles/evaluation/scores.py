"""Several models' answers to the same labelled pictures, and their scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from cloudhabit.core.spreadsheets import plain
from cloudhabit.core.statistics import wilson_interval
from cloudhabit.errors import InputError, nearest
from cloudhabit.ml.data.datasets import Dataset
from cloudhabit.ml.held_out import ScoredModel
from cloudhabit.ml.intervals import Estimate, accuracy, estimate, group_confusions, macro_f1
from cloudhabit.ml.metrics import Scores, score
from cloudhabit.particles.evaluation.pictures import labelled_pictures
from cloudhabit.particles.probes.known import DEFAULT_PROBE

MIN_GROUPS = 6  # fewer give no 95 % interval


@dataclass(frozen=True)
class Evaluation:
    dataset: Dataset
    answers: Mapping[str, np.ndarray]  # probabilities, by model
    notes: Sequence[str]

    @cached_property
    def scores(self) -> dict[str, Scores]:
        return {name: score(self.dataset, each) for name, each in self.answers.items()}

    @cached_property
    def table(self) -> pd.DataFrame:
        """One row for each model. Gains are over the first."""
        confusions = {name: group_confusions(self.dataset, each) for name, each in self.answers.items()}
        first = next(iter(confusions.values()))
        return pd.DataFrame(self._row(name, own, first) for name, own in confusions.items())

    def _row(self, model: str, own: np.ndarray, first: np.ndarray) -> dict[str, object]:
        count, found = len(self.dataset), {}
        for name, statistic in {"accuracy": accuracy, "macro_f1": macro_f1}.items():
            whole = estimate(statistic, own)
            # Where there is no mistake, or no difference, the groups show no spread, and yet chance remains.
            found[name] = whole.widened(*map(float, wilson_interval(whole.value * count, count)))
            gain = Estimate(np.nan, np.nan, np.nan) if own is first else estimate(statistic, own, first)
            found[f"{name}_gain"] = gain.widened(
                max(gain.value - 3 / count, -1), min(gain.value + 3 / count, 1)
            )
        row: dict[str, object] = {}
        for name, one in found.items():
            row |= {name: one.value, f"{name}_low": one.low, f"{name}_high": one.high}
        for name, each in self.scores[model]["classes"].items():
            row |= {f"{key}_{name}": each[key] for key in ("support", "precision", "recall", "f1")}
        return {"model": model, "data": self.dataset.origin, "count": count, "groups": len(own)} | row


def evaluate_models(
    models: Sequence[ScoredModel],
    labels: Path,
    campaigns: Sequence[Path],
    mapping: Mapping[str, str | None],
    split: str | None,
) -> Evaluation:
    cards = [each.model.card for each in models]
    known = list(dict.fromkeys(name for card in cards for name in card.classes))
    targets = {
        name: target and (DEFAULT_PROBE.class_named(target, known) or target)
        for name, target in mapping.items()
    }
    renamed = {
        next((own for own in known if plain(own) == plain(name)), name): to for name, to in targets.items()
    }
    dataset = labelled_pictures(labels, campaigns, [*known, *renamed, *filter(None, renamed.values())], split)
    for name in renamed.keys() - {*known, *dataset.rows["label"]}:
        hint = nearest(name, {*known, *dataset.rows["label"]})
        raise InputError(f"The mapping names '{name}', which is neither a model's class nor a label. {hint}")
    dataset, notes = _usable(dataset, renamed, known)
    # Labels that never name a subclass were given without it in mind.
    parents = {name: parent for card in cards for name, parent in card.parents.items()}
    merged = {
        name: parent for name, parent in parents.items() if name not in {*dataset.rows["label"], *renamed}
    }
    final = {name: renamed.get(merged.get(name, name)) or merged.get(name, name) for name in known}
    dataset = replace(dataset, classes=tuple(dict.fromkeys(final.values())))
    answers = {}
    for each, card in zip(models, cards, strict=True):
        places = [dataset.classes.index(final[name]) for name in card.classes]
        answers[card.label] = each.own_answers(dataset) @ np.eye(len(dataset.classes))[places]
        if each.held_out is not None and (learnt := dataset.rows["id"].isin(each.held_out.index).sum()):
            notes.append(
                f"{card.label} learnt {learnt:,} of these, so its cross-validated answers stand for them."
            )
    notes += [f"{name} counts as {parent}, since no label names it." for name, parent in merged.items()]
    return Evaluation(dataset, answers, notes)


def _usable(
    dataset: Dataset, renamed: Mapping[str, str | None], known: Sequence[str]
) -> tuple[Dataset, list[str]]:
    """The pictures under their mapped labels, and what a reader should know of them."""
    rows, notes = dataset.rows, []
    rows = rows.assign(label=rows["label"].map(lambda name: renamed.get(name, name) or ""))
    dataset = replace(dataset, rows=rows).take((rows["label"] != "") & ~rows.duplicated(["id", "label"]))
    if (clashing := dataset.rows["id"].duplicated(keep=False)).any():
        where = dataset.rows["source"][clashing].iloc[0]
        notes.append(f"Left out {clashing.sum():,} labels that clash; the first is {where}.")
        dataset = dataset.take(~clashing)
    answerable = {renamed.get(name) or name for name in known}
    if strange := sorted(set(dataset.rows["label"]) - answerable):
        raise InputError(
            f"No model has the class {', '.join(map(repr, strange))}. {nearest(strange[0], answerable)} "
            f"--map '{strange[0]}=CLASS' renames it, and --map '{strange[0]}=' leaves it out."
        )
    if not len(dataset):
        raise InputError("No label is left to score; leave fewer classes out")
    if dataset.rows["family"].nunique() < MIN_GROUPS:
        notes.append(
            f"The labels are from fewer than {MIN_GROUPS} stretches of flight, so the intervals treat each "
            "picture as independent. They are too narrow for other stretches."
        )
        dataset = replace(dataset, rows=dataset.rows.assign(family=dataset.rows["id"]))
    return dataset, notes
