"""Which of a workspace's frames are worth a label, and which labels the model disputes."""

import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from cloudhabit.errors import InputError
from cloudhabit.ml.data.datasets import Dataset
from cloudhabit.ml.data.splits import read_ledger
from cloudhabit.ml.paths import LEDGER
from cloudhabit.mlops.references import open_model
from cloudhabit.models.runtime import Model
from cloudhabit.particles.instrument import FRAMES, HABIT, LABELS
from cloudhabit.particles.labels.joining import labelled_set, read_frames, read_index
from cloudhabit.particles.labels.reading import read_labels
from cloudhabit.particles.probes.known import DEFAULT_PROBE
from cloudhabit.particles.rows import RowSettings
from cloudhabit.particles.runs.campaigns import tabulate_campaigns
from cloudhabit.particles.training.settings import ProbeSettings

RULES = "rules"
MAX_OFFERED = 20_000  # in one sitting
CLEAR_SIDE_PX = 48  # a smaller frame shows little, however unsure the model is


@dataclass(frozen=True)
class Offer:
    particle_id: str
    source: str
    levels: np.ndarray
    suggestion: str | None
    confidence: float | None
    label: str | None = None  # the one that is disputed


@dataclass(frozen=True)
class Suggestions:
    suggester: str
    new: list[Offer]
    disputed: list[Offer]


def suggest(own: ProbeSettings, reference: str | None) -> Suggestions:
    """While the model does not know a subclass, it suggests the parent, whose frames then come first."""
    settings, model = own.labels, _suggester(reference, own.labels.all_classes)
    labels = read_labels(LABELS, settings.all_classes)
    with tempfile.TemporaryDirectory() as scratch:
        frames = Path(scratch, FRAMES.name)
        tabulate_campaigns("extract", RowSettings(pixel_size_um=own.extract.pixel_size_um), frames)
        index = read_index(frames, labels, MAX_OFFERED, settings.stretch_s)
    labelled = labelled_set(labels, index, settings.all_classes, settings.stretch_s)
    labelled = replace(labelled, parents=settings.subclasses)
    free = index[~index.index.isin(labelled.rows["id"])].sort_index().head(MAX_OFFERED)
    pixels = dict(read_frames(free))
    new = _offers(
        list(pixels),
        free.loc[list(pixels), "source"].tolist(),
        list(pixels.values()),
        model,
        settings.all_classes,
    )
    counts, known = Counter(labelled.rows["label"]), model.card.classes if model else ()
    split = {parent for name, parent in settings.subclasses.items() if name not in known}
    return Suggestions(
        model.card.label if model else "the geometric rules",
        sorted(_most_informative_first(new, counts), key=lambda offer: offer.suggestion not in split),
        _disputed(labelled, model, index["source"].to_dict()) if model else [],
    )


def _suggester(reference: str | None, classes: Sequence[str]) -> Model | None:
    if reference == RULES:
        return None
    champion = HABIT.paths.champion if HABIT.paths.champion.is_dir() else None
    model = open_model(reference or champion, "cpu")
    if set(model.card.classes) <= set(classes):
        return model
    if reference:
        raise InputError(f"{model.card.name} has other classes than labels.classes in params.yaml")
    return None


def _offers(
    ids: list[str], sources: list[str], images: list[np.ndarray], model: Model | None, classes: Sequence[str]
) -> list[Offer]:
    guesses: list[tuple[str | None, float | None]]
    if model:
        guesses = [
            (model.card.classes[each.argmax()], float(each.max())) for each in model.probabilities(images)
        ]
    else:
        habits = (DEFAULT_PROBE.habit_by_rules(DEFAULT_PROBE.measure(image)) for image in images)
        guesses = [(habit if habit in classes else None, None) for habit in habits]
    return [
        Offer(*frame, *guess)
        for frame, guess in zip(zip(ids, sources, images, strict=True), guesses, strict=True)
    ]


def _most_informative_first(offers: list[Offer], labels_so_far: Counter) -> list[Offer]:
    """The model's doubt counts, and how few labels the suggested class would have by that frame's turn."""

    def worth(offer: Offer, count: int = 0) -> float:
        doubt = 0.5 if offer.confidence is None else 1 - offer.confidence
        return (doubt + 0.1) * min(1, min(offer.levels.shape) / CLEAR_SIDE_PX) ** 2 / (count + 10) ** 0.25

    counts, ranked = Counter(labels_so_far), []
    for offer in sorted(offers, key=worth, reverse=True):
        ranked.append((worth(offer, counts[offer.suggestion]), offer))
        counts[offer.suggestion] += 1
    return [offer for _, offer in sorted(ranked, key=lambda pair: -pair[0])]


def _disputed(labelled: Dataset, model: Model, sources: dict) -> list[Offer]:
    """The surest objections first. Mending the gate's or the test's labels so would flatter the model."""
    rows, ledger = labelled.rows, read_ledger(LEDGER)
    held = ledger.loc[ledger["split"].isin(["gate", "test"]), "id"]
    open_to_dispute = labelled.take(~rows["id"].isin(held) & ~rows["split"].isin(["gate", "test"]))
    rows = open_to_dispute.rows
    places = [sources.get(key, where) for key, where in zip(rows["id"], rows["source"], strict=True)]
    offers = _offers(rows["id"].tolist(), places, open_to_dispute.images, model, labelled.classes)
    as_known = {name: parent for name, parent in labelled.parents.items() if name not in model.card.classes}
    disputed = [
        replace(offer, label=label)
        for offer, label in zip(offers, rows["label"], strict=True)
        if offer.suggestion != as_known.get(label, label)
    ]
    return sorted(disputed, key=lambda offer: -(offer.confidence or 0))
