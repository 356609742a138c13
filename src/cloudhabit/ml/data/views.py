"""New pictures made from real ones. One may show another class than its source, so a teacher labels them."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

MAX_SIDE = 260


def random_views(images: Sequence[np.ndarray], count: int) -> list[np.ndarray]:
    if not images or not count:
        return []
    rng = np.random.default_rng(0)
    # A tiny picture has few views to give.
    detail = np.array([min(*image.shape[:2], 120) ** 2.5 for image in images])
    places = rng.choice(len(images), count, p=detail / detail.sum())
    return [_view(rng, images[place]) for place in places.tolist()]


def _view(rng: Generator, image: np.ndarray) -> np.ndarray:
    view, change = _cut(rng, image), rng.random()
    if change < 0.15:
        view = cv2.GaussianBlur(view, (0, 0), max(view.shape) * rng.uniform(0.004, 0.025))
    elif change < 0.5:
        view = _bent(rng, view)
    return np.ascontiguousarray(np.rot90(view[:: rng.choice([1, -1])], int(rng.integers(4))))


def _cut(rng: Generator, image: np.ndarray) -> np.ndarray:
    """The whole or a part, turned and stretched."""
    size = np.array(image.shape[1::-1])
    cut = np.maximum(
        size * (rng.uniform(0.5, 0.9, 2) if rng.random() < 0.35 else rng.uniform(0.95, 1.2, 2)), 6
    )
    centre = size / 2 + (rng.random(2) - 0.5) * np.maximum(size - cut, 0)
    turn = cv2.getRotationMatrix2D(centre.tolist(), rng.uniform(-45, 45) * (rng.random() < 0.5), 1)
    turn[:, 2] += cut / 2 - centre
    zoom = np.exp(rng.normal(0, 0.16, 2)) * min(1, MAX_SIDE / cut.max())
    if zoom.max() < 0.7:
        image = cv2.GaussianBlur(image, (0, 0), 0.35 / zoom.max())
    sides = np.maximum(cut * zoom, 6).astype(int).tolist()
    return cv2.warpAffine(image, turn * zoom[:, None], sides, borderMode=cv2.BORDER_REPLICATE)


def _bent(rng: Generator, image: np.ndarray) -> np.ndarray:
    shifts = rng.normal(0, 0.03 * max(image.shape), (2, 4, 4)).astype(np.float32)
    y, x = (
        axis + cv2.resize(shift, image.shape[1::-1], interpolation=cv2.INTER_CUBIC)
        for axis, shift in zip(np.indices(image.shape[:2], np.float32), shifts, strict=True)
    )
    return cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
