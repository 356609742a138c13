"""Networks that give every cell of a picture a class."""

import math
from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import nn
from torch.nn import functional

Pair = tuple[int, int]


def _layer(inputs: int, outputs: int, kernel: Pair, stride: Pair = (1, 1)) -> nn.Sequential:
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
        self.first = _layer(inputs, widths[0], kernel, self.stride)
        self.downs = nn.ModuleList(
            nn.Sequential(_layer(fine, coarse, kernel, self.stride), _layer(coarse, coarse, kernel))
            for fine, coarse in pairwise(widths)
        )
        self.middle = middle
        self.narrowings = nn.ModuleList(nn.Conv2d(coarse, fine, 1) for fine, coarse in pairwise(widths))
        self.ups = nn.ModuleList(_layer(fine, fine, kernel) for fine in widths[:-1])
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


class _WholeScene(nn.Module):
    """Tells every cell the picture's mean, by which it knows the camera and the light."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.mix = nn.Conv2d(width, width, 1)

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        return maps + self.mix(maps.mean((2, 3), keepdim=True))


class _ColourRatios(nn.Module):
    """Adds how red and how green each pixel is against its blue, whatever the exposure."""

    def forward(self, colours: torch.Tensor) -> torch.Tensor:
        logs = (colours + 2.3).clamp(min=0.05).log()  # black is about −2
        return torch.cat([colours, 3 * (logs[:, :2] - logs[:, 2:])], dim=1)


class _WholeColumn(nn.Module):
    """Tells every cell what lies above and below it, for a cloud dims all that is beneath."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.mix = _layer(3 * width, width, (1, 1))

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        above = maps.cumsum(2) / 8
        return maps + self.mix(torch.cat([maps, above, above[:, :, -1:] - above], dim=1))


class _AlongTrack(nn.Module):
    """A GRU that reads each level forwards and backwards along the track."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.memory = nn.GRU(width, width // 2, bidirectional=True)

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        count, width, levels, profiles = maps.shape
        with torch.autocast(maps.device.type, enabled=False):
            remembered, _ = self.memory(maps.float().permute(3, 0, 2, 1).reshape(profiles, -1, width))
        return maps + remembered.reshape(profiles, count, levels, width).permute(1, 3, 2, 0)


def _widths(width: float, *full: int) -> list[int]:
    return [8 * math.ceil(each * width / 8) for each in full]


def sky_unet(inputs: int, outputs: int, width: float) -> nn.Module:
    widths = _widths(width, 32, 32, 64, 64, 96)
    return nn.Sequential(_ColourRatios(), UNet(inputs + 2, outputs, widths, (3, 3), _WholeScene(widths[-1])))


def curtain_unet(inputs: int, outputs: int, width: float) -> nn.Module:
    widths = _widths(width, 32, 32, 64, 96)
    return UNet(inputs, outputs, widths, (3, 3), _WholeColumn(widths[-1]))


def profile_unet(inputs: int, outputs: int, width: float, recurrent: bool = False) -> nn.Module:
    widths = _widths(width, 32, 32, 32, 32)
    middle = nn.Sequential(_WholeColumn(widths[-1]), *[_AlongTrack(widths[-1])] * recurrent)
    return UNet(inputs, outputs, widths, (3, 1), middle)


def feature_classifier(inputs: int, outputs: int, width: float) -> nn.Module:
    """A perceptron. All cells of a located feature hold the same statistics, and so get the same class."""
    (hidden,) = _widths(width, 32)
    return nn.Sequential(
        _layer(inputs, hidden, (1, 1)), _layer(hidden, hidden, (1, 1)), nn.Conv2d(hidden, outputs, 1)
    )
