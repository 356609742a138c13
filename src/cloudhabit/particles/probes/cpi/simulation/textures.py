"""Random fields. The noises have unit variance."""

import cv2
import numpy as np
from numpy.random import Generator


def mottle(rng: Generator, shape: tuple[int, ...], grain: float, grain_x: float | None = None) -> np.ndarray:
    """Smooth noise whose blobs are `grain` pixels tall and `grain_x` wide."""
    height, width = shape
    coarse = rng.standard_normal((int(height / grain) + 2, int(width / (grain_x or grain)) + 2), np.float32)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def fractal(rng: Generator, shape: tuple[int, ...], slope: float, stretch: float = 1) -> np.ndarray:
    """Noise at every scale. The greater the slope, the smoother it is."""
    grains = 2.0 ** np.arange(np.log2(max(shape)))
    field = np.sum([mottle(rng, shape, grain, grain * stretch) * grain**slope for grain in grains], axis=0)
    return ((field - field.mean()) / field.std()).astype(np.float32)


def ramp(rng: Generator, shape: tuple[int, ...]) -> np.ndarray:
    """A smooth rise from 0 to 1 across the picture, in any direction."""
    y, x = np.ogrid[: shape[0], : shape[1]]
    heading = rng.uniform(0, 2 * np.pi)
    along = (np.cos(heading) * x + np.sin(heading) * y).astype(np.float32)
    along += 0.05 * max(shape) * mottle(rng, shape, max(shape))
    return cv2.normalize(along, None, 0, 1, cv2.NORM_MINMAX).clip(0, 1)
