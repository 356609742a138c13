"""CALIOP's 583 levels, from the top down, and how the satellite averages each region before sending it."""

from dataclasses import dataclass

import numpy as np

LEVELS = 583
MASK_LEVELS = slice(33, 578)
RECORD_SHOTS = 15  # 5 km
SHOT_S = 0.0496


@dataclass(frozen=True)
class AltitudeRegion:
    levels: slice
    bins: int  # of 30 m, in one level
    shots: int  # in one profile


REGIONS = (
    AltitudeRegion(slice(0, 33), 10, 15),
    AltitudeRegion(slice(33, 88), 6, 5),
    AltitudeRegion(slice(88, 288), 2, 3),
    AltitudeRegion(slice(288, 578), 1, 1),
    AltitudeRegion(slice(578, 583), 10, 1),
)
MASK_REGIONS = REGIONS[1:4]
BINS = np.concatenate([np.full(each.levels.stop - each.levels.start, each.bins) for each in REGIONS])
DEPTHS_KM = (0.029938 * BINS).astype(np.float32)
# Since the instrument was tilted in November 2007. Readers take each file's own.
NOMINAL_ALTITUDES_KM = 39.9454 - np.cumsum(DEPTHS_KM) + DEPTHS_KM / 2
