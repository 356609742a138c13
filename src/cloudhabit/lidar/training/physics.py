"""The lidar equation, and what the receiver and the satellite's averaging make of the signal."""

from dataclasses import astuple, dataclass

import cv2
import numpy as np

from cloudhabit.lidar import air
from cloudhabit.lidar.formats.flags import (
    AEROSOL,
    CLOUD,
    FIELDS,
    NO_SIGNAL,
    STRATOSPHERIC,
    SUBSURFACE,
    SURFACE,
)
from cloudhabit.lidar.formats.grid import DEPTHS_KM, NOMINAL_ALTITUDES_KM, REGIONS
from cloudhabit.lidar.training.generator import ICE, ORIENTED_ICE, WATER, Scene, smooth_noise

Span = tuple[float, float]

OPAQUE = 0.02  # the two-way transmittance of particles below which nothing more is found
PHOTON = 3e-3  # the backscatter that gives one count in 30 m of one shot, 1/(km sr)
NIGHT_NOISE, DAY_NOISE, INFRARED_NOISE = (2e-4, 6e-4), (1.5e-3, 5e-3), (3e-3, 5e-3)  # likewise in one bin
MAX_SMEAR = 0.6  # of one bin's noise into the next, for the receiver is slower than a bin
MAX_HAZE = 8e-4  # at sea level, in air that a mask still calls clear
CALIBRATION = (0.92, 1.08)


@dataclass(frozen=True)
class Scatterer:
    backscatter: Span  # at 532 nm, 1/(km sr)
    lidar_ratio: Span  # sr; for clouds, as lessened by multiple scattering
    depolarisation: Span
    colour_ratio: Span  # 1064 nm over 532 nm


# Round figures after Kim et al. (2018) and Young et al. (2018).
CLOUDS = {
    ICE: Scatterer((1.2e-3, 2e-2), (14, 24), (0.25, 0.5), (0.85, 1.15)),
    WATER: Scatterer((3e-2, 0.6), (8, 16), (0.03, 0.25), (1.0, 1.3)),
    ORIENTED_ICE: Scatterer((2e-2, 0.2), (2, 8), (0.01, 0.1), (0.9, 1.1)),
}
DENSE = {1: 3, 5: 3, 7: 3}  # how much brighter the opaque cloud subtypes are
AEROSOLS = {
    1: Scatterer((1.5e-3, 6e-3), (20, 26), (0.01, 0.04), (0.5, 0.8)),
    2: Scatterer((1e-3, 5e-3), (38, 50), (0.22, 0.35), (0.65, 0.9)),
    3: Scatterer((1e-3, 4e-3), (55, 75), (0.01, 0.06), (0.35, 0.55)),
    4: Scatterer((7e-4, 1.5e-3), (40, 55), (0.01, 0.05), (0.4, 0.7)),
    5: Scatterer((1e-3, 4e-3), (48, 60), (0.09, 0.19), (0.5, 0.75)),
    6: Scatterer((1e-3, 4e-3), (60, 80), (0.02, 0.07), (0.35, 0.6)),
    7: Scatterer((1.5e-3, 5e-3), (32, 42), (0.08, 0.18), (0.6, 0.8)),
}
PLUMES = {
    2: Scatterer((4e-4, 2e-3), (40, 60), (0.2, 0.35), (0.45, 0.7)),
    3: Scatterer((3e-4, 1e-3), (45, 65), (0.01, 0.05), (0.25, 0.45)),
    4: Scatterer((4e-4, 2e-3), (60, 80), (0.05, 0.16), (0.3, 0.5)),
}


