"""Saliency by occlusion, which needs nothing but a model's answers."""

import numpy as np

from cloudhabit.models.preprocessing import stretch_square
from cloudhabit.models.runtime import Model

CELLS = 8
SIDE = 96


def occlusion_map(model: Model, image: np.ndarray) -> tuple[int, np.ndarray]:
    """The likeliest class, and how far its log-odds fall when the background covers each part in turn."""
    square, step = stretch_square(image, SIDE), SIDE // CELLS
    background = np.median(np.r_[square[0], square[-1], square[:, 0], square[:, -1]])
    covered = np.repeat(square[None], CELLS**2, axis=0)
    for copy, (row, column) in zip(covered, np.ndindex(CELLS, CELLS), strict=True):
        top, left = (max(at * step - step // 2, 0) for at in (row, column))
        copy[top : top + 2 * step, left : left + 2 * step] = background
    logits = model.logits([image, square, *covered])[:, : len(model.card.classes)]
    best = int(logits[0].argmax())
    odds = logits[:, best] - np.logaddexp.reduce(np.delete(logits, best, axis=1), axis=1)
    return best, (odds[1] - odds[2:]).reshape(CELLS, CELLS)
