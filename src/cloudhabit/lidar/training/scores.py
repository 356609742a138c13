"""Scores by day and by night, and against NASA's pictures."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from cloudhabit.lidar.formats.flags import CLOUD, INVALID
from cloudhabit.ml.data.datasets import Dataset
from cloudhabit.ml.metrics import Scores, score
from cloudhabit.models.runtime import softmax


def by_lighting(test: Dataset, classify: Callable[[list[np.ndarray]], np.ndarray]) -> dict[str, Scores]:
    """Scores on all the tiles, then on those of day and of night. `classify` may give logits."""
    answers, lighting = classify(test.images), test.rows["campaign"].to_numpy()
    parts = {"all": np.ones(len(test), bool)} | {name: lighting == name for name in sorted(set(lighting))}
    return {name: score(test.take(own), softmax(answers[own])) for name, own in parts.items()}


def class_table(scores: dict[str, dict[str, Scores]]) -> pd.DataFrame:
    return pd.DataFrame(
        {"model": model, "lighting": lighting, "data": each["data"], "class": name}
        | {"cells": own["support"], "f1": own["f1"], "iou": own["iou"]}
        for model, parts in scores.items()
        for lighting, each in parts.items()
        for name, own in each["classes"].items()
    )


def cloud_scores(truth: np.ndarray, answer: np.ndarray) -> dict[str, float]:
    """Cloud against all else, over the cells with a confident truth."""
    real, called = truth == CLOUD, (answer == CLOUD) & (truth != INVALID)
    hits, reals, calls = (int(each.sum()) for each in (real & called, real, called))
    return {
        "precision": hits / max(calls, 1),
        "recall": hits / max(reals, 1),
        "f1": 2 * hits / max(reals + calls, 1),
    }
