"""A cheap teacher: a vision transformer's frozen features, and kernel ridge regression on them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import StandardScaler

from cloudhabit.ml.data.datasets import Dataset
from cloudhabit.ml.metrics import fit_temperature
from cloudhabit.ml.networks.architectures import Classifier, build
from cloudhabit.ml.recipe import Recipe
from cloudhabit.ml.tasks import Task
from cloudhabit.ml.training.loop import best_device, mixed_precision

RIDGE = 0.3
SHARPNESS = 10  # brings scores from 0 to 1 near the scale of logits
BLOCKS = [-4, -1]  # texture is plainer before the last block


def backbone(recipe: Recipe, task: Task) -> Classifier:
    return build(recipe, task, 0).to(best_device()).eval()


@torch.no_grad()
def embed(network: Classifier, images: Sequence[np.ndarray]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The features of each picture as a whole, and of its grid of patches."""
    device = next(network.parameters()).device
    for start in range(0, len(images), 8):
        inputs = network.scaled(torch.from_numpy(network.feed.inputs(images[start : start + 8])).to(device))
        with mixed_precision(device):
            blocks = network.body.forward_intermediates(  # type: ignore[operator]
                inputs, BLOCKS, return_prefix_tokens=True, norm=True, intermediates_only=True
            )
        wholes = torch.cat([part for grid, token in blocks for part in (token[:, 0], grid.mean((2, 3)))], 1)
        yield from zip(
            wholes.float().cpu().numpy(), blocks[-1][0].movedim(1, -1).half().cpu().numpy(), strict=True
        )


class KernelRidge:
    """scikit-learn's own cannot answer for each family of its training pictures without that family."""

    def __init__(self, train: Dataset, features: np.ndarray) -> None:
        self.scaler = StandardScaler().fit(features)
        self.known = self.scaled(features)
        wanted = np.eye(len(train.classes))[train.targets] - 1 / len(train.classes)
        inverse = np.linalg.inv(self._kernel(self.known) + RIDGE * np.eye(len(train)))
        self.weights, unseen = inverse @ wanted, np.empty_like(wanted)
        for family in train.rows.groupby("family").indices.values():  # in closed form
            unseen[family] = wanted[family] - np.linalg.solve(
                inverse[np.ix_(family, family)], self.weights[family]
            )
        self.gain = SHARPNESS / fit_temperature(train.targets, SHARPNESS * unseen)
        self.unseen_logits = self.gain * unseen

    def scaled(self, features: np.ndarray) -> np.ndarray:
        return self.scaler.transform(features).astype(float)

    def logits(self, scaled: np.ndarray) -> np.ndarray:
        return self.gain * self._kernel(scaled) @ self.weights

    def _kernel(self, scaled: np.ndarray) -> np.ndarray:
        return rbf_kernel(scaled, self.known, gamma=0.5 / scaled.shape[1])


@dataclass(frozen=True)
class FrozenTeacher:
    network: Classifier
    ridge: KernelRidge
    history: list[dict[str, float]] = field(default_factory=list)

    @property
    def parameters(self) -> int:
        return sum(each.numel() for each in self.network.parameters())

    def features(self, images: Sequence[np.ndarray]) -> np.ndarray:
        return self.ridge.scaled(_wholes(self.network, images))

    def logits(self, images: Sequence[np.ndarray]) -> np.ndarray:
        return self.ridge.logits(self.features(images))

    def save(self, folder: Path) -> None:
        """Its answers are all that a student needs, and the transformer stays on the hub."""


def fit_frozen(train: Dataset, recipe: Recipe, task: Task) -> FrozenTeacher:
    network = backbone(recipe, task)
    return FrozenTeacher(network, KernelRidge(train, _wholes(network, train.images)))


def _wholes(network: Classifier, images: Sequence[np.ndarray]) -> np.ndarray:
    return np.array([whole for whole, _ in embed(network, images)])
