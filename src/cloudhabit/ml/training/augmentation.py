"""Random changes to a batch that leave its labels true. Only training pictures pass through here."""

import torch

from cloudhabit.errors import InputError

Batch = tuple[torch.Tensor, torch.Tensor]  # pictures, and their wanted probabilities or masks


def uniform(like: torch.Tensor, low: float, high: float) -> torch.Tensor:
    """One draw for each picture."""
    return torch.rand(len(like), device=like.device) * (high - low) + low


def flips(images: torch.Tensor, wanted: torch.Tensor) -> Batch:
    """Deal the eight flips and quarter turns out over a batch, which is in random order."""
    if wanted.ndim == 3:
        raise InputError("Flips cannot move masks; set `augment` to none, or to one of the task's own")
    flipped = images.clone()
    for variant, start in enumerate(torch.randperm(8).tolist()):
        turned = images[start::8].rot90(variant % 4, (2, 3))
        flipped[start::8] = turned.flip(3) if variant >= 4 else turned
    return flipped, wanted


AUGMENTATIONS = {"none": lambda images, wanted: (images, wanted), "flips": flips}  # a task adds its own
