"""Random changes to a batch that leave its labels true. Only training pictures pass through here."""

import torch
from torch.nn import functional


def augment(images: torch.Tensor, kind: str) -> torch.Tensor:
    if kind == "none":
        return images
    images = _flip(images)
    return images if kind == "flips" else _relight(_warp(images.float()))


def _uniform(like: torch.Tensor, low: float, high: float) -> torch.Tensor:
    """One draw for each picture."""
    return torch.rand(len(like), device=like.device) * (high - low) + low


def _flip(images: torch.Tensor) -> torch.Tensor:
    """Deal the eight flips and quarter turns out over a batch, which is in random order."""
    flipped = images.clone()
    for variant, start in enumerate(torch.randperm(8).tolist()):
        turned = images[start::8].rot90(variant % 4, (2, 3))
        flipped[start::8] = turned.flip(3) if variant >= 4 else turned
    return flipped


def _warp(images: torch.Tensor) -> torch.Tensor:
    """Turn, zoom and shift. The stretch is slight, for drops must stay round."""
    angle = _uniform(images, -0.8, 0.8) * _uniform(images, -0.6, 1).clamp(min=0)
    zoom = _uniform(images, -0.17, 0.1).exp()
    stretch = _uniform(images, -0.03, 0.03).exp()
    cos, sin = angle.cos() * zoom, angle.sin() * zoom
    shift_x, shift_y = (_uniform(images, -0.05, 0.05) for _ in range(2))
    rows = [cos * stretch, -sin / stretch, shift_x, sin * stretch, cos / stretch, shift_y]
    grid = functional.affine_grid(
        torch.stack(rows, 1).view(-1, 2, 3), list(images.shape), align_corners=False
    )
    return functional.grid_sample(images, grid, padding_mode="border", align_corners=False)


def _relight(images: torch.Tensor) -> torch.Tensor:
    """Bend the grey scale, tilt the illumination and add noise."""
    gamma, tilt, noise = (
        _uniform(images, *bounds).view(-1, 1, 1, 1) for bounds in ((-0.35, 0.35), (-0.12, 0.12), (-5, 5))
    )
    across = torch.linspace(-1, 1, images.shape[3], device=images.device)
    lit = ((images + 1).div_(256).log_() * gamma.exp()).exp_() * (255 * (1 + tilt * across))
    return lit + noise.clamp(min=0) * torch.randn_like(images[:1])
