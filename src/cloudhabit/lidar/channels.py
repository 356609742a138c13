"""A lidar curtain as the networks see it: bytes of shape (levels, profiles, channels).

Stored models depend on these numbers: give a changed encoding a new name in `instrument.py`.
"""

from dataclasses import dataclass

import cv2
import numpy as np


@dataclass(frozen=True)
class Scale:
    """Linear well within `knee` of zero and logarithmic beyond, so negative noise keeps its sign."""

    knee: float
    low: float
    high: float

    def encode(self, values: np.ndarray) -> np.ndarray:
        low, high = np.arcsinh(np.array([self.low, self.high], np.float32) / self.knee)
        share = (np.arcsinh(np.nan_to_num(values) / np.float32(self.knee)) - low) / (high - low)
        return np.clip(share * 255 + 0.5, 0, 255).astype(np.uint8)

    def decode(self, codes: np.ndarray) -> np.ndarray:
        low, high = np.arcsinh(np.array([self.low, self.high]) / self.knee)
        return (self.knee * np.sinh(np.linspace(low, high, 256))).astype(np.float32)[codes]


BACKSCATTER = Scale(1e-3, -0.03, 2)  # 1/(km sr)
CHANNELS = {
    "total_532": BACKSCATTER,
    "perpendicular_532": BACKSCATTER,
    "total_1064": BACKSCATTER,
    "integrated_532": Scale(5e-3, -0.01, 0.2),  # what particles above have sent back, 1/sr
    "noise": Scale(5e-4, 0, 0.03),  # of one shot and 30 m, 1/(km sr)
    "molecular_532": Scale(1e-4, 0, 2e-3),  # what clear air alone would give, 1/(km sr)
    "height": Scale(0.05, -2, 40),  # above the surface, km
    "temperature": Scale(1e3, -100, 50),  # °C
    "humidity": Scale(1e3, 0, 150),  # %
}
FEATURE_CHANNELS = len(CHANNELS) + 5
SURFACE_KM = (-0.1, 0.05)  # where the ground's echo lies about the stated elevation
# Shots and levels averaged, and how many standard deviations of that average count as a feature.
SEARCHES = ((1, 1, 5.0), (15, 5, 3.5), (61, 9, 3.5))


def channel(curtain: np.ndarray, name: str) -> np.ndarray:
    return CHANNELS[name].decode(curtain[..., list(CHANNELS).index(name)])


def locate(curtain: np.ndarray, min_ratio: float = 1.5) -> np.ndarray:
    """Where the scattering ratio exceeds `min_ratio` by more than noise can, at ever wider averaging.

    As in NASA's finder (Vaughan et al. 2009), what one search found is left out of the next.
    """
    excess = channel(curtain, "total_532") - min_ratio * channel(curtain, "molecular_532")
    noise, found = channel(curtain, "noise"), np.zeros(curtain.shape[:2], bool)
    for shots, levels, deviations in SEARCHES:
        mean = cv2.blur(np.where(found, 0, excess), (shots, levels))
        found |= mean > deviations * noise / np.sqrt(shots * levels)
    return found


def whole_curtain(curtain: np.ndarray, size: int) -> np.ndarray:
    """The U-Nets take every cell as it is."""
    return curtain


def located_features(curtain: np.ndarray, size: int) -> np.ndarray:
    """Cut each profile into layers and gaps, and give every cell of one the statistics of the whole."""
    levels, profiles, _ = curtain.shape
    height = channel(curtain, "height")
    kinds = (locate(curtain) + 2 * np.digitize(height, SURFACE_KM)).T.ravel()
    is_top = np.r_[True, kinds[1:] != kinds[:-1]]
    is_top[::levels] = True
    tops = np.flatnonzero(is_top)
    depths = np.diff(tops, append=len(kinds))
    means = [
        scale.encode(np.add.reduceat(channel(curtain, name).T.ravel(), tops) / depths)
        for name, scale in CHANNELS.items()
    ]
    peak = np.maximum.reduceat(curtain[..., 0].T.ravel(), tops)
    heights = CHANNELS["height"].encode(height).T.ravel()
    shape = [kinds[tops] * 50, peak, heights[tops], heights[tops + depths - 1], 40 * np.log(depths)]
    statistics = np.stack(means + shape, axis=1).astype(np.uint8)
    return np.repeat(statistics, depths, axis=0).reshape(profiles, levels, -1).swapaxes(0, 1)
