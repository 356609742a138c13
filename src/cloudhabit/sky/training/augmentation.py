"""Random changes to photos that leave their genus, or their masks, true."""

import torch
from torch.nn import functional

from cloudhabit.ml.training.augmentation import Batch, uniform


def level_photos(images: torch.Tensor, wanted: torch.Tensor) -> Batch:
    """A genus needs its horizon level. Resampling dulls fine texture, so half are only mirrored."""
    if wanted.ndim == 3:
        return _reframe(images.float(), wanted, turn=False)
    whole, changed = images.float().chunk(2)
    whole[::2] = whole[::2].flip(-1)
    return torch.cat([whole, _reframe(changed, wanted, turn=False)[0]]), wanted


def turned_skies(images: torch.Tensor, wanted: torch.Tensor) -> Batch:
    return _reframe(images.float(), wanted, turn=True)


def _reframe(images: torch.Tensor, wanted: torch.Tensor, turn: bool) -> Batch:
    """Mirror, crop and tilt. With `turn`, some are turned any way. Masks move with their pictures."""
    angle = uniform(images, -0.1, 0.1)
    if turn:
        angle += uniform(images, -torch.pi, torch.pi) * (uniform(images, 0, 1) < 0.35)
    zoom_x, zoom_y = (uniform(images, -0.35, 0.1).clamp(max=0).exp() for _ in range(2))
    shift_x, shift_y = (uniform(images, -1, 1) * (1 - zoom) for zoom in (zoom_x, zoom_y))
    zoom_x = zoom_x * uniform(images, -1, 1).sign()
    cos, sin = angle.cos(), angle.sin()
    rows = [cos * zoom_x, -sin * zoom_x, shift_x, sin * zoom_y, cos * zoom_y, shift_y]
    grid = functional.affine_grid(torch.stack(rows, 1).view(-1, 2, 3), list(images.shape), False)
    if wanted.ndim == 3:
        moved = functional.grid_sample(wanted[:, None].float(), grid, "nearest", "reflection", False)
        wanted = moved[:, 0].to(wanted.dtype)
    return _recolour(functional.grid_sample(images, grid, "bilinear", "reflection", False)), wanted


def _recolour(images: torch.Tensor) -> torch.Tensor:
    """Another camera: its exposure, saturation and white balance."""
    exposure, saturation = (uniform(images, -reach, reach).exp().view(-1, 1, 1, 1) for reach in (0.2, 0.15))
    balance = 1 + 0.02 * torch.randn(len(images), 3, 1, 1, device=images.device)
    coloured = torch.lerp(images.mean(1, keepdim=True), images, saturation) * (exposure * balance)
    return coloured.clamp_(0, 255).contiguous(memory_format=torch.channels_last)
