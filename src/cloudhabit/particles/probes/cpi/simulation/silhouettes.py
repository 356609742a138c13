"""Frames that are hard to outline, each with its exact silhouette."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from cloudhabit.particles.outline import Outline
from cloudhabit.particles.probes.cpi.simulation import shadows
from cloudhabit.particles.probes.cpi.simulation.growth import ICE, Particle, between, flat_plate
from cloudhabit.particles.probes.cpi.simulation.particles import Photo, photograph
from cloudhabit.particles.probes.cpi.simulation.shadows import Shadow
from cloudhabit.particles.probes.cpi.simulation.textures import ramp

LARGE_HABITS = ("aggregate", "aggregate", "rimed", "column", "plate", "compact_irregular", "bullet_rosette")


def shaded(rng: Generator) -> Photo:
    """A large particle with a pale side."""
    return _photo(rng, _shadow(rng, _any_ice(rng), 150), True)


def transparent(rng: Generator) -> Photo:
    """A plate whose inside is nearly as bright as the background."""
    return _photo(rng, _shadow(rng, _clear_plate(rng), 80), False)


def _any_ice(rng: Generator) -> Particle:
    return ICE[rng.choice(LARGE_HABITS)](rng)


def _clear_plate(rng: Generator) -> Particle:
    plate, clarity = flat_plate(rng), rng.uniform(0.7, 1.1)
    return replace(plate, crystals=[replace(each, clarity=clarity) for each in plate.crystals])


def _shadow(rng: Generator, particle: Particle, least_px: float, most_px: float = 420) -> Shadow:
    return shadows.of_particle(rng, replace(particle, size_px=between(rng, least_px, most_px)))


def _photo(rng: Generator, shadow: Shadow, is_shaded: bool) -> Photo:
    blur_px = max(shadow.light.shape) * between(rng, 0.002, 0.012)
    return photograph(rng, shadow, between(rng, 1.2, 5.5), blur_px, is_shaded)


def _plain(rng: Generator) -> Photo:
    is_drop = rng.random() < 0.15
    shadow = shadows.of_drop(rng, between(rng, 20, 200)) if is_drop else _shadow(rng, _any_ice(rng), 30, 250)
    return _photo(rng, shadow, False)


def _part(rng: Generator) -> Photo:
    """Any part of a particle, which may be blurred and may fill the frame."""
    shadow = _shadow(rng, _clear_plate(rng) if rng.random() < 0.3 else _any_ice(rng), 120, 360)
    sides = np.array(shadow.light.shape)
    spans = (sides * rng.uniform(0.3, 0.95, 2)).astype(int)
    top, left = (rng.choice(np.argwhere(shadow.silhouette)) - spans * rng.random(2)).clip(0, sides - spans)
    window = np.s_[int(top) : int(top) + spans[0], int(left) : int(left) + spans[1]]
    blur_px = sides.max() * between(rng, 0.003, 0.045)
    return photograph(rng, shadow, between(rng, 1.2, 8), blur_px, rng.random() < 0.5, window)


def _blurred(rng: Generator) -> Photo:
    """So blurred that nothing can be known of the silhouette, but where its shadow is half as deep."""
    shadow = _shadow(rng, _clear_plate(rng) if rng.random() < 0.2 else _any_ice(rng), 40, 130)
    blur_px = (max(shadow.light.shape) - 2 * shadows.MARGIN_PX) * between(rng, 0.015, 0.16)
    soft = cv2.GaussianBlur(filled(shadow.silhouette).astype(np.float32), (0, 0), blur_px)
    shadow = shadow._replace(silhouette=soft > soft.max() / 2)
    return photograph(rng, shadow, between(rng, 2, 10), blur_px, rng.random() < 0.15)


def _bare(rng: Generator) -> Photo:
    """A shadow with no optics, in a frame of any width, as other cameras and test cards give."""
    shadow = _shadow(rng, _clear_plate(rng) if rng.random() < 0.2 else _any_ice(rng), 10, 200)
    margins = rng.integers(0, int(between(rng, 2, 160)), (2, 2))
    trimmed = np.s_[shadows.MARGIN_PX - 3 : 3 - shadows.MARGIN_PX]
    depth = np.pad(1 - shadow.light[trimmed, trimmed], margins)
    depth *= 1 - max(rng.uniform(-0.8, 0.8), 0) * ramp(rng, depth.shape)
    light = rng.uniform(0.4, 1) * (1 - max(rng.uniform(-0.3, 0.3), 0) * ramp(rng, depth.shape))
    signal = light * (1 - depth * rng.uniform(0.4, 1))
    signal += rng.normal(0, max(rng.uniform(-0.02, 0.02), 0), depth.shape)
    levels = cv2.convertScaleAbs(signal.clip(0), alpha=255)
    return Photo(levels, np.pad(shadow.silhouette[trimmed, trimmed], margins))


KINDS: dict[Callable[[Generator], Photo], float] = {
    shaded: 0.2,
    transparent: 0.18,
    _plain: 0.14,
    _part: 0.26,
    _blurred: 0.12,
    _bare: 0.1,
}


def simulate_outlined(rng: Generator) -> Photo:
    """A frame of any of the kinds."""
    return list(KINDS)[rng.choice(len(KINDS), p=list(KINDS.values()))](rng)


def filled(silhouette: np.ndarray) -> np.ndarray:
    """1 inside the silhouette's outer edges, holes included, as the area is defined."""
    cells = silhouette.astype(np.uint8)
    outlines, _ = cv2.findContours(cells, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return cv2.drawContours(cells, outlines, -1, 1, cv2.FILLED)


def overlap(outline: Outline | None, photo: Photo) -> float:
    """The intersection over the union of an outline's inside and the true silhouette's largest piece."""
    if outline is None:
        return 0.0
    _, pieces = cv2.connectedComponents(filled(photo.silhouette))
    truth = pieces == 1 + np.bincount(pieces.ravel())[1:].argmax()
    truth = truth.repeat(outline.zoom, axis=0).repeat(outline.zoom, axis=1)
    found = cv2.drawContours(np.zeros(truth.shape, np.uint8), [outline.points], -1, 1, cv2.FILLED) > 0
    return float((found & truth).sum() / (found | truth).sum())
