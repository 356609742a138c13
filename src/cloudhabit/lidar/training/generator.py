"""Made-up scenes: layers of cloud and aerosol over land or sea, as the mask's words on all 583 levels."""

from dataclasses import dataclass

import cv2
import numpy as np

from cloudhabit.lidar.air import model_atmosphere
from cloudhabit.lidar.formats.flags import (
    AEROSOL,
    CLEAR,
    CLOUD,
    HIGH,
    STRATOSPHERIC,
    SUBSURFACE,
    SURFACE,
    word,
)
from cloudhabit.lidar.formats.grid import NOMINAL_ALTITUDES_KM as ALTITUDES

ICE, WATER, ORIENTED_ICE = 1, 2, 3
ECHO_KM = (-0.15, 0.06)  # about the ground: the detector's response has a tail


@dataclass(frozen=True)
class Scene:
    words: np.ndarray  # (shots, levels)
    elevation_km: np.ndarray
    ground_c: float
    tropopause_km: float


def smooth_noise(rng: np.random.Generator, shape: tuple[int, int], cell: tuple[float, float]) -> np.ndarray:
    """Of about unit spread, with features of `cell` and a third of that."""
    grids = (
        rng.standard_normal(np.ceil(np.divide(shape, cell) * fine).astype(int) + 1, "f4") for fine in (1, 3)
    )
    coarse, finer = (cv2.resize(grid, shape[::-1], interpolation=cv2.INTER_CUBIC) for grid in grids)
    return coarse + 0.45 * finer


def generate_scene(rng: np.random.Generator, shots: int) -> Scene:
    def wander(length: float) -> np.ndarray:
        return smooth_noise(rng, (shots, 1), (length, 1))

    def lay(value: int, top: np.ndarray | float, depth: float, covered: float, length: float) -> None:
        """A layer over a share of the track, in patches of some `length` that thin out at their ends."""
        patches = wander(length)
        presence = (
            np.clip(2 * (patches - np.quantile(patches, 1 - covered)) + 2 * (covered >= 1), 0, 1) ** 0.5
        )
        upper = top + min(depth, 1.5) * (0.15 * wander(80) + 0.04 * wander(6) - 0.3 * (1 - presence))
        lower = upper - presence * depth * np.exp(0.3 * wander(50) + 0.08 * wander(8))
        words[(upper > ALTITUDES) & (lower < ALTITUDES)] = value

    def aerosol(subtypes: tuple[int, ...]) -> int:
        return _layer(AEROSOL, aerosol_subtype=int(rng.choice(subtypes)))

    ground_c = rng.uniform(-15, 30)
    tropopause = 11.5 + ground_c / 6 + rng.uniform(-0.7, 0.7)
    on_land = rng.random() < 0.5
    ground = on_land * rng.uniform(0.05, 1.2) * np.exp(0.5 * wander(400) + 0.04 * wander(15))
    words = np.full((shots, len(ALTITUDES)), CLEAR, np.uint16)
    mixed = ground + rng.uniform(0.6, 2.6)
    if rng.random() < 0.8:
        lay(aerosol((2, 3, 4, 5) if on_land else (1, 1, 7)), mixed, 12, min(rng.uniform(0.5, 1.3), 1), 600)
    if rng.random() < 0.35:
        lay(aerosol((2, 5, 6)), mixed + rng.uniform(1.5, 4), rng.uniform(0.6, 2), rng.uniform(0.4, 1), 600)
    if rng.random() < 0.35:
        plume = _layer(STRATOSPHERIC, stratospheric_subtype=int(rng.integers(2, 5)))
        lay(plume, tropopause + rng.uniform(2.5, 10), rng.uniform(0.8, 2.2), rng.uniform(0.4, 1), 700)
    if rng.random() < 0.65:
        subtype = int(rng.integers(4))
        covered, length = ((0.9, 300), (0.9, 300), (0.55, 40), (0.25, 8))[subtype]
        top = mixed + rng.uniform(-0.2, 0.6) + (subtype == 3) * 0.5 * np.abs(wander(8))
        lay(_cloud(WATER, subtype), top, (0.12, 0.5, 0.3, 0.45)[subtype], covered, length)
    for _ in range(rng.poisson(0.6)):
        height, thick = rng.uniform(4, 0.6 * tropopause + 1), int(rng.random() < 0.5)
        cold = model_atmosphere(np.array(height), ground_c, tropopause)[0] < rng.uniform(-35, -10)
        phase = int(rng.choice((ICE, ICE, ICE, ORIENTED_ICE))) if cold else WATER
        depth = rng.uniform(0.15, 0.4) * (4 if cold else 1) * (1 + thick)
        lay(_cloud(phase, 4 + thick), height, depth, rng.uniform(0.2, 0.8), rng.uniform(20, 200))
    for _ in range(rng.poisson(1)):
        top = tropopause - rng.uniform(-0.3, 4)
        lay(_cloud(ICE, 6), top, rng.uniform(0.4, 3.2), rng.uniform(0.3, 1), rng.uniform(60, 500))
    if rng.random() < 0.25:
        lay(_cloud(ICE, 7), tropopause - rng.uniform(0, 3), rng.uniform(4, 8), rng.uniform(0.2, 0.7), 300)
    words[ground + ECHO_KM[1] > ALTITUDES] = word(feature_type=SURFACE, feature_type_qa=HIGH)
    words[ground + ECHO_KM[0] > ALTITUDES] = SUBSURFACE
    return Scene(words, ground[:, 0], ground_c, tropopause)


def _layer(kind: int, **fields: int) -> int:
    return word(feature_type=kind, feature_type_qa=HIGH, subtype_qa=1, **fields)


def _cloud(phase: int, subtype: int) -> int:
    return _layer(CLOUD, phase=phase, phase_qa=HIGH, cloud_subtype=subtype)
