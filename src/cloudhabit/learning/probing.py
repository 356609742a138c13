"""A cheap teacher: a large network's frozen features, and kernel ridge regression on them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from sklearn.decomposition import PCA
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import StandardScaler
from torch import nn

from cloudhabit.learning.architectures import Classifier, build
from cloudhabit.learning.datasets import Dataset
from cloudhabit.learning.metrics import fit_temperature
from cloudhabit.learning.recipe import Probe, Recipe
from cloudhabit.learning.training import Trained, best_device, inputs_for, lesson_from, mixed_precision, train
from cloudhabit.models.runtime import softmax

RIDGE = 0.3
SHARPNESS = 10  # brings scores from 0 to 1 near the scale of logits
BLOCKS = [-4, -1]  # texture, which tells clouds apart, is plainer before the last block


@torch.no_grad()
def embed(images: Sequence[np.ndarray], probe: Probe) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """A vision transformer's features of each picture as a whole, and of its grid of patches."""
    recipe = Recipe(network="probe", pretrained=probe.pretrained, preprocessing="stretch_photo")
    device = best_device()
    network = build(recipe, 0).to(device).eval()
    for start in range(0, len(images), 8):
        inputs = network.scaled(inputs_for(images[start : start + 8], recipe).to(device))
        with mixed_precision(device):
            blocks = network.body.forward_intermediates(  # type: ignore[operator]
                inputs, BLOCKS, return_prefix_tokens=True, norm=True, intermediates_only=True
            )
        wholes = torch.cat([part for grid, token in blocks for part in (token[:, 0], grid.mean((2, 3)))], 1)
        yield from zip(
            wholes.float().cpu().numpy(), blocks[-1][0].movedim(1, -1).half().cpu().numpy(), strict=True
        )


@dataclass(frozen=True)
class Taught:
    probabilities: np.ndarray  # for every picture; a training picture's own label has no part in its answer
    hints: np.ndarray


def teach(dataset: Dataset, features: np.ndarray, hints: int) -> Taught:
    learnt = (dataset.rows["split"] == "train").to_numpy()
    scaled = StandardScaler().fit(features[learnt]).transform(features).astype(float)
    kernel = rbf_kernel(scaled, scaled[learnt], gamma=0.5 / scaled.shape[1])
    wanted = np.eye(len(dataset.classes))[dataset.targets[learnt]] - 1 / len(dataset.classes)
    inverse = np.linalg.inv(kernel[learnt] + RIDGE * np.eye(learnt.sum()))
    weights = inverse @ wanted
    scores = kernel @ weights
    # Leaving each family out, in closed form.
    for family in dataset.split("train").rows.groupby("family").indices.values():
        unseen = wanted[family] - np.linalg.solve(inverse[np.ix_(family, family)], weights[family])
        scores[np.flatnonzero(learnt)[family]] = unseen
    logits = SHARPNESS * scores
    temperature = fit_temperature(dataset.targets[learnt], logits[learnt])
    components = PCA(hints, random_state=0).fit(scaled[learnt]).transform(scaled)
    components /= np.sqrt(components[learnt].std(axis=0))  # half whitened: the faint directions matter too
    return Taught(softmax(logits / temperature), components / components[learnt].std())


def learn_from(taught: Taught, dataset: Dataset, recipe: Recipe, probe: Probe) -> Trained:
    """The student learns the labels, the teacher's answers, which soften wrong labels, and its features."""
    learnt = (dataset.rows["split"] == "train").to_numpy()
    lesson = lesson_from(dataset.split("train"), recipe)
    shares = (1 - probe.teacher_share) * lesson.targets + probe.teacher_share * taught.probabilities[learnt]
    hints = taught.hints[learnt] * np.sqrt(probe.hint_weight)
    lesson = replace(lesson, targets=np.hstack([shares, hints]), hints=hints.shape[1])
    trained = train(lesson, dataset.for_scoring("validation"), recipe)
    _drop_hints(trained.network, len(dataset.classes))
    return trained


def _drop_hints(network: Classifier, classes: int) -> None:
    head = [layer for layer in network.modules() if isinstance(layer, nn.Linear)][-1]
    head.weight, head.bias = (nn.Parameter(each[:classes].clone()) for each in (head.weight, head.bias))
    head.out_features = classes
