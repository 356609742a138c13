"""Running a bundle's safetensors weights with torch, which is how a GPU is used."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar

import numpy as np
import torch
from safetensors.torch import load

from cloudhabit.ml.networks.architectures import Classifier, build
from cloudhabit.ml.recipe import Recipe
from cloudhabit.ml.tasks import Task
from cloudhabit.ml.training.loop import send
from cloudhabit.models.runtime import WEIGHTS_FILE, Model


@dataclass(frozen=True)
class TorchModel(Model):
    task: Task
    device: str = "cuda"
    batch_size: ClassVar[int] = 256
    max_workers: ClassVar[int | None] = 4  # each takes its own share of the GPU's memory

    @cached_property
    def _network(self) -> Classifier:
        recipe = Recipe.of(self.card)
        network = build(recipe, self.task, len(self.card.classes) + self.card.can_decline, download=False)
        network.split(self.card.classes, self.card.parents).load_state_dict(load(self.weights))
        for block in network.modules():
            if isinstance(block, torch.nn.Sequential):
                _fold_batch_norms(block.eval())
        return network.eval().to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def run(self, inputs: np.ndarray) -> np.ndarray:
        network, device = self._network, torch.device(self.device)
        # float16 is finer than bfloat16, and older GPUs have it too.
        with torch.inference_mode(), torch.autocast(device.type, torch.float16, device.type == "cuda"):
            return network(send(torch.from_numpy(inputs), device)).float().cpu().numpy()


def _fold_batch_norms(block: torch.nn.Sequential) -> None:
    """A norm that follows a convolution costs a pass over memory, and can be part of its weights."""
    for at in range(len(block) - 1):
        convolution, norm = block[at], block[at + 1]
        if type(convolution) is torch.nn.Conv2d and type(norm) is torch.nn.BatchNorm2d:
            block[at], block[at + 1] = (
                torch.nn.utils.fuse_conv_bn_eval(convolution, norm),
                torch.nn.Identity(),
            )


def load_torch_model(folder: Path, task: Task, device: str = "cuda") -> TorchModel:
    exact = task.load(folder, fp32=True)
    return TorchModel(exact.card, (folder / WEIGHTS_FILE).read_bytes(), exact.feed, task, device)
