"""Time the training loop against a plain one: fp32, channels first, and pictures resized as they are drawn.

Usage: python benchmarks/training.py
"""

import time

import numpy as np
import torch
from torch.nn import functional

from cloudhabit.ml.data.datasets import Dataset
from cloudhabit.ml.networks.architectures import build
from cloudhabit.ml.recipe import Recipe
from cloudhabit.ml.training.loop import best_device
from cloudhabit.ml.training.runs import fit
from cloudhabit.particles.instrument import HABIT
from cloudhabit.particles.probes.cpi.habits import HABITS
from cloudhabit.particles.probes.cpi.simulation.sets import simulate_set

SAMPLES = 2048


def main() -> None:
    dataset = simulate_set(HABITS, 30, 2, seed=0)
    for network, width, size in (("vgg16", 0.25, 64), ("fast", 1, 96)):
        recipe = Recipe(
            network=network,
            preprocessing="stretch_and_orient",
            width=width,
            image_size=size,
            pooled_head=True,
            epochs=1,
            samples_per_epoch=SAMPLES,
        )
        fit(dataset, recipe.model_copy(update={"samples_per_epoch": 64}), HABIT)  # loads torch's kernels
        plain, started = plain_seconds(dataset.split("train"), recipe), time.perf_counter()
        fit(dataset, recipe, HABIT)
        tuned = time.perf_counter() - started
        print(f"{network}, {size} px: {SAMPLES / tuned:,.0f} pictures/s, {plain / tuned:.1f} times plain")


def plain_seconds(dataset: Dataset, recipe: Recipe) -> float:
    started, device = time.perf_counter(), best_device()
    network, targets = build(recipe, HABIT, len(dataset.classes)).to(device), dataset.targets
    optimizer = torch.optim.SGD(network.parameters(), recipe.learning_rate, recipe.momentum, nesterov=True)
    for batch in np.random.default_rng(0).integers(
        len(dataset), size=(SAMPLES // recipe.batch_size, recipe.batch_size)
    ):
        images = torch.from_numpy(network.feed.inputs([dataset.images[at] for at in batch])).to(device)
        loss = functional.cross_entropy(network(images), torch.from_numpy(targets[batch]).to(device))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        loss.item()
    return time.perf_counter() - started


if __name__ == "__main__":
    main()
