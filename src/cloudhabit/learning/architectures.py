"""The networks. To add one, write its builder and give it a line in `NETWORKS`."""

import math
from collections.abc import Callable
from itertools import pairwise

import torch
from torch import nn
from torchvision import models

from cloudhabit.errors import InputError, nearest
from cloudhabit.learning.recipe import Recipe

MAX_HEAD_SPREAD = 0.03


def _convolution(inputs: int, outputs: int, stride: int = 1, kernel: int = 3) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs))


class _Step(nn.Module):
    """Halve the resolution, then refine with one residual convolution."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.shrink, self.refine = _convolution(inputs, outputs, stride=2), _convolution(outputs, outputs)

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        maps = self.shrink(maps).relu()
        return (maps + self.refine(maps)).relu()


def fast_net(num_classes: int) -> nn.Module:
    """The student. Dense convolutions over multiples of 16 channels are what CPUs run best."""
    widths = (16, 32, 64, 96, 160)
    return nn.Sequential(
        _convolution(1, widths[0], stride=2, kernel=5),
        nn.ReLU(),
        *(_Step(inputs, outputs) for inputs, outputs in pairwise(widths)),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(widths[-1], num_classes),
    )


NETWORKS: dict[str, Callable[..., nn.Module]] = {
    "alexnet": models.alexnet,
    "vgg16": models.vgg16_bn,
    "vgg19": models.vgg19_bn,
    "resnet18": models.resnet18,
    "resnet34": models.resnet34,
    "resnet152": models.resnet152,
    "densenet169": models.densenet169,
    "densenet201": models.densenet201,
    "efficientnet_b0": models.efficientnet_b0,
    "fast": fast_net,
}


class Classifier(nn.Module):
    """A network that takes grey levels as they are.

    Backgrounds differ from probe to probe, so each picture is scaled by its own mean and spread.
    """

    def __init__(self, body: nn.Module) -> None:
        super().__init__()
        self.body = body
        self.channels = next(layer.in_channels for layer in body.modules() if isinstance(layer, nn.Conv2d))

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        levels = images.float()
        centred = levels - levels.mean((2, 3), keepdim=True)
        scaled = centred * ((centred * centred).mean((2, 3), keepdim=True) + 16).rsqrt()
        return self.body(scaled if self.channels == 1 else torch.cat([scaled] * self.channels, dim=1))


def build(recipe: Recipe, outputs: int, download: bool = True) -> Classifier:
    """A network ready to train. Without `download`, pretrained weights are left for the caller to load."""
    if recipe.pretrained:
        return Classifier(_pretrained(recipe, outputs, download))
    if recipe.network not in NETWORKS:
        raise InputError(f"There is no network '{recipe.network}'. {nearest(recipe.network, NETWORKS)}")
    with torch.device("meta"):  # lays out the full-size network without allocating it
        body = NETWORKS[recipe.network](num_classes=outputs)
        if recipe.pooled_head and isinstance(body, models.AlexNet | models.VGG):
            channels = [layer.out_channels for layer in body.features if isinstance(layer, nn.Conv2d)][-1]
            body.avgpool, body.classifier = nn.AdaptiveAvgPool2d(1), nn.Linear(channels, outputs)
    _materialise(body, recipe.width)
    return Classifier(body)


def _pretrained(recipe: Recipe, outputs: int, download: bool) -> nn.Module:
    import timm  # slow to import, and needed only here

    if recipe.width != 1:
        raise InputError(f"The pretrained {recipe.pretrained} cannot be narrowed; set its width to 1")
    try:
        body = timm.create_model(str(recipe.pretrained).removeprefix("timm/"), download, num_classes=outputs)
    except (RuntimeError, OSError) as error:
        raise InputError(f"Cannot load the pretrained weights {recipe.pretrained}: {error}") from None
    # EfficientNet's new head starts with weights so large that its first errors wreck the features.
    head = body.get_classifier().weight.data
    head *= min(1, MAX_HEAD_SPREAD / float(head.std()))
    return body


def _materialise(body: nn.Module, width: float) -> None:
    """Swap each layer for a freshly initialised one with `width` times the channels."""

    def scaled(channels: int) -> int:
        return math.ceil(channels * width)

    layers = [(name, layer) for name, layer in body.named_modules() if list(layer.parameters(recurse=False))]
    first, last = layers[0][1], layers[-1][1]
    for name, old in layers:
        new: nn.Module
        if isinstance(old, nn.Conv2d):
            inputs = 1 if old is first else scaled(old.in_channels)
            window = (old.kernel_size, old.stride, old.padding, old.dilation)
            groups = inputs if old.groups > 1 else 1
            new = nn.Conv2d(inputs, scaled(old.out_channels), *window, groups, old.bias is not None)  # type: ignore[arg-type]
            nn.init.kaiming_normal_(new.weight)
        elif isinstance(old, nn.Linear):
            new = nn.Linear(
                scaled(old.in_features), old.out_features if old is last else scaled(old.out_features)
            )
        elif isinstance(old, nn.BatchNorm2d):
            new = nn.BatchNorm2d(scaled(old.num_features))
            if name.endswith("bn3"):  # ResNet-152 diverges unless its residual branches start silent
                nn.init.zeros_(new.weight)
        else:
            raise TypeError(f"no rule to initialise {name}, a {type(old).__name__}")
        body.set_submodule(name, new)
