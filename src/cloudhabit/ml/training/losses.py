"""What training minimises. Each loss comes with the batch's accuracy."""

import numpy as np
import torch
from torch.nn import functional

from cloudhabit.ml.recipe import Recipe

CELL_STEP = 3  # neighbouring cells tell much the same, and the loss would cost as much as the network

LossAndAccuracy = tuple[torch.Tensor, torch.Tensor]


def picture_loss(outputs: torch.Tensor, wanted: torch.Tensor, hints: int, recipe: Recipe) -> LossAndAccuracy:
    """Cross-entropy, and the squared error of the last `hints` outputs."""
    classes = wanted.shape[1] - hints
    logits, shares = outputs[:, :classes].float(), wanted[:, :classes]
    loss = functional.cross_entropy(logits, shares, label_smoothing=recipe.label_smoothing)
    if hints:
        loss = loss + functional.mse_loss(outputs[:, classes:].float(), wanted[:, classes:])
    if recipe.consistency:
        loss = loss + recipe.consistency * disagreement(logits[::2], logits[1::2])
    return loss, (logits.argmax(1) == shares.argmax(1)).float().mean()


def divided(wanted: torch.Tensor, outputs: torch.Tensor, parents: np.ndarray) -> torch.Tensor:
    """Where a subclass's target is NaN, the network's own answer divides the parent's share between them.

    The loss then asks only that their probabilities add up to that share.
    """
    count, device = len(parents), wanted.device
    shares, logits = wanted[:, :count], outputs[:, :count].detach().float()
    owner = torch.where(
        shares.isnan(), torch.as_tensor(parents, device=device), torch.arange(count, device=device)
    )
    kin = logits[:, None].where(owner[:, :, None] == owner[:, None], -torch.inf)
    return torch.cat([shares.gather(1, owner) * (logits - kin.logsumexp(2)).exp(), wanted[:, count:]], 1)


def disagreement(one: torch.Tensor, other: torch.Tensor) -> torch.Tensor:
    """The Kullback-Leibler divergence between two sets of logits, as the mean of both directions."""
    return ((one.softmax(1) - other.softmax(1)) * (one - other)).sum(1).mean() / 2


def cell_loss(outputs: torch.Tensor, masks: torch.Tensor, recipe: Recipe) -> LossAndAccuracy:
    """Cross-entropy of the classes that a mask allows, and a Dice loss in which every class counts alike."""
    first = int(torch.randint(CELL_STEP, ()))
    logits = outputs.movedim(1, -1).flatten(0, 2)[first::CELL_STEP].T.float().contiguous()
    bits = torch.arange(len(logits), device=masks.device, dtype=masks.dtype)[:, None]
    allowed = (masks.flatten()[first::CELL_STEP] >> bits & 1).float()
    choices, shares = allowed.sum(0), logits.softmax(0)
    known, certain = (choices > 0).float(), (choices == 1).float()
    right, count = (shares * allowed).sum(0), known.sum().clamp(min=1)
    loss = -((right + 1e-6).log() * known).sum() / count
    if recipe.dice_weight:
        support = allowed @ certain
        dice = (2 * (shares * allowed) @ certain + 1) / (shares @ certain + support + 1)
        loss = loss + recipe.dice_weight * ((1 - dice) * (support > 0)).mean()
    return loss, (right > 0.5).sum() / count
