"""Intervals for shares, in scores and in plots alike."""

import numpy as np
from numpy.typing import ArrayLike

Z_95 = 1.959964


def wilson_interval(hits: ArrayLike, total: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The 95 % interval of hits / total, taking the draws as independent."""
    k, n = np.asarray(hits, float), np.asarray(total, float)
    centre = (k + Z_95**2 / 2) / (n + Z_95**2)
    half = Z_95 * np.sqrt(k * (n - k) / np.maximum(n, 1) + Z_95**2 / 4) / (n + Z_95**2)
    return np.clip(centre - half, 0, 1), np.clip(centre + half, 0, 1)
