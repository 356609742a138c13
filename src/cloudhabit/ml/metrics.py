"""Scores of predicted probabilities against true classes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cloudhabit.core.statistics import wilson_interval
from cloudhabit.ml.data.datasets import Dataset
from cloudhabit.models.runtime import softmax

Scores = dict[str, Any]
MAX_FITTED_CASES = 50_000


def score(dataset: Dataset, probabilities: np.ndarray) -> Scores:
    """The scores on `dataset`, which say whether its pictures are real or simulated."""
    return {"data": dataset.origin} | score_targets(*dataset.cases(probabilities), dataset.classes)


def score_targets(targets: np.ndarray, probabilities: np.ndarray, classes: Sequence[str]) -> Scores:
    """Macro F1 is the mean over the classes that occur among the targets."""
    pairs = targets * len(classes) + probabilities.argmax(axis=1)
    confusion = np.bincount(pairs, minlength=len(classes) ** 2).reshape(len(classes), -1)
    right, support, called = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    per_class: dict[str, Scores] = {
        name: {
            "support": int(support[k]),
            "precision": int(right[k]) / max(int(called[k]), 1),
            "recall": float(right[k] / support[k]),
            "recall_interval": _interval(int(right[k]), int(support[k])),
            "f1": float(2 * right[k] / (support[k] + called[k])),
            "iou": float(right[k] / (support[k] + called[k] - right[k])),
        }
        for k, name in enumerate(classes)
        if support[k]
    }
    return {
        "count": len(targets),
        "accuracy": int(right.sum()) / len(targets),
        "accuracy_interval": _interval(int(right.sum()), len(targets)),
        "macro_f1": float(np.mean([each["f1"] for each in per_class.values()])),
        "calibration_error": calibration_error(targets, probabilities),
        "classes": per_class,
        "confusion": confusion.tolist(),
    }


def _interval(right: int, count: int) -> list[float]:
    return np.array(wilson_interval(right, count), float).tolist()


def calibration_error(targets: np.ndarray, probabilities: np.ndarray, bins: int = 10) -> float:
    """The expected calibration error: the gap between confidence and accuracy, over equal-width bins."""
    confidence = probabilities.max(axis=1)
    right = probabilities.argmax(axis=1) == targets
    gaps = np.bincount(np.minimum((confidence * bins).astype(int), bins - 1), confidence - right)
    return float(np.abs(gaps).sum() / len(targets))


def log_loss(targets: np.ndarray, logits: np.ndarray) -> float:
    return float(-np.log(softmax(logits)[np.arange(len(targets)), targets] + 1e-12).mean())


def fit_temperature(targets: np.ndarray, logits: np.ndarray) -> float:
    """The divisor of the logits that makes the targets likeliest (Guo et al. 2017)."""
    step = len(targets) // MAX_FITTED_CASES + 1
    targets, logits = targets[::step], logits[::step]
    return float(min(np.geomspace(0.25, 8, 201), key=lambda divisor: log_loss(targets, logits / divisor)))