def observe(scene: Scene, night: bool, rng: np.random.Generator) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Level 1B's three channels, and the scene's words with no signal wherever the beam was spent."""
    kinds = FIELDS["feature_type"].of(scene.words)
    backscatter, ratio, depolarisation, colour = _optics(scene.words, rng)
    extinction = backscatter * ratio
    if from_mask := (kinds == NO_SIGNAL).any():
        scale = _to_fit_mask(extinction, kinds)
        backscatter, extinction = backscatter * np.minimum(scale, 20), extinction * scale
    temperature, pressure = air.model_atmosphere(NOMINAL_ALTITUDES_KM, scene.ground_c, scene.tropopause_km)
    in_air = ~np.isin(kinds, (SURFACE, SUBSURFACE))
    molecular = air.molecular_backscatter(pressure, temperature) * in_air
    haze = in_air * rng.uniform(0, MAX_HAZE) * np.exp(-NOMINAL_ALTITUDES_KM / rng.uniform(2, 6))
    through, echo = air.two_way_transmittance(extinction), _echo(kinds, rng)
    green = through * air.two_way_transmittance(air.LIDAR_RATIO * molecular) * rng.uniform(*CALIBRATION)
    across = backscatter * depolarisation / (1 + depolarisation) + molecular * air.DEPOLARISATION
    across = green * (across + echo * rng.uniform(0.01, 0.3))
    along = green * (backscatter + molecular + haze + echo) - across
    infrared = backscatter * colour + molecular * air.AT_1064 + haze / 2 + echo * rng.uniform(1, 2)
    infrared *= air.two_way_transmittance(extinction * np.where(kinds == CLOUD, 1, colour))

    sunlit = 1 + rng.uniform(1, 2.5) * (1 - through[:, -1:])  # bright cloud sends sunlight back too
    background = rng.uniform(*NIGHT_NOISE) if night else rng.uniform(*DAY_NOISE) * sunlit
    smear = rng.uniform(0, MAX_SMEAR)
    along, across = (_receive(each, background / 2**0.5, rng, smear) for each in (along, across))
    infrared = infrared_bins(
        _receive(infrared, np.hypot(background, rng.uniform(*INFRARED_NOISE)), rng, smear)
    )
    words = scene.words if from_mask else np.where(through < OPAQUE, np.uint16(NO_SIGNAL), scene.words)
    return {"total_532": along + across, "perpendicular_532": across, "total_1064": infrared}, words


def _to_fit_mask(extinction: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    """A real mask says itself where the beam ends. This scales each profile's layers to agree."""
    to_opaque = -np.log(OPAQUE) / 2 / ((extinction * DEPTHS_KM).sum(axis=1, keepdims=True) + 1e-6)
    return np.where(
        (kinds == NO_SIGNAL).any(axis=1, keepdims=True), to_opaque, np.minimum(1, 0.8 * to_opaque)
    )


def _optics(words: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each kind of layer draws its properties once, and has a texture and fading edges."""
    optics = np.zeros((4, *words.shape), np.float32)
    layers = words & ~np.uint16(0b1111_0001_1001_1000)  # type, phase and subtype alone
    kinds = FIELDS["feature_type"].of(words)
    for layer in np.unique(layers[np.isin(kinds, (CLOUD, AEROSOL, STRATOSPHERIC))]):
        kind, phase, subtype = (
            int(FIELDS[name].of(layer)) for name in ("feature_type", "phase", "cloud_subtype")
        )
        table = {CLOUD: CLOUDS, AEROSOL: AEROSOLS, STRATOSPHERIC: PLUMES}[kind]
        key = phase if kind == CLOUD else subtype
        spans = np.log(astuple(table.get(key) or next(iter(table.values()))))
        inside = layers == layer
        optics[:, inside] = np.exp(rng.uniform(*spans.T))[:, None]
        if kind == CLOUD:
            texture = 0.45 * smooth_noise(rng, words.shape, (30, 14))
            texture += 0.35 * smooth_noise(rng, words.shape, (200, 60))
            fading = cv2.blur(inside.astype(np.float32), (9, 15) if phase == ICE else (3, 1)) ** 2
            optics[0, inside] *= DENSE.get(subtype, 1) * (np.exp(texture) * fading)[inside]
            optics[0, inside] += np.exp(spans[0, 0]) / 3
        else:
            optics[0, inside] *= np.exp(0.25 * smooth_noise(rng, words.shape, (200, 25)))[inside]
    return optics


def _echo(kinds: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The ground's return: a sharp rise, then a tail."""
    below = np.cumsum(np.isin(kinds, (SURFACE, SUBSURFACE)), axis=1)
    shape = np.where(below > 0, np.exp(-np.abs(below - 2.5) / 0.9), 0)
    return shape * rng.uniform(0.15, 1.5) * np.exp(0.3 * smooth_noise(rng, (len(kinds), 1), (20, 1)))


def _receive(
    signal: np.ndarray, background: np.ndarray | float, rng: np.random.Generator, smear: float = 0
) -> np.ndarray:
    """Counts of photons and the background's noise, averaged as on board."""
    received = np.empty(signal.shape, np.float32)
    variance = np.broadcast_to(np.square(background), signal.shape)
    for region in REGIONS:
        groups = (len(signal) // region.shots, region.shots, -1)
        mean, spread = (each[:, region.levels].reshape(groups).mean(axis=1) for each in (signal, variance))
        samples = region.bins * region.shots
        noise = rng.poisson(mean * samples / PHOTON) * PHOTON / samples - mean
        noise += rng.standard_normal(mean.shape) * np.sqrt(spread / samples)
        noise[:, 1:] += smear / region.bins**2 * noise[:, :-1]
        received[:, region.levels] = (mean + noise).repeat(region.shots, axis=0)
    return received


def noise_alone(spread: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For shots whose background has this `spread` in one bin."""
    return _receive(np.zeros((len(spread), len(DEPTHS_KM))), spread[:, None], rng)


def infrared_bins(signal: np.ndarray) -> np.ndarray:
    """At 1064 nm there is nothing above 30.1 km, and the finest levels come in pairs."""
    finest = REGIONS[3].levels
    signal[:, finest] = signal[:, finest].reshape(len(signal), -1, 2).mean(axis=2).repeat(2, axis=1)
    signal[:, REGIONS[0].levels] = np.nan
    return signal
