"""A simulated frame of any habit."""

import numpy as np
from numpy.random import Generator

from cloudhabit.particles.probes.cpi.simulation import camera, shadows
from cloudhabit.particles.probes.cpi.simulation.growth import ICE, Particle, between, compact_irregular

# The blur, as a share of the size, up to which a habit can still be told.
MAX_SOFTNESS = {"aggregate": 0.012, "rimed": 0.011, "budding_rosette": 0.03, "compact_irregular": 0.025}
# Denser than this, a particle of the habit would be called a compact irregular, or a budding rosette.
MAX_SOLIDITY = {"aggregate": 0.87, "budding_rosette": 0.86, "bullet_rosette": 0.72}


def simulate_frame(rng: Generator, habit: str) -> np.ndarray:
    """The grey levels of one frame."""
    if habit == "fragment":
        make = (_blurred, _speck, _cut_off, camera.artefact)[rng.choice(4, p=[0.24, 0.22, 0.3, 0.24])]
        return make(rng)
    if habit == "sphere":
        size_px = between(rng, 12, 60 if rng.random() < 0.5 else 140)
        light = shadows.of_drop(rng, size_px)
        return _photograph(rng, light, size_px * between(rng, 0.03, 0.3), size_px * between(rng, 0.008, 0.07))
    while True:
        particle = ICE[habit](rng)
        light = shadows.of_particle(rng, particle)
        if shadows.solidity(light) <= MAX_SOLIDITY.get(habit, 1):
            softness = between(rng, 0.004, MAX_SOFTNESS.get(habit, 0.018))
            return _photograph(rng, light, _near_focus(rng), particle.size_px * softness)


def _near_focus(rng: Generator) -> float:
    return between(rng, 1.2, 5.5)


def _photograph(rng: Generator, light: np.ndarray, fresnel_px: float, blur_px: float) -> np.ndarray:
    image = camera.defocus(light, fresnel_px, max(blur_px, rng.uniform(0.5, 1.1)))
    return camera.expose(rng, camera.crop(rng, camera.refraction_halo(rng, image), light, blur_px))


def _blurred(rng: Generator) -> np.ndarray:
    size_px = between(rng, 20, 90)
    # A blurred plate cannot be told from a blurred drop, which counts as a sphere.
    habit = rng.choice([name for name in ICE if name != "plate"])
    light = shadows.of_particle(rng, Particle(ICE[habit](rng).crystals, size_px))
    return _photograph(rng, light, size_px * rng.uniform(0.1, 0.3), size_px * rng.uniform(0.075, 0.18))


def _speck(rng: Generator) -> np.ndarray:
    """Too few pixels to tell a shape, but not round."""
    squeeze = np.diag([1, rng.uniform(0.45, 0.75), 1])
    angle = rng.uniform(0, np.pi)
    turn = np.array([[np.cos(angle), -np.sin(angle), 0], [np.sin(angle), np.cos(angle), 0], [0, 0, 1]])
    crystals = [crystal.moved(turn @ squeeze) for crystal in compact_irregular(rng).crystals]
    light = shadows.of_particle(rng, Particle(crystals, rng.uniform(7, 16)))
    return _photograph(rng, light, _near_focus(rng), rng.uniform(0.9, 2))


def _cut_off(rng: Generator) -> np.ndarray:
    """A window on the outline of a particle that lies mostly outside the frame."""
    light = shadows.of_particle(
        rng, Particle(ICE[rng.choice(list(ICE))](rng).crystals, rng.uniform(130, 190), rng.random() * 0.3)
    )
    ys, xs = np.nonzero(light < 0.5)
    heading = rng.normal(size=2)
    edge = (ys * heading[0] + xs * heading[1]).argmax()
    height, width = (round(between(rng, 24, 70)) for _ in range(2))
    inward = -heading / np.abs(heading).max() * rng.uniform(0.1, 0.5)
    top = max(0, round(ys[edge] + height * (inward[0] - 0.5)))
    left = max(0, round(xs[edge] + width * (inward[1] - 0.5)))
    image = camera.refraction_halo(rng, camera.defocus(light, _near_focus(rng), between(rng, 0.6, 3)))
    return camera.expose(rng, image[top : top + height, left : left + width])
