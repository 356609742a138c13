"""A cheap teacher: the frozen features of pretrained networks, and kernel ridge regression on them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch

from cloudhabit.ml.data.datasets import Dataset
from cloudhabit.ml.metrics import fit_temperature
from cloudhabit.ml.networks.architectures import Classifier, build
from cloudhabit.ml.recipe import Recipe
from cloudhabit.ml.tasks import Task
from cloudhabit.ml.training.loop import best_device, mixed_precision

RIDGE = 0.3
MAX_REAL, MAX_SIMULATED = 8000, 3600  # pictures in the fit, whose cost grows with their cube
SHARPNESS = 10  # brings scores from 0 to 1 near the scale of logits
BLOCKS = [-4, -1]  # texture is plainer before the last block
STAGES = 3  # the last so many of a convolutional network


def backbone(recipe: Recipe, task: Task) -> Classifier:
    return build(recipe, task, 0).to(best_device()).eval()


@torch.no_grad()
def embed(network: Classifier, images: Sequence[np.ndarray]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The features of each picture as a whole, and of its grid of patches."""
    device = next(network.parameters()).device
    for start in range(0, len(images), 8):
        inputs = network.scaled(torch.from_numpy(network.feed.inputs(images[start : start + 8])).to(device))
        with mixed_precision(device):
            parts, grids = _features(network.body, inputs)
        wholes = torch.cat([part.float() for part in parts], 1)
        yield from zip(wholes.cpu().numpy(), grids.movedim(1, -1).half().cpu().numpy(), strict=True)


def _features(body: Any, inputs: torch.Tensor) -> tuple[list[torch.Tensor], torch.Tensor]:
    """`body` is a timm model: a transformer with a class token, or a convolutional network."""
    if not hasattr(body, "cls_token"):
        stages = body.forward_intermediates(
            inputs.contiguous(memory_format=torch.channels_last), STAGES, intermediates_only=True
        )
        return [maps.float().mean((2, 3)) for maps in stages], stages[-1]
    blocks = body.forward_intermediates(
        inputs, BLOCKS, return_prefix_tokens=True, norm=True, intermediates_only=True
    )
    return [part for grid, token in blocks for part in (token[:, 0], grid.mean((2, 3)))], blocks[-1][0]


class KernelRidge:
    """scikit-learn's own cannot answer for each family of its training pictures without that family."""

    def __init__(self, train: Dataset, features: np.ndarray, real_weight: float = 1) -> None:
        from sklearn.preprocessing import StandardScaler  # slow to import

        self.scaler = StandardScaler().fit(features)
        self.known = self.scaled(features)
        wanted = train.vote_shares - 1 / len(train.classes)
        inverse = np.linalg.inv(
            self._kernel(self.known) + np.diag(RIDGE / np.where(train.is_real, real_weight, 1))
        )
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
        parts = np.array_split(scaled, len(scaled) // MAX_SIMULATED + 1)
        return self.gain * np.vstack([self._kernel(part) @ self.weights for part in parts])

    def _kernel(self, scaled: np.ndarray) -> np.ndarray:
        from sklearn.metrics.pairwise import rbf_kernel

        return rbf_kernel(scaled, self.known, gamma=0.5 / scaled.shape[1])


@dataclass(frozen=True)
class FrozenTeacher:
    networks: list[Classifier]
    ridge: KernelRidge
    fitted: np.ndarray  # the places, in the training split, of the pictures that the ridge knows
    history: list[dict[str, float]] = field(default_factory=list)

    @property
    def parameters(self) -> int:
        return sum(each.numel() for network in self.networks for each in network.parameters())

    def features(self, images: Sequence[np.ndarray]) -> np.ndarray:
        return self.ridge.scaled(_wholes(self.networks, images))

    def logits(self, images: Sequence[np.ndarray]) -> np.ndarray:
        return self.ridge.logits(self.features(images))

    def answers(self, images: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """The logits and features of the training split, and of any pictures that follow it in `images`.

        A picture's own label has no part in its answer, which so softens wrong labels.
        """
        features = np.empty((len(images), self.ridge.known.shape[1]), np.float32)
        features[self.fitted] = self.ridge.known
        if len(others := np.setdiff1d(np.arange(len(images)), self.fitted)):
            features[others] = self.features([images[place] for place in others])
        logits = self.ridge.logits(features)
        logits[self.fitted] = self.ridge.unseen_logits
        return logits, features

    def save(self, folder: Path) -> None:
        """Its answers are all that a student needs, and the networks stay on the hub."""


def fit_frozen(train: Dataset, recipe: Recipe, task: Task) -> FrozenTeacher:
    networks, rng = [backbone(member, task) for member in recipe.members], np.random.default_rng(recipe.seed)
    kinds = ((train.is_real, MAX_REAL), (~train.is_real, MAX_SIMULATED))
    fitted = np.sort(np.concatenate([rng.permutation(np.flatnonzero(kind))[:most] for kind, most in kinds]))
    known = train.take(fitted)
    return FrozenTeacher(
        networks, KernelRidge(known, _wholes(networks, known.images), recipe.real_weight), fitted
    )


def _wholes(networks: Sequence[Classifier], images: Sequence[np.ndarray]) -> np.ndarray:
    return np.hstack([np.array([whole for whole, _ in embed(network, images)]) for network in networks])
