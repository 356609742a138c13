"""The networks for curtains, and their one augmentation."""

import torch
from torch import nn

from cloudhabit.ml.networks.unets import UNet, convolution_layer, scaled_widths


class _WholeColumn(nn.Module):
    """Tells every cell what lies above and below it, for a cloud dims all that is beneath."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.mix = convolution_layer(3 * width, width, (1, 1))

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


def curtain_unet(inputs: int, outputs: int, width: float) -> nn.Module:
    widths = scaled_widths(width, 32, 32, 64, 96)
    return UNet(inputs, outputs, widths, (3, 3), _WholeColumn(widths[-1]))


def profile_unet(inputs: int, outputs: int, width: float, recurrent: bool = False) -> nn.Module:
    widths = scaled_widths(width, 32, 32, 32, 32)
    middle = nn.Sequential(_WholeColumn(widths[-1]), *[_AlongTrack(widths[-1])] * recurrent)
    return UNet(inputs, outputs, widths, (3, 1), middle)


def recurrent_unet(inputs: int, outputs: int, width: float) -> nn.Module:
    return profile_unet(inputs, outputs, width, recurrent=True)


def feature_classifier(inputs: int, outputs: int, width: float) -> nn.Module:
    """A perceptron. All cells of a located feature hold the same statistics, and so get the same class."""
    (hidden,) = scaled_widths(width, 32)
    return nn.Sequential(
        convolution_layer(inputs, hidden, (1, 1)),
        convolution_layer(hidden, hidden, (1, 1)),
        nn.Conv2d(hidden, outputs, 1),
    )


def reverse_track(curtains: torch.Tensor, masks: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """The satellite could as well have flown the other way."""
    return (curtains.flip(-1), masks.flip(-1)) if torch.rand(()) < 0.5 else (curtains, masks)
