"""Patterns that come back in frame after frame: dirt or fringes on the camera, and no particles."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np

MIN_SIDE, MAX_SIDE = 24, 200  # smaller frames all look alike, and larger ones are particles
MAX_SIZE_GAP = 0.22  # between two frames' sides, in the logarithm
RIVALS = 2
PATCH_SHARE, MAX_PATCH = 0.7, 48
MIN_CORRELATION = 0.87
MIN_LEAD = 0.3  # over the same patch upside down, which two drops of one size match as well


def find_repeats(frames: Sequence[np.ndarray]) -> np.ndarray:
    """Which of these frames have a near copy among them. Each is held against those nearest in size."""

    @cache
    def detail(place: int) -> np.ndarray:
        levels = frames[place].astype(np.float32)
        return cv2.GaussianBlur(levels, (5, 5), 0.8) - cv2.GaussianBlur(levels, (13, 13), 2.5)

    repeated = np.zeros(len(frames), bool)
    for one, other in _pairs(frames):
        if not (repeated[one] and repeated[other]) and _match(detail(one), detail(other)):
            repeated[[one, other]] = True
    return repeated


def _pairs(frames: Sequence[np.ndarray]) -> list[tuple[int, int]]:
    places = [
        at for at, each in enumerate(frames) if MIN_SIDE <= min(each.shape) <= max(each.shape) <= MAX_SIDE
    ]
    if len(places) < 2:
        return []
    sides = np.log([frames[at].shape for at in places])
    gaps = np.abs(sides[:, None] - sides).max(axis=2)
    np.fill_diagonal(gaps, np.inf)
    nearest = gaps.argsort(axis=1, kind="stable")[:, :RIVALS].tolist()
    close = {
        (min(k, j), max(k, j)) for k, row in enumerate(nearest) for j in row if gaps[k, j] < MAX_SIZE_GAP
    }
    return [(places[k], places[j]) for k, j in sorted(close)]


def _match(one: np.ndarray, other: np.ndarray) -> bool:
    """The probe cuts each copy a little differently, so the middle of one is sought all over the other."""
    height, width = (
        min(int(PATCH_SHARE * min(pair)), MAX_PATCH) for pair in zip(one.shape, other.shape, strict=True)
    )
    top, left = (one.shape[0] - height) // 2, (one.shape[1] - width) // 2
    patch = one[top : top + height, left : left + width]
    best = _correlation(other, patch)
    return best > MIN_CORRELATION and best - _correlation(other, cv2.flip(patch, -1)) > MIN_LEAD


def _correlation(picture: np.ndarray, patch: np.ndarray) -> float:
    return float(cv2.matchTemplate(picture, patch, cv2.TM_CCOEFF_NORMED).max())
