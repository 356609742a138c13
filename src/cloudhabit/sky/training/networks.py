"""The cover's U-Net."""

import torch
from torch import nn

from cloudhabit.ml.networks.unets import UNet, scaled_widths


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


def sky_unet(inputs: int, outputs: int, width: float) -> nn.Module:
    widths = scaled_widths(width, 32, 32, 64, 64, 96)
    return nn.Sequential(_ColourRatios(), UNet(inputs + 2, outputs, widths, (3, 3), _WholeScene(widths[-1])))
