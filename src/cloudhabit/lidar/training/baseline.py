"""The baseline for feature types: thresholds on the scattering ratio, and the terrain map."""

from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from cloudhabit.lidar.channels import channel, locate
from cloudhabit.lidar.formats.flags import (
    AEROSOL,
    CLEAR,
    CLOUD,
    NO_SIGNAL,
    STRATOSPHERIC,
    SUBSURFACE,
    SURFACE,
)
from cloudhabit.ml.data.datasets import Dataset
from cloudhabit.ml.metrics import score

SURFACE_KM = (-0.15, 0.06)
MIN_ECHO = 4e-3  # 1/(km sr), averaged over the surface's levels and three shots
STRATOSPHERE_KM = 17.5


@dataclass(frozen=True)
class Thresholds:
    layer_ratio: float
    cloud_ratio: float

    def classify(self, curtain: np.ndarray) -> np.ndarray:
        """NASA's number for each cell."""
        total, height = channel(curtain, "total_532"), channel(curtain, "height")
        found = locate(curtain, self.layer_ratio) & (height > SURFACE_KM[1])
        cloudy = cv2.blur(total, (5, 5)) > self.cloud_ratio * channel(curtain, "molecular_532")
        layers = np.where(height > STRATOSPHERE_KM, STRATOSPHERIC, np.where(cloudy, CLOUD, AEROSOL))
        ground = np.array([SUBSURFACE, SURFACE, CLEAR])[np.digitize(height, SURFACE_KM)]
        echo = (total * (ground == SURFACE)).sum(axis=0) / np.maximum((ground == SURFACE).sum(axis=0), 1)
        under_all_cloud = np.cumsum((found & cloudy)[::-1], axis=0)[::-1] == 0
        spent = (np.convolve(echo, np.ones(3) / 3, "same") < MIN_ECHO) & (found & cloudy).any(axis=0)
        return np.where(spent & under_all_cloud, NO_SIGNAL, np.where(found, layers, ground)).astype(np.int8)

    def probabilities(self, curtains: list[np.ndarray]) -> np.ndarray:
        classes = np.array([self.classify(curtain) for curtain in curtains])
        return (classes[:, None] == np.arange(CLEAR, NO_SIGNAL + 1)[:, None, None]).astype(np.float32)


def fit_thresholds(dataset: Dataset) -> Thresholds:
    held = dataset.split("validation").sample(24)
    rivals = (Thresholds(*ratios) for ratios in product((0.8, 1.1, 1.5), (4, 6, 9)))
    return max(rivals, key=lambda each: score(held, each.probabilities(held.images))["macro_f1"])
