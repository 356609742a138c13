"""Teaching a small network with a teacher's answers, on labelled and unlabelled pictures."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from torch import nn

from cloudhabit.ml.data.datasets import Dataset
from cloudhabit.ml.data.views import random_views
from cloudhabit.ml.networks.architectures import Classifier
from cloudhabit.ml.recipe import Distillation, Recipe
from cloudhabit.ml.tasks import Task
from cloudhabit.ml.training.frozen import FrozenTeacher
from cloudhabit.ml.training.loop import (
    OnEpoch,
    TrainedNetwork,
    TrainingData,
    following_parents,
    train,
    training_data_from,
)
from cloudhabit.ml.training.runs import TrainedModel
from cloudhabit.models.runtime import softmax

ANSWERS_FILE = "answers.npz"


@dataclass(frozen=True)
class Pictures:
    """What a student sees."""

    dataset: Dataset
    unlabelled: list[np.ndarray]
    foreign: list[np.ndarray]  # with any of these it gets one more output, by which it declines them

    def without_labels(self, mix: Distillation) -> list[np.ndarray]:
        learnt = self.dataset.split("train")
        return self.unlabelled + random_views(learnt.take(learnt.is_real).images + self.unlabelled, mix.views)


@dataclass(frozen=True)
class TeacherAnswers:
    """For the training pictures, then for those without labels."""

    probabilities: np.ndarray
    features: np.ndarray  # only a frozen teacher has any

    def save(self, folder: Path) -> None:
        np.savez(folder / ANSWERS_FILE, **vars(self))

    @classmethod
    def read(cls, folder: Path) -> TeacherAnswers:
        return cls(**np.load(folder / ANSWERS_FILE))


def ask(teacher: TrainedModel, temperature: float, pictures: Pictures, mix: Distillation) -> TeacherAnswers:
    images = pictures.dataset.split("train").images + pictures.without_labels(mix)
    if not isinstance(teacher, FrozenTeacher):
        return TeacherAnswers(softmax(teacher.logits(images) / temperature), np.empty((len(images), 0)))
    logits, features = teacher.answers(images)
    return TeacherAnswers(softmax(logits), features)


def distil(
    answers: TeacherAnswers,
    pictures: Pictures,
    mix: Distillation,
    recipe: Recipe,
    task: Task,
    on_epoch: OnEpoch | None = None,
) -> TrainedNetwork:
    learnt = pictures.dataset.split("train")
    labelled = training_data_from(learnt, recipe)
    images, count = list(labelled.images), len(labelled.images)
    targets, hints = answers.probabilities.copy(), _hints(answers.features, mix)
    targets[:count] = (1 - mix.teacher_share) * labelled.targets + mix.teacher_share * targets[:count]
    weights = labelled.weights * (1 - mix.unlabelled_share - mix.foreign_share)
    if extra := pictures.without_labels(mix):
        # One class may outnumber all the rest, so the rarer guesses are drawn more often.
        guesses = targets[count:].argmax(axis=1)
        rarity = 1 / np.sqrt(np.bincount(guesses)[guesses])
        images, weights = images + extra, np.r_[weights, mix.unlabelled_share * rarity / rarity.sum()]
    if foreign := len(pictures.foreign):
        targets, hints = np.pad(targets, ((0, foreign), (0, 1))), np.pad(hints, ((0, foreign), (0, 0)))
        targets[-foreign:, -1] = 1
        images += pictures.foreign
        weights = np.r_[weights, np.full(foreign, mix.foreign_share / foreign)]
    data = TrainingData(images, np.hstack([targets, hints]), weights, mix.hints)
    data = following_parents(data, np.flatnonzero(~learnt.is_real), learnt.parent_places())
    student = train(data, pictures.dataset.for_scoring("validation"), recipe, task, on_epoch)
    if mix.hints:
        _drop_hints(student.network, targets.shape[1])
    return student


def _hints(features: np.ndarray, mix: Distillation) -> np.ndarray:
    if not mix.hints:
        return features[:, :0]
    from sklearn.decomposition import PCA  # slow to import

    components = PCA(mix.hints, random_state=0).fit(features).transform(features)
    components /= np.sqrt(components.std(axis=0))  # half whitened: the faint directions matter too
    return components / components.std() * np.sqrt(mix.hint_weight)


def _drop_hints(network: Classifier, outputs: int) -> None:
    head = [layer for layer in network.modules() if isinstance(layer, nn.Linear)][-1]
    head.weight, head.bias = (nn.Parameter(each[:outputs].clone()) for each in (head.weight, head.bias))
    head.out_features = outputs
