"""The light that passes a particle, from 0 to 1, before the optics blur it.

Ice bends light out of the probe's aperture, except where the light enters and leaves by parallel
faces. So a crystal is dark, with windows where the projections of two opposite faces overlap.
"""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from cloudhabit.particles.probes.cpi.simulation.growth import Particle, between
from cloudhabit.particles.probes.cpi.simulation.solids import Crystal
from cloudhabit.particles.probes.cpi.simulation.textures import mottle

MARGIN_PX = 26
SHIFT = 4  # OpenCV draws at sub-pixel positions given as integers with this many binary places


class Shadow(NamedTuple):
    light: np.ndarray
    silhouette: np.ndarray  # true where there is ice, however clear


def of_particle(rng: Generator, particle: Particle) -> Shadow:
    corners = np.vstack([crystal.corners for crystal in particle.crystals])
    low, extent = corners.min(axis=0), np.ptp(corners[:, :2], axis=0)
    scale = particle.size_px / extent.max()
    width, height = (extent * scale).astype(int) + 2 * MARGIN_PX
    # The second layer is the light that would pass if the ice were black.
    layers = np.ones((2, height, width), np.float32)
    for crystal in particle.crystals:
        placed = crystal.moved(np.eye(3) * scale, MARGIN_PX - low * scale)
        x, y, across, down = cv2.boundingRect(placed.corners[:, :2].astype(np.float32))
        patch = layers[:, y - 2 : y + down + 2, x - 2 : x + across + 2]
        placed = placed.moved(np.eye(3), -np.array([x - 2, y - 2, 0]))
        patch *= _of_crystal(rng, placed, patch.shape[1:], crystal.rim * scale)
    if (radius_px := particle.rounding * particle.size_px * rng.uniform(-0.7, 1)) > 1:
        layers = np.maximum(layers, _worn(layers[1], radius_px))
    if particle.rime:
        layers *= _rime(rng, layers[1], particle)
    light, solid = _roughen(rng, layers, particle)
    return Shadow(_add_glints(rng, light, particle.size_px), solid < 0.5)


def of_drop(rng: Generator, diameter_px: float) -> Shadow:
    """A drop is a lens: dark, with an image of the source at its centre."""
    side = int(diameter_px) + 2 * MARGIN_PX
    y, x = np.indices((side, side), np.float32) - side / 2 + rng.random((2, 1, 1))
    reach = np.hypot(x, y * rng.uniform(0.95, 1.05))
    reach += rng.uniform(0, 0.7) * mottle(rng, reach.shape, diameter_px / 3)  # an uneven beam bends the edge
    spot = np.exp(-((reach / max(0.7, diameter_px * rng.uniform(0.015, 0.06))) ** 2))
    brightness = rng.uniform(0.2, 2.5) * (rng.random() < diameter_px / 60)
    light = np.clip(reach - diameter_px / 2 + 0.5, 0, 1) + brightness * spot
    speckle = max(0, rng.uniform(-0.1, 0.12)) * np.abs(mottle(rng, reach.shape, rng.uniform(2, 6)))
    return Shadow(np.maximum(light, speckle).astype(np.float32), reach < diameter_px / 2)


def _fixed(points: np.ndarray) -> np.ndarray:
    return np.rint(points.reshape(len(points), -1)[:, :2] * 2**SHIFT).astype(np.int32)


def _hull(points: np.ndarray) -> np.ndarray:
    return cv2.convexHull(np.ascontiguousarray(points[:, :2], np.float32))


def _of_crystal(rng: Generator, crystal: Crystal, shape: tuple[int, ...], rim_px: float) -> np.ndarray:
    body, panes = np.zeros((2, *shape), np.uint8)
    outline = _fixed(_hull(crystal.corners) if crystal.convex else crystal.top)
    cv2.fillPoly(body, [outline], 255, cv2.LINE_AA, SHIFT)
    solid = 1 - body / np.float32(255)
    if not crystal.clarity:
        return np.array([solid, solid])
    cv2.fillPoly(panes, [outline], rng.uniform(0, 40), cv2.LINE_AA, SHIFT)
    windows = [_fixed(window) for window in _windows(crystal)]
    for window in windows:
        cv2.fillPoly(panes, [window], 255, cv2.LINE_AA, SHIFT)
    stroke = max(1, round(rim_px * rng.uniform(0.15, 0.7)))
    cv2.polylines(
        panes, [_fixed(mark) for mark in crystal.marks], True, rng.uniform(0, 70), stroke, cv2.LINE_AA, SHIFT
    )
    cv2.polylines(panes, windows, True, 0, stroke, cv2.LINE_AA, SHIFT)
    cv2.polylines(panes, [outline], True, 0, max(2, round(2 * rim_px)), cv2.LINE_AA, SHIFT)
    frost = np.clip(0.9 + rng.uniform(0.1, 0.75) ** 2 * mottle(rng, shape, between(rng, 2.5, 14)), 0, 1.5)
    return np.array([solid + np.minimum(panes, body) * frost * (crystal.clarity / 255), solid])


