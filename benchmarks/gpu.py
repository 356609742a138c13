"""Time the paper's VGG-16 at 224 px on a GPU, as `--device cuda` runs it. Needs only the [gpu] extra.

Usage: python benchmarks/gpu.py
"""

import time

import numpy as np
import torch
from safetensors.torch import save

from cloudhabit.ml.export.accelerated import TorchModel
from cloudhabit.ml.networks.architectures import build, feed_for
from cloudhabit.ml.recipe import Recipe
from cloudhabit.models.card import Card, DataSummary, Preprocessing
from cloudhabit.particles.instrument import HABIT
from cloudhabit.particles.probes.cpi.habits import HABITS

BATCHES = 40


def main() -> None:
    if not torch.cuda.is_available():
        print("Skipped: there is no GPU.")
        return
    recipe = Recipe(network="vgg16", preprocessing="stretch_and_orient")
    card = Card(
        name="untrained",
        task=HABIT.name,
        classes=list(HABITS),
        network=recipe.model_dump(),
        preprocessing=Preprocessing(method=recipe.preprocessing, size=recipe.image_size),
        data=DataSummary(hash="", origin="simulated"),
    )
    weights = save(build(recipe, HABIT, len(HABITS)).state_dict())
    inputs = np.random.default_rng(0).integers(0, 256, (TorchModel.batch_size, 1, 224, 224), np.uint8)
    gpu, cpu = (
        rate(TorchModel(card, weights, feed_for(recipe, HABIT), HABIT, "cuda"), inputs, BATCHES),
        rate(TorchModel(card, weights, feed_for(recipe, HABIT), HABIT, "cpu"), inputs[:16], 1),
    )
    print(f"{torch.cuda.get_device_name()}: {gpu:,.0f} images/s, {gpu / cpu:,.0f} times this machine's CPU")


def rate(model: TorchModel, inputs: np.ndarray, batches: int) -> float:
    """The copies to the device and back are included."""
    model.run(inputs)
    started = time.perf_counter()
    for _ in range(batches):
        model.run(inputs)
    return batches * len(inputs) / (time.perf_counter() - started)


if __name__ == "__main__":
    main()
