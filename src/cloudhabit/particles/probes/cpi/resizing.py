"""Telling from its grey levels that a single particle's picture was resized."""

import cv2
import numpy as np

STRETCHED_SIDES = (224, 227, 299, 1000)  # the inputs of common networks, and COCPIT's crops
MIN_SIDE = 16
# Both filters leave white noise as strong as it was.
FINE = np.array([[1, -4, 6, -4, 1]], np.float32) / np.float32(np.sqrt(70))
COARSE = np.array([[1, 0, -2, 0, 1]], np.float32) / np.float32(np.sqrt(6))
# In grey levels. Of 11,420 real frames the smoothest has 0.64, and rounding alone leaves 0.23.
MIN_FINE_NOISE = 0.55
MAX_COPIED_LINES = 0.05


def shows_resizing(levels: np.ndarray) -> bool:
    """Shrinking leaves no trace in the pixels, so False is no proof."""
    height, width = levels.shape
    if height == width and width in STRETCHED_SIDES:
        return True
    return min(height, width) >= MIN_SIDE and (_widened(levels) or _widened(levels.T))


def _widened(levels: np.ndarray) -> bool:
    """The camera's noise differs from each pixel to the next. Enlarging smooths that away, or copies it."""
    fine, coarse = (np.abs(cv2.filter2D(levels, cv2.CV_32F, each)[:, 2:-2]) for each in (FINE, COARSE))
    if np.mean(coarse > 0.1) < 0.5:  # a drawing, which never had noise
        return False
    copied = (levels[:, 1:] == levels[:, :-1]).all(axis=0)
    return bool(fine.mean() < MIN_FINE_NOISE or copied.mean() > MAX_COPIED_LINES)
