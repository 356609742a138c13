"""Statistics of the red-to-blue ratio and of intensity over a photo's sky.

Stored models depend on these numbers: give a changed set a new name in `instrument.py`.
"""

import cv2
import numpy as np

QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)
RATIO_STEPS = (0.55, 0.65, 0.75, 0.85, 0.95)
STATISTICS = 2 * (5 + len(QUANTILES)) + len(RATIO_STEPS)


def sky_statistics(photo: np.ndarray, size: int) -> np.ndarray:
    """`photo` is RGB with a fourth channel that is 255 on the sky. With no sky, all of it counts."""
    square = cv2.resize(photo, (size, size), interpolation=cv2.INTER_AREA).astype(np.float32)
    sky = square[..., 3] == 255
    sky = sky if sky.any() else ~sky
    ratio = np.minimum((square[..., 0] + 1) / (square[..., 2] + 1), 2)
    shares = [np.mean(ratio[sky] > step) for step in RATIO_STEPS]
    return np.array(
        [*_describe(ratio, sky), *_describe(square[..., :3].mean(axis=2) / 255, sky), *shares], "f4"
    )


def _describe(field: np.ndarray, sky: np.ndarray) -> list[float]:
    """Mean, spread, skewness, entropy and roughness, then the quantiles."""
    values = field[sky]
    mean, spread = values.mean(), values.std()
    shares = np.bincount((values * 32).astype(int)) / len(values)
    entropy = -np.sum(shares * np.log2(shares + 1e-12))
    roughness = np.median(np.abs(cv2.Laplacian(field, cv2.CV_32F))[sky])
    skewness = np.mean((values - mean) ** 3) / (spread + 1e-3) ** 3
    return [mean, spread, skewness, entropy, roughness, *np.quantile(values, QUANTILES)]
