"""Training the network that sets a frame's thresholds, on the simulator's exact silhouettes.

Usage: python -m cloudhabit.particles.probes.cpi.outline_training FOLDER
"""

import hashlib
import logging
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from cloudhabit.core.parallel import ordered_map, usable_cores
from cloudhabit.ml.data.datasets import Dataset
from cloudhabit.ml.export.bundling import to_onnx
from cloudhabit.ml.networks.architectures import Classifier, mean_and_spread
from cloudhabit.ml.networks.unets import UNet
from cloudhabit.ml.recipe import Recipe
from cloudhabit.ml.training.augmentation import Batch
from cloudhabit.ml.training.loop import train, training_data_from
from cloudhabit.models.card import Card, Preprocessing, write_card
from cloudhabit.models.preprocessing import stretch_square
from cloudhabit.models.runtime import ONNX_FILE
from cloudhabit.particles.instrument import HABIT
from cloudhabit.particles.outline import PREPROCESSORS
from cloudhabit.particles.probes.cpi.simulation.silhouettes import filled, simulate_outlined

CLASSES = ("background", "ice")
SIDE = 64  # of the map of thresholds, which is learnt against pictures twice as fine
STEEPNESS = 3  # logits for each standard deviation between a pixel and its threshold
PICTURES, HELD_OUT = 20_000, 200
RECIPE = Recipe(
    network="thresholds",
    preprocessing="stretch",
    image_size=2 * SIDE,
    epochs=5,
    samples_per_epoch=80_000,
    batch_size=32,
    optimizer="muon",
    learning_rate=0.01,
    weight_decay=0.02,
    schedule="cosine",
    augment="turns",
)


class _WithMean(nn.Module):
    """Lets every part of a map know the whole, and so the background's level."""

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        return maps + maps.mean((2, 3), keepdim=True)


class _Thresholding(nn.Module):
    """A pixel is ice by as much as it lies under its threshold."""

    def __init__(self, inputs: int, outputs: int, width: float) -> None:
        super().__init__()
        self.thresholds = UNet(inputs, 1, (16, 16, 32, 48), (3, 3), _WithMean())

    def forward(self, pictures: torch.Tensor) -> torch.Tensor:
        coarse = self.thresholds(functional.avg_pool2d(pictures, 2)).float()
        return STEEPNESS * torch.cat([pictures, functional.interpolate(coarse, None, 2, "bilinear")], dim=1)


class _InGreyLevels(Classifier):
    def forward(self, images: torch.Tensor) -> torch.Tensor:
        mean, spread = mean_and_spread(images.float())
        return mean + spread * super().forward(images)


def train_outline_model(folder: Path, pictures: int = PICTURES, recipe: Recipe = RECIPE) -> None:
    images, masks = zip(*ordered_map(_example, range(HELD_OUT + pictures), usable_cores()), strict=True)
    rows = [
        {"id": str(k), "split": "validation" if k < HELD_OUT else "train", "labelled_by": "simulator"}
        for k in range(len(images))
    ]
    dataset = Dataset.of([row | {"origin": "simulated"} for row in rows], images, CLASSES, masks)
    task = replace(
        HABIT,
        preprocessors=PREPROCESSORS,
        networks={"thresholds": _Thresholding},
        augmentations={"turns": _turn},
    )
    trained = train(
        training_data_from(dataset.split("train"), recipe), dataset.split("validation"), recipe, task
    )
    body = trained.network.cpu().body.get_submodule("thresholds")
    onnx = to_onnx(_InGreyLevels(body, replace(trained.network.feed, size=SIDE)).eval(), dataset.images[:2])
    card = Card(
        name="outline",
        task="outline",
        classes=list(CLASSES),
        network=recipe.model_dump(exclude_defaults=True) | {"parameters": trained.parameters},
        preprocessing=Preprocessing(method=recipe.preprocessing, size=SIDE),
        data=dataset.describe(),
        onnx_sha256=hashlib.sha256(onnx).hexdigest(),
    )
    write_card(card, folder)
    (folder / ONNX_FILE).write_bytes(onnx)


def _example(number: int) -> tuple[np.ndarray, np.ndarray]:
    """A mask has one bit for each class. Where a cell is part ice, either is right."""
    levels, silhouette = simulate_outlined(np.random.default_rng([0, number]))
    cover = stretch_square(255 * filled(silhouette), 2 * SIDE)
    return stretch_square(levels, 2 * SIDE), ((cover < 150) + 2 * (cover > 105)).astype(np.int16)


def _turn(images: torch.Tensor, masks: torch.Tensor) -> Batch:
    turns, mirrored = divmod(int(torch.randint(8, ())), 2)
    images, masks = (each.flip(-1) if mirrored else each for each in (images, masks))
    return images.rot90(turns, (-2, -1)), masks.rot90(turns, (-2, -1))


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    train_outline_model(Path(sys.argv[1]))
