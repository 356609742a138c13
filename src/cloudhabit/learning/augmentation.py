"""Random changes to a batch that leave its labels true. Only training pictures pass through here."""

import torch
from torch.nn import functional

from cloudhabit.errors import InputError


def augment(images: torch.Tensor, wanted: torch.Tensor, kind: str) -> tuple[torch.Tensor, torch.Tensor]:
    """If `wanted` is a mask for each picture, it moves with the picture."""
    if kind == "none":
        return images, wanted
    if kind == "track":  # the satellite could as well have flown the other way
        return (images.flip(-1), wanted.flip(-1)) if torch.rand(()) < 0.5 else (images, wanted)
    # Resampling dulls fine texture, so half of the batch is only mirrored.
    if kind == "photos" and wanted.ndim == 2:
        whole, changed = images.float().chunk(2)
        whole[::2] = whole[::2].flip(-1)
        return torch.cat([whole, _reframe(changed, wanted, kind)[0]]), wanted
    if kind == "skies":
        return _reframe(images.float(), wanted, kind)
    if wanted.ndim == 3:
        raise InputError(f"The augmentation '{kind}' cannot move masks; choose skies, track or none")
    images = _flip(images)
    return images if kind == "flips" else _relight(_warp(images.float())), wanted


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


def _reframe(images: torch.Tensor, wanted: torch.Tensor, kind: str) -> tuple[torch.Tensor, torch.Tensor]:
    """Mirror, crop and tilt. A genus needs its horizon level; of `skies`, some are turned any way."""
    angle = _uniform(images, -0.1, 0.1)
    if kind == "skies":
        angle += _uniform(images, -torch.pi, torch.pi) * (_uniform(images, 0, 1) < 0.35)
    zoom_x, zoom_y = (_uniform(images, -0.35, 0.1).clamp(max=0).exp() for _ in range(2))
    shift_x, shift_y = (_uniform(images, -1, 1) * (1 - zoom) for zoom in (zoom_x, zoom_y))
    zoom_x = zoom_x * _uniform(images, -1, 1).sign()
    cos, sin = angle.cos(), angle.sin()
    rows = [cos * zoom_x, -sin * zoom_x, shift_x, sin * zoom_y, cos * zoom_y, shift_y]
    grid = functional.affine_grid(torch.stack(rows, 1).view(-1, 2, 3), list(images.shape), False)
    if wanted.ndim == 3:
        moved = functional.grid_sample(wanted[:, None].float(), grid, "nearest", "reflection", False)
        wanted = moved[:, 0].to(wanted.dtype)
    return _recolour(functional.grid_sample(images, grid, "bilinear", "reflection", False)), wanted


def _recolour(images: torch.Tensor) -> torch.Tensor:
    """Another camera: its exposure, saturation and white balance."""
    exposure, saturation = (_uniform(images, -reach, reach).exp().view(-1, 1, 1, 1) for reach in (0.2, 0.15))
    balance = 1 + 0.02 * torch.randn(len(images), 3, 1, 1, device=images.device)
    coloured = torch.lerp(images.mean(1, keepdim=True), images, saturation) * (exposure * balance)
    return coloured.clamp_(0, 255).contiguous(memory_format=torch.channels_last)
