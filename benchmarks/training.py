"""Time the training loop against a plain one: fp32, channels first, and pictures resized as they are drawn.

Usage: python benchmarks/training.py
"""

import time

import numpy as np
import torch
from torch.nn import functional

from cloudhabit.learning.architectures import build
from cloudhabit.learning.datasets import Dataset
from cloudhabit.learning.recipe import Recipe
from cloudhabit.learning.runs import fit
from cloudhabit.learning.training import best_device, inputs_for
from cloudhabit.particles.habits import HABITS
from cloudhabit.particles.simulation.sets import simulate_set

SAMPLES = 2048


def main() -> None:
    dataset = simulate_set(HABITS, 30, 2, seed=0)
    for network, width, size in (("vgg16", 0.25, 64), ("fast", 1, 96)):
        recipe = Recipe(
            network=network,
            width=width,
            image_size=size,
            pooled_head=True,
            epochs=1,
            samples_per_epoch=SAMPLES,
        )
        fit(dataset, recipe.model_copy(update={"samples_per_epoch": 64}))  # loads torch's kernels
        plain, tuned = plain_seconds(dataset.split("train"), recipe), fit(dataset, recipe).seconds
        print(f"{network}, {size} px: {SAMPLES / tuned:,.0f} pictures/s, {plain / tuned:.1f} times plain")


def plain_seconds(dataset: Dataset, recipe: Recipe) -> float:
    started, device = time.perf_counter(), best_device()
    network, targets = build(recipe, len(dataset.classes)).to(device), dataset.targets
    optimizer = torch.optim.SGD(network.parameters(), recipe.learning_rate, recipe.momentum, nesterov=True)
    for batch in np.random.default_rng(0).integers(
        len(dataset), size=(SAMPLES // recipe.batch_size, recipe.batch_size)
    ):
        images = inputs_for([dataset.images[at] for at in batch], recipe).to(device)
        loss = functional.cross_entropy(network(images), torch.from_numpy(targets[batch]).to(device))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        loss.item()
    return time.perf_counter() - started


if __name__ == "__main__":
    main()
