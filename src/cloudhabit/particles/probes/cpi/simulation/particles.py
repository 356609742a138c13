"""A simulated frame of any habit."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from cloudhabit.particles.probes.cpi.simulation import camera, shadows
from cloudhabit.particles.probes.cpi.simulation.growth import ICE, Particle, between, compact_irregular
from cloudhabit.particles.probes.cpi.simulation.shadows import Shadow
from cloudhabit.particles.probes.cpi.simulation.solids import spin

# The blur, as a share of the size, up to which a habit can still be told.
MAX_SOFTNESS = {
    "aggregate": 0.014,
    "rimed": 0.011,
    "budding_rosette": 0.03,
    "compact_irregular": 0.03,
    "plate": 0.024,
}
# Denser than this, a particle of the habit would be called a compact irregular, or a budding rosette.
MAX_SOLIDITY = {"aggregate": 0.87, "budding_rosette": 0.84, "bullet_rosette": 0.72}
# The share of each habit that grows to two or three times the usual size.
LARGE_SHARE = {"aggregate": 0.55, "rimed": 0.6, "plate": 0.35, "column": 0.25, "bullet_rosette": 0.25}


class Photo(NamedTuple):
    levels: np.ndarray
    silhouette: np.ndarray  # exact


def simulate_frame(rng: Generator, habit: str, may_be_large: bool = False) -> np.ndarray:
    """The grey levels of one frame. Unless it `may_be_large`, some thirty fit on a sheet."""
    if habit == "fragment":
        make = (_blurred, _speck, _cut_off, camera.artefact)[rng.choice(4, p=[0.3, 0.2, 0.32, 0.18])]
        return make(rng)
    if habit == "sphere":
        size_px = between(rng, 11, 60 if rng.random() < 0.5 else 140)
        fresnel_px, blur_px = size_px * between(rng, 0.03, 0.3), size_px * between(rng, 0.008, 0.07)
        return photograph(rng, shadows.of_drop(rng, size_px), fresnel_px, blur_px).levels
    large = may_be_large and rng.random() < LARGE_SHARE.get(habit, 0)
    return simulate_ice(rng, habit, rng.uniform(1.5, 2.6) if large else 1).levels


def simulate_ice(rng: Generator, habit: str, growth: float = 1, shaded: bool | None = None) -> Photo:
    """A particle that is sharp enough to tell, at `growth` times its habit's usual size."""
    while True:
        particle = ICE[habit](rng)
        particle = replace(particle, size_px=particle.size_px * growth)
        shadow = shadows.of_particle(rng, particle)
        if shadows.solidity(shadow.silhouette) <= MAX_SOLIDITY.get(habit, 1):
            softness = between(rng, 0.004 / growth, MAX_SOFTNESS.get(habit, 0.02))
            return photograph(rng, shadow, _near_focus(rng), particle.size_px * softness, shaded)


def photograph(
    rng: Generator,
    shadow: Shadow,
    fresnel_px: float,
    blur_px: float,
    shaded: bool | None = None,
    window: camera.Window | None = None,
) -> Photo:
    """Unless `shaded` says, the larger a particle the likelier it is to have a pale side."""
    size_px = max(shadow.light.shape) - 2 * shadows.MARGIN_PX
    image = camera.defocus(shadow.light, fresnel_px, max(blur_px, rng.uniform(0.5, 1.1)))
    if rng.random() < size_px / 800:
        image = camera.tilted_focus(rng, image, size_px * rng.uniform(0.005, 0.02))
    window = window or camera.window(rng, shadow.silhouette, blur_px)
    image = camera.refraction_halo(rng, image)[window]
    if rng.random() < size_px / 700 if shaded is None else shaded:
        image = camera.shade(rng, image)
    return Photo(camera.expose(rng, image), shadow.silhouette[window])


def _near_focus(rng: Generator) -> float:
    return between(rng, 1.2, 5.5)


def _blurred(rng: Generator) -> np.ndarray:
    size_px = between(rng, 20, 150)
    # A blurred hexagon cannot be told from a blurred drop, which counts as a sphere.
    habit = rng.choice([name for name in ICE if name != "plate"])
    shadow = shadows.of_particle(rng, Particle(ICE[habit](rng).crystals, size_px))
    blur_px = size_px * between(rng, 0.05, 0.16) + 0.5
    return photograph(rng, shadow, size_px * rng.uniform(0.05, 0.3), blur_px).levels


def _speck(rng: Generator) -> np.ndarray:
    """Too few pixels to tell a shape, but not round."""
    squeeze = spin(rng.uniform(0, np.pi)) @ np.diag([1, rng.uniform(0.45, 0.8), 1])
    crystals = [crystal.moved(squeeze) for crystal in compact_irregular(rng).crystals]
    shadow = shadows.of_particle(rng, Particle(crystals, rng.uniform(7, 17)))
    return photograph(rng, shadow, _near_focus(rng), rng.uniform(0.9, 2)).levels


def _cut_off(rng: Generator) -> np.ndarray:
    """A window on the outline of a particle that lies mostly outside the frame."""
    crystals = ICE[rng.choice(list(ICE))](rng).crystals
    growth = between(rng, 1, 2.2)
    rime = rng.uniform(-0.3, 0.3)
    shadow = shadows.of_particle(rng, Particle(crystals, growth * rng.uniform(130, 190), max(rime, 0)))
    ys, xs = np.nonzero(shadow.silhouette)
    heading = rng.normal(size=2)
    edge = (ys * heading[0] + xs * heading[1]).argmax()
    height, width = (round(growth * between(rng, 20, 70)) for _ in range(2))
    inward = -heading / np.abs(heading).max() * rng.uniform(0.1, 0.5)
    top = max(0, round(ys[edge] + height * (inward[0] - 0.5)))
    left = max(0, round(xs[edge] + width * (inward[1] - 0.5)))
    image = camera.defocus(shadow.light, _near_focus(rng), growth * between(rng, 0.6, 4))
    return camera.expose(rng, camera.refraction_halo(rng, image)[top : top + height, left : left + width])
