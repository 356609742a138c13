"""Teaching a small network with a large one's answers, on labelled and unlabelled pictures."""

from pathlib import Path

import cv2
import numpy as np

from cloudhabit.learning.datasets import Dataset
from cloudhabit.learning.recipe import Distillation, Recipe
from cloudhabit.learning.runs import load_network
from cloudhabit.learning.training import Lesson, Trained, best_device, lesson_from, predict, train
from cloudhabit.models.preprocessing import stretch_square
from cloudhabit.models.runtime import softmax

VIEW_SIZE = 96


def distil(
    teacher: Path, dataset: Dataset, unlabelled: Dataset, foreign: Dataset, recipe: Recipe, mix: Distillation
) -> Trained:
    """With `foreign` pictures the student gets one more output, by which it declines them."""
    network, record = load_network(teacher)
    network.to(best_device())

    def ask(pictures: list[np.ndarray]) -> np.ndarray:
        return softmax(predict(network, pictures, record.recipe) / record.temperature)

    labelled = dataset.split("train")
    lesson = lesson_from(labelled, recipe)
    images = list(lesson.images)
    targets = (1 - mix.teacher_share) * lesson.targets + mix.teacher_share * ask(images)
    weights = lesson.weights * (1 - mix.unlabelled_share - mix.foreign_share)
    real = labelled.take(labelled.is_real).images + unlabelled.images
    if extra := unlabelled.images + _views(real, mix.views, recipe.seed):
        answers = ask(extra)
        # Most frames are fragments, so the rarer guesses are drawn more often.
        guesses = answers.argmax(axis=1)
        rarity = 1 / np.sqrt(np.bincount(guesses)[guesses])
        images, targets = images + extra, np.vstack([targets, answers])
        weights = np.r_[weights, mix.unlabelled_share * rarity / rarity.sum()]
    if len(foreign):
        images, targets = images + foreign.images, np.pad(targets, ((0, len(foreign)), (0, 1)))
        targets[-len(foreign) :, -1] = 1
        weights = np.r_[weights, np.full(len(foreign), mix.foreign_share / len(foreign))]
    return train(Lesson(images, targets, weights), dataset.for_scoring("validation"), recipe)


def _views(images: list[np.ndarray], count: int, seed: int) -> list[np.ndarray]:
    """Crops at any angle. One may show another class than the whole, so the teacher labels them."""
    if not images:
        return []
    rng = np.random.default_rng(seed)
    # A tiny frame has few views to give.
    detail = np.array([min(*image.shape, 100) ** 3 for image in images], float)
    views = []
    for place in rng.choice(len(images), count, p=detail / detail.sum()):
        size = np.array(images[place].shape[::-1])
        cut = np.maximum(size * rng.uniform(0.7, 1.15) * rng.uniform(0.85, 1.15, 2), 4).astype(int)
        centre = size * rng.uniform(0.42, 0.58, 2)
        turn = cv2.getRotationMatrix2D(centre.tolist(), rng.uniform(-45, 45), 1)
        turn[:, 2] += cut / 2 - centre
        view = cv2.warpAffine(images[place], turn, cut.tolist(), borderMode=cv2.BORDER_REPLICATE)
        views.append(stretch_square(view, VIEW_SIZE))
    return views
