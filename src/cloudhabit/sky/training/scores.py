"""Scores of cover masks at their photos' own size."""

from collections.abc import Sequence

import numpy as np

from cloudhabit.ml.data.datasets import Dataset
from cloudhabit.ml.metrics import Scores, score
from cloudhabit.models.runtime import Model
from cloudhabit.sky.cover import CLASSES, NOT_SKY, SKY, THICK, THIN, oktas, segment
from cloudhabit.sky.training.collections import CLOUD, Sample

RATIOS = np.arange(0.4, 1.2, 0.01)


def cover_scores(model: Model, samples: Sequence[Sample]) -> dict[str, float]:
    """`sky_pixels_right` is cloud against clear. A sky pixel that the model leaves out counts as wrong."""
    totals, fractions = np.zeros(5), []
    for each in samples:
        answer, (cloud, clear) = segment(each.photo, model), _cloud_and_clear(each)
        called, other = np.isin(answer, (THIN, THICK)), np.asarray(each.truth) == NOT_SKY
        right = (cloud & called) | (clear & (answer == SKY))
        left_out = answer == NOT_SKY
        counted = (right, cloud | clear, left_out & (cloud | clear), left_out & other, other)
        totals += [pixels.sum() for pixels in counted]
        fractions.append(
            (called.sum() / max((~left_out).sum(), 1), cloud.sum() / max((cloud | clear).sum(), 1))
        )
    return {
        "photos": len(samples),
        "sky_pixels_right": totals[0] / totals[1],
        "sky_left_out": totals[2] / totals[1],
        "not_sky_left_out": totals[3] / max(totals[4], 1),
        "fraction_error": float(np.mean([abs(ours - true) for ours, true in fractions])),
        "within_one_okta": float(np.mean([abs(oktas(ours) - oktas(true)) <= 1 for ours, true in fractions])),
    }


def threshold_accuracy(learnt: Sequence[Sample], held: Sequence[Sample]) -> float:
    """Of the red-to-blue threshold that suits `learnt` best. It is told where the sky is."""
    return float(_accuracies(held)[_accuracies(learnt).argmax()])


def threshold_scores(dataset: Dataset) -> dict[str, dict[str, Scores]]:
    """The baseline in the networks' terms: black is not sky, and the red-to-blue ratio decides the rest."""

    def scored(split: str, edge: float, limit: int | None = None) -> Scores:
        held = dataset.for_scoring(split).sample(limit)
        photos = np.array(held.images)
        classes = np.where(photos.max(axis=3) < 40, NOT_SKY, np.digitize(_ratio(photos), (edge, edge + 0.08)))
        return score(held, np.moveaxis(np.eye(len(CLASSES), dtype=np.float32)[classes], -1, 1))

    best = max(RATIOS[::5], key=lambda edge: scored("validation", edge, 16)["accuracy"])
    return {"threshold": {split: scored(split, best) for split in ("validation", "test")}}


def _accuracies(samples: Sequence[Sample]) -> np.ndarray:
    right, count = np.zeros(len(RATIOS)), 0
    for each in samples:
        cloud, clear = (np.sort(_ratio(each.photo.pixels)[where]) for where in _cloud_and_clear(each))
        right += len(cloud) - np.searchsorted(cloud, RATIOS) + np.searchsorted(clear, RATIOS)
        count += len(cloud) + len(clear)
    return right / count


def _ratio(pixels: np.ndarray) -> np.ndarray:
    return (pixels[..., 0] + np.float32(1)) / (pixels[..., 2] + np.float32(1))


def _cloud_and_clear(sample: Sample) -> tuple[np.ndarray, np.ndarray]:
    truth = np.asarray(sample.truth)
    return np.isin(truth, (THIN, THICK, CLOUD)), truth == SKY
