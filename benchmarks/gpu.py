"""Time the paper's VGG-16 at 224 px on a GPU, as `--device cuda` runs it. Needs only the [gpu] extra.

Usage: python benchmarks/gpu.py
"""

import time

import numpy as np
import torch
from safetensors.torch import save

from cloudhabit.learning.accelerated import TorchModel
from cloudhabit.learning.architectures import build
from cloudhabit.learning.recipe import Recipe
from cloudhabit.models.card import Card, Preprocessing, TrainingData
from cloudhabit.particles.habits import HABITS, TASK

BATCHES = 40


def main() -> None:
    if not torch.cuda.is_available():
        print("Skipped: there is no GPU.")
        return
    recipe = Recipe(network="vgg16")
    card = Card(
        name="untrained",
        task=TASK,
        classes=list(HABITS),
        network=recipe.model_dump(),
        preprocessing=Preprocessing(method=recipe.preprocessing, size=recipe.image_size),
        data=TrainingData(hash="", origin="simulated"),
    )
    weights = save(build(recipe, len(HABITS)).state_dict())
    inputs = np.random.default_rng(0).integers(0, 256, (TorchModel.batch_size, 1, 224, 224), np.uint8)
    gpu, cpu = (
        rate(TorchModel(card, weights, "cuda"), inputs, BATCHES),
        rate(TorchModel(card, weights, "cpu"), inputs[:16], 1),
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
