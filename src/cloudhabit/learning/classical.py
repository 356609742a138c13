"""An SVM and k-nearest neighbours on a picture's statistics, as bundles like any other."""

import hashlib
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from sklearn.model_selection import LeaveOneGroupOut
from sklearn.svm import SVC
from torch import nn

from cloudhabit.learning.bundling import to_onnx
from cloudhabit.learning.datasets import Dataset
from cloudhabit.learning.metrics import Scores, fit_temperature, score
from cloudhabit.models.card import Calibration, Card, Preprocessing, write_card
from cloudhabit.models.preprocessing import preprocess
from cloudhabit.models.runtime import ONNX_FILE, Model, softmax

SVM_PENALTY = 10


class _ByDistance(nn.Module):
    """Remembers the training statistics, scaled so that two pictures lie about 1 apart."""

    def __init__(self, statistics: np.ndarray) -> None:
        super().__init__()
        known = torch.from_numpy(statistics)
        self.mean = nn.Buffer(known.mean(0))
        self.spread = nn.Buffer((known.std(0) + 1e-6) * (2 * known.shape[1]) ** 0.5)
        self.known = nn.Buffer((known - self.mean) / self.spread)

    def squared_distances(self, statistics: torch.Tensor) -> torch.Tensor:
        return (((statistics - self.mean) / self.spread)[:, None] - self.known).square().sum(2)


class _Svm(_ByDistance):
    """One machine with a Gaussian kernel for each class against the rest."""

    def __init__(self, statistics: np.ndarray, targets: np.ndarray, classes: int) -> None:
        super().__init__(statistics)
        self.weights = nn.Buffer(torch.zeros(len(targets), classes))
        self.bias = nn.Buffer(torch.full((classes,), -10.0))
        for k in np.unique(targets):
            machine = SVC(C=SVM_PENALTY, gamma=1).fit(self.known.numpy(), targets == k)
            self.weights[machine.support_, k] = torch.tensor(machine.dual_coef_[0]).float()
            self.bias[k] = float(machine.intercept_[0])

    def forward(self, statistics: torch.Tensor) -> torch.Tensor:
        return (-self.squared_distances(statistics)).exp() @ self.weights + self.bias


class _Neighbours(_ByDistance):
    def __init__(self, statistics: np.ndarray, targets: np.ndarray, classes: int, count: int) -> None:
        super().__init__(statistics)
        self.votes = nn.Buffer(torch.eye(classes)[targets])
        self.say = nn.Buffer(1 + 1e-2 * 0.5 ** torch.arange(count)[:, None])  # the nearer breaks a tie

    def forward(self, statistics: torch.Tensor) -> torch.Tensor:
        nearest = self.squared_distances(statistics).topk(len(self.say), largest=False).indices
        return ((self.votes[nearest] * self.say).sum(1) + 0.05).log()


CLASSIFIERS: dict[str, Callable[[np.ndarray, np.ndarray, int], nn.Module]] = {"svm": _Svm} | {
    f"knn{count}": partial(_Neighbours, count=count) for count in (1, 3, 5)
}


def score_by_family(classifier: str, dataset: Dataset, feed: Preprocessing) -> Scores:
    """Each family, such as a day, is classified by a model of all the others."""
    statistics, targets = preprocess(dataset.images, feed.method, feed.size), dataset.targets
    logits = np.empty((len(dataset), len(dataset.classes)))
    for learnt, held in LeaveOneGroupOut().split(targets, groups=dataset.rows["family"]):
        model = CLASSIFIERS[classifier](statistics[learnt], targets[learnt], len(dataset.classes))
        logits[held] = model(torch.from_numpy(statistics[held])).numpy()
    return score(dataset, softmax(logits))


def fit_classical(classifier: str, dataset: Dataset, feed: Preprocessing, name: str, task: str) -> Model:
    train, validation = dataset.split("train"), dataset.split("validation")
    statistics = preprocess(train.images, feed.method, feed.size)
    onnx = to_onnx(CLASSIFIERS[classifier](statistics, train.targets, len(train.classes)), statistics[:2], {})
    card = Card(
        name=name,
        task=task,
        classes=list(dataset.classes),
        network={"network": classifier},
        preprocessing=feed,
        data=dataset.describe(),
        onnx_sha256=hashlib.sha256(onnx).hexdigest(),
    )
    temperature = fit_temperature(validation.targets, Model(card, onnx).logits(validation.images))
    model = Model(card.model_copy(update={"calibration": Calibration(temperature=temperature)}), onnx)
    held = {split: dataset.split(split) for split in ("validation", "test")}
    scores = {split: score(each, model.probabilities(each.images)) for split, each in held.items()}
    return Model(model.card.model_copy(update={"scores": scores}), onnx)


def save_classical(model: Model, folder: Path) -> None:
    write_card(model.card, folder)
    (folder / ONNX_FILE).write_bytes(model.weights)
