"""An SVM and k-nearest neighbours, for a preprocessor that gives statistics in place of a picture."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from cloudhabit.errors import InputError
from cloudhabit.ml.data.datasets import Dataset
from cloudhabit.ml.metrics import Scores, score
from cloudhabit.models.preprocessing import Feed
from cloudhabit.models.runtime import ONNX_FILE, OPSET

SVM_PENALTY = 10


def _svm(statistics: int) -> BaseEstimator:
    return OneVsRestClassifier(SVC(C=SVM_PENALTY, gamma=0.5 / statistics))


def _neighbours(count: int, statistics: int) -> BaseEstimator:
    return KNeighborsClassifier(count)


CLASSIFIERS: dict[str, Callable[[int], BaseEstimator]] = {"svm": _svm} | {
    f"knn{count}": partial(_neighbours, count) for count in (1, 3, 5)
}


@dataclass(frozen=True)
class TrainedClassifier:
    """Its margins, or its shares of the votes, stand for logits. The run's temperature calibrates them."""

    pipeline: Pipeline
    feed: Feed
    history: list[dict[str, float]] = field(default_factory=list)
    parameters: int = 0

    def logits(self, images: Sequence[np.ndarray]) -> np.ndarray:
        answer = self.pipeline.decision_function if self._has_margins else self.pipeline.predict_proba
        return answer(self.feed.inputs(images))

    @property
    def _has_margins(self) -> bool:
        return hasattr(self.pipeline, "decision_function")

    def save(self, folder: Path) -> None:
        # A machine that only trains networks need not have these.
        from onnx.utils import Extractor
        from skl2onnx import convert_sklearn
        from skl2onnx.common.data_types import FloatTensorType

        with warnings.catch_warnings(action="ignore", category=FutureWarning):  # of its own calls
            model = convert_sklearn(
                self.pipeline,
                "classifier",
                [("images", FloatTensorType([None, self.pipeline.n_features_in_]))],
                options={id(self.pipeline[-1]): {"zipmap": False, "raw_scores": self._has_margins}},
                target_opset={"": OPSET, "ai.onnx.ml": 3},
            )
        scores_alone = Extractor(model).extract_model(["images"], ["probabilities"])
        (folder / ONNX_FILE).write_bytes(scores_alone.SerializeToString())


def fit_classifier(name: str, train: Dataset, feed: Feed) -> TrainedClassifier:
    statistics = feed.inputs(train.images)
    return TrainedClassifier(_pipeline(name, statistics).fit(statistics, train.targets), feed)


def score_by_family(name: str, dataset: Dataset, feed: Feed) -> Scores:
    """Each family, such as a day, is classified by a model of all the others."""
    statistics, families = feed.inputs(dataset.images), dataset.rows["family"]
    answers = cross_val_predict(
        _pipeline(name, statistics), statistics, dataset.targets, groups=families, cv=LeaveOneGroupOut()
    )
    return score(dataset, np.eye(len(dataset.classes))[answers])


def _pipeline(name: str, statistics: np.ndarray) -> Pipeline:
    if statistics.ndim != 2:
        raise InputError(f"{name} takes statistics, and this preprocessing gives pictures; choose a network")
    return make_pipeline(StandardScaler(), CLASSIFIERS[name](statistics.shape[1]))
