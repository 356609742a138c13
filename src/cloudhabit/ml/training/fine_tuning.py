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

EVEN_AT = 2  # so many labels of a class weigh as much as all its unlabelled pictures


@dataclass(frozen=True)
class FineTuned:
    trained: TrainedNetwork  # on all the labels
    start: Card
    held_out: HeldOut | None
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
        return train(replay.beside(learnt, settings), validation, recipe, task, on_epoch)

    if not labelled.is_real.any():  # the gate would take no cross-validation of these for evidence
        learnt = labelled.split("train")
        log.info("Fine-tuning %s on %d simulated labels", start.card.name, len(learnt))
        return FineTuned(learn(learnt, on_epoch), start.card, None, 1.0)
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


@dataclass(frozen=True)
class Replay:
    """Unlabelled, simulated and foreign pictures, in that order, with the start's answers as targets."""

    data: TrainingData
    counts: list[int]

    def beside(self, learnt: Dataset, settings: FineTuning) -> TrainingData:
        """With the labels. These take the place of unlabelled pictures class by class, as there are more.

        Each class is then drawn as often whichever the user chose to label, and so none grows by that.
        """
        width = self.data.targets.shape[1]
        labels = np.pad(learnt.vote_shares, ((0, 0), (0, width - len(learnt.classes))))
        roots = np.r_[learnt.parent_places(), len(learnt.classes)]
        guesses = roots[np.nan_to_num(self.data.targets).argmax(axis=1)]
        unlabelled, *others = np.split(guesses, np.cumsum(self.counts[:-1]))
        given, guessed = (np.bincount(each, minlength=width) for each in (roots[learnt.targets], unlabelled))
        # One class may outnumber all the rest, so the rarer ones are drawn more often.
        shares = np.sqrt(given + guessed)
        shares *= (1 - settings.simulated_share - settings.foreign_share) / max(shares.sum(), 1)
        trust = given / np.maximum(given + EVEN_AT * (guessed > 0), 1)
        weights = [
            (shares * trust / np.maximum(given, 1))[roots[learnt.targets]],
            (shares * (1 - trust) / np.maximum(guessed, 1))[unlabelled],
            *(
                np.ones(len(each)) * share / max(len(each), 1)
                for each, share in zip(
                    others, (settings.simulated_share, settings.foreign_share), strict=True
                )
            ),
        ]
        images, targets = [*learnt.images, *self.data.images], np.vstack([labels, self.data.targets])
        return replace(self.data, images=images, targets=targets, weights=np.concatenate(weights))


def replayed(
    start: Model,
    dataset: Dataset,
    unlabelled: list[np.ndarray],
    foreign: list[np.ndarray],
    settings: FineTuning,
) -> Replay:
    rows, card, count = dataset.rows, start.card, len(dataset.classes)
    simulated = dataset.take(~dataset.is_real & (rows["split"] == "train") & (rows["fold"] == ""))
    most = settings.max_replayed
    parts = [unlabelled[:most], simulated.sample(most).images, foreign[:most] * card.can_decline]
    images = [image for part in parts for image in part]
    targets = np.zeros((len(images), count + card.can_decline))
    places = [*map(dataset.classes.index, card.classes), *[count] * card.can_decline]
    targets[:, places] = softmax(start.logits(images))
    data = TrainingData(images, targets, np.ones(len(images)))
    data = following_parents(data, np.arange(len(images)), dataset.parent_places(card.classes))
    return Replay(data, list(map(len, parts)))
