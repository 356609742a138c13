"""The U-Net, from which a task builds networks that give every cell of a picture a class."""

import math
from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import nn
from torch.nn import functional

Pair = tuple[int, int]


def convolution_layer(inputs: int, outputs: int, kernel: Pair, stride: Pair = (1, 1)) -> nn.Sequential:
    padding = (kernel[0] // 2, kernel[1] // 2)
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class UNet(nn.Module):
    """Ronneberger et al. (2015), made cheap for a CPU: skips are added, not joined, and the finest step
    works at half the resolution and answers for each of its cells' parts.

    With a `kernel` one cell wide, each column of the picture is worked on alone. Otherwise the
    number of columns must bear halving at every step.
    """

    def __init__(
        self, inputs: int, outputs: int, widths: Sequence[int], kernel: Pair, middle: nn.Module
    ) -> None:
        super().__init__()
        self.stride = (2, min(kernel[1], 2))
        self.first = convolution_layer(inputs, widths[0], kernel, self.stride)
        self.downs = nn.ModuleList(
            nn.Sequential(
                convolution_layer(fine, coarse, kernel, self.stride),
                convolution_layer(coarse, coarse, kernel),
            )
            for fine, coarse in pairwise(widths)
        )
        self.middle = middle
        self.narrowings = nn.ModuleList(nn.Conv2d(coarse, fine, 1) for fine, coarse in pairwise(widths))
        self.ups = nn.ModuleList(convolution_layer(fine, fine, kernel) for fine in widths[:-1])
        self.last = nn.Conv2d(widths[0], outputs * math.prod(self.stride), 1)

    def forward(self, pictures: torch.Tensor) -> torch.Tensor:
        rows = int(pictures.shape[2])
        whole = functional.pad(pictures, (0, 0, 0, -rows % 2 ** (len(self.downs) + 1)))
        maps, skips = self.first(whole.contiguous(memory_format=torch.channels_last)), []
        for down in self.downs:
            skips.append(maps)
            maps = down(maps)
        maps = self.middle(maps)
        for skip, narrow, up in reversed(list(zip(skips, self.narrowings, self.ups, strict=True))):
            maps = up(skip + functional.interpolate(narrow(maps), scale_factor=self.stride))
        count, _, down, across = maps.shape
        cells = (
            self.last(maps).permute(0, 2, 3, 1).reshape(count, down, across, *self.stride, -1).transpose(2, 3)
        )
        return cells.reshape(count, 2 * down, self.stride[1] * across, -1)[:, :rows].permute(0, 3, 1, 2)


def scaled_widths(width: float, *full: int) -> list[int]:
    return [8 * math.ceil(each * width / 8) for each in full]