def _windows(crystal: Crystal) -> list[np.ndarray]:
    top, bottom = crystal.top, crystal.bottom
    if not crystal.convex:
        return [top]
    sides = [np.vstack([top[[side - 1, side]], bottom[[side - 1, side]]]) for side in range(len(top))]
    half = len(sides) // 2
    pairs = [(top, bottom), *zip(sides[:half], sides[half:], strict=True)]
    overlaps = [cv2.intersectConvexConvex(_hull(front), _hull(back)) for front, back in pairs]
    return [overlap for area, overlap in overlaps if area > 2]


def solidity(silhouette: np.ndarray) -> float:
    outline = max(_outlines(silhouette), key=cv2.contourArea)
    return cv2.contourArea(outline) / cv2.contourArea(cv2.convexHull(outline))


def _outlines(silhouette: np.ndarray) -> list[np.ndarray]:
    return cv2.findContours(silhouette.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]


def _worn(light: np.ndarray, radius_px: float) -> np.ndarray:
    """The light that passes once the corners are rounded off."""
    filled = cv2.drawContours(np.zeros_like(light), _outlines(light < 0.5), -1, 1, cv2.FILLED)
    worn = 0.5 - (cv2.GaussianBlur(filled, (0, 0), radius_px) - 0.5) * 2.5 * radius_px
    return worn.clip(0, 1)


def _rime(rng: Generator, light: np.ndarray, particle: Particle) -> np.ndarray:
    """Droplets freeze on the outline, and then on each other, which builds knobs and fingers."""
    ys, xs = np.nonzero(cv2.morphologyEx((light < 0.5).view(np.uint8), cv2.MORPH_GRADIENT, np.ones((2, 2))))
    radius = particle.size_px * between(rng, 0.011, 0.036)
    cover = np.zeros(light.shape, np.uint8)
    for site in rng.integers(len(xs), size=int(particle.rime * len(xs) / radius / 3) + 6):
        centre = np.array([xs[site], ys[site]], float)
        for _ in range(rng.geometric(0.55 - 0.25 * particle.rime)):
            size = radius * rng.uniform(0.55, 1.5) * 2**SHIFT
            cv2.circle(cover, _fixed(centre[None])[0].tolist(), int(size), 255, -1, cv2.LINE_AA, SHIFT)
            angle = rng.uniform(0, 2 * np.pi)
            centre += np.array([np.cos(angle), np.sin(angle)]) * radius * 1.3
    return 1 - cover / np.float32(255)


def _roughen(rng: Generator, layers: np.ndarray, particle: Particle) -> list[np.ndarray]:
    grain = max(3.0, particle.size_px * between(rng, 0.06, 0.25))
    y, x = (
        axis + mottle(rng, axis.shape, grain) * np.float32(particle.roughness * particle.size_px)
        for axis in np.indices(layers.shape[1:], np.float32)
    )
    return [cv2.remap(each, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE) for each in layers]


def _add_glints(rng: Generator, light: np.ndarray, size_px: float) -> np.ndarray:
    """Chance facets let specks of light through the dark body."""
    inside = cv2.erode((light < 0.3).view(np.uint8), np.ones((5, 5)))
    specks = mottle(rng, light.shape, between(rng, 1.8, 4), between(rng, 1.8, 6))
    patches = mottle(rng, light.shape, size_px / 4)
    glints = np.clip(specks + 0.7 * patches - rng.uniform(0.5, 3.2), 0, 1.5)
    return light + inside * glints * np.float32(rng.uniform(0.1, 0.7))
