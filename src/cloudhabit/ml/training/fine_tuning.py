"""Fine-tuning a model on a few labels, while its own answers on other pictures keep it from forgetting."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from cloudhabit.ml.data.datasets import MIN_REAL_VALIDATION, Dataset
from cloudhabit.ml.held_out import HeldOut
from cloudhabit.ml.metrics import fit_temperature
from cloudhabit.ml.recipe import FineTuning, Recipe
from cloudhabit.ml.tasks import Task
from cloudhabit.ml.training.loop import OnEpoch, TrainedNetwork, TrainingData, following_parents, train
from cloudhabit.models.card import Card, read_card
from cloudhabit.models.runtime import Model, softmax

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class FineTuned:
    trained: TrainedNetwork  # on all the labels
    start: Card
    held_out: HeldOut
    temperature: float


def fine_tuning_recipe(start: Path, settings: FineTuning, labels: int) -> Recipe:
    """The start's network, trained for as long as so many labels need."""
    own = Recipe.of(read_card(start))
    samples = int(np.clip(labels * settings.samples_per_label, settings.min_samples, settings.max_samples))
    shape = {key: getattr(own, key) for key in Recipe.SHAPE}
    recipe = Recipe.model_validate(shape | settings.recipe | {"start_from": start.as_posix()})
    return recipe.changed({"samples_per_epoch": max(samples // recipe.epochs, 2)})


def fine_tune(
    dataset: Dataset,
    unlabelled: list[np.ndarray],
    foreign: list[np.ndarray],
    settings: FineTuning,
    recipe: Recipe,
    task: Task,
    on_epoch: OnEpoch | None = None,
) -> FineTuned:
    """Train once without each fold, to learn how good the result is, and then on all of them."""
    start = task.load(Path(str(recipe.start_from)))
    labelled, validation = dataset.take(dataset.rows["fold"] != ""), dataset.split("validation")
    validation = validation.take(validation.rows["fold"] == "") or validation  # only to draw its curve by
    replay = replayed(start, dataset, unlabelled, foreign, settings)

    def learn(learnt: Dataset, on_epoch: OnEpoch | None = None) -> TrainedNetwork:
        return train(with_labels(replay, learnt, settings), validation, recipe, task, on_epoch)

    folds, logits = labelled.rows["fold"], np.zeros((len(labelled), len(dataset.classes)))
    for fold in sorted(set(folds)):
        log.info("Fine-tuning %s without fold %s of %d", start.card.name, fold, folds.nunique())
        held = (folds == fold).to_numpy()
        logits[held] = learn(labelled.take(~held)).logits(labelled.take(held).images)[:, : logits.shape[1]]
    log.info("Fine-tuning %s on %d labels", start.card.name, len(labelled))
    temperature = 1.0  # the replayed answers are calibrated
    if labelled.is_real.sum() >= MIN_REAL_VALIDATION:
        temperature = fit_temperature(labelled.targets, logits)
    held_out = pd.DataFrame(softmax(logits / temperature), labelled.rows["id"], list(dataset.classes))
    return FineTuned(learn(labelled, on_epoch), start.card, held_out, temperature)


def replayed(
    start: Model,
    dataset: Dataset,
    unlabelled: list[np.ndarray],
    foreign: list[np.ndarray],
    settings: FineTuning,
) -> TrainingData:
    """Simulated, unlabelled and foreign pictures, with the start's answers as their targets."""
    simulated = dataset.take(
        ~dataset.is_real & (dataset.rows["split"] == "train") & (dataset.rows["fold"] == "")
    )
    card, count = start.card, len(dataset.classes)
    parts = [
        (simulated.sample(settings.max_replayed).images, settings.simulated_share),
        (unlabelled[: settings.max_replayed], settings.unlabelled_share),
        (foreign[: settings.max_replayed] * card.can_decline, settings.foreign_share),
    ]
    images = [image for own, _ in parts for image in own]
    targets = np.zeros((len(images), count + card.can_decline))
    places = [*map(dataset.classes.index, card.classes), *[count] * card.can_decline]
    targets[:, places] = softmax(start.logits(images))
    weights, first = [], 0
    for own, share in parts:
        # One class may outnumber all the rest, so the rarer answers are drawn more often.
        guesses = targets[first : (first := first + len(own))].argmax(axis=1)
        rarity = 1 / np.sqrt(np.bincount(guesses)[guesses])
        weights.append(share * rarity / rarity.sum())
    data = TrainingData(images, targets, np.concatenate(weights))
    return following_parents(data, np.arange(len(images)), dataset.parent_places(card.classes))


def with_labels(replay: TrainingData, learnt: Dataset, settings: FineTuning) -> TrainingData:
    targets = np.pad(learnt.vote_shares, ((0, 0), (0, replay.targets.shape[1] - len(learnt.classes))))
    weights = np.ones(len(learnt)) * settings.labelled_share / max(len(learnt), 1)
    return replace(
        replay,
        images=[*learnt.images, *replay.images],
        targets=np.vstack([targets, replay.targets]),
        weights=np.r_[weights, replay.weights],
    )
