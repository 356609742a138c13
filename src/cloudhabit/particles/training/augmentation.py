"""Random changes to frames that leave their habit true."""

import torch
from torch.nn import functional

from cloudhabit.ml.training.augmentation import Batch, flips, uniform


def flip_warp_and_relight(images: torch.Tensor, wanted: torch.Tensor) -> Batch:
    return _relight(_warp(flips(images, wanted)[0].float())), wanted


def _warp(images: torch.Tensor) -> torch.Tensor:
    """Turn, zoom and shift. The stretch is slight, for drops must stay round."""
    angle = uniform(images, -0.8, 0.8) * torch.where(uniform(images, 0, 1) < 0.4, 1, 0.15)
    zoom = uniform(images, -0.14, 0.11).exp()
    stretch = uniform(images, -0.03, 0.03).exp()
    cos, sin = angle.cos() * zoom, angle.sin() * zoom
    shift_x, shift_y = (uniform(images, -0.05, 0.05) for _ in range(2))
    rows = [cos * stretch, -sin / stretch, shift_x, sin * stretch, cos / stretch, shift_y]
    grid = functional.affine_grid(
        torch.stack(rows, 1).view(-1, 2, 3), list(images.shape), align_corners=False
    )
    return functional.grid_sample(images, grid, padding_mode="border", align_corners=False)


def _relight(images: torch.Tensor) -> torch.Tensor:
    """Bend the grey scale, tilt the illumination and add noise."""
    gamma, tilt, noise = (
        uniform(images, *bounds).view(-1, 1, 1, 1) for bounds in ((-0.35, 0.35), (-0.12, 0.12), (-5, 5))
    )
    across = torch.linspace(-1, 1, images.shape[3], device=images.device)
    lit = ((images + 1).div_(256).log_() * gamma.exp()).exp_() * (255 * (1 + tilt * across))
    return lit + noise.clamp(min=0) * torch.randn_like(images[:1])
