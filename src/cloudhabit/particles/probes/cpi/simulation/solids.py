"""Single crystals in three dimensions, in arbitrary units. The beam runs along z."""

from dataclasses import dataclass, field, replace

import cv2
import numpy as np
from numpy.random import Generator


@dataclass(frozen=True)
class Crystal:
    """A prism between two rings of corners, perhaps drawn out to a tip."""

    top: np.ndarray
    bottom: np.ndarray
    tips: np.ndarray = field(default_factory=lambda: np.empty((0, 3)))
    marks: tuple[np.ndarray, ...] = ()  # ribs, steps and cavities, as closed lines
    clarity: float = 0.0  # the share of light that passes between parallel faces
    rim: float = 0.0  # the width of the dark edge around such a window
    convex: bool = True

    @property
    def corners(self) -> np.ndarray:
        return np.vstack([self.top, self.bottom, self.tips])

    def moved(self, turn: np.ndarray, shift: np.ndarray | float = 0.0) -> Crystal:
        top, bottom, tips, *marks = (
            points @ turn.T + shift for points in (self.top, self.bottom, self.tips, *self.marks)
        )
        return replace(self, top=top, bottom=bottom, tips=tips, marks=tuple(marks))


def orientation(rng: Generator, tilt_deg: float, azimuth: float | None = None) -> np.ndarray:
    """A rotation that leans the crystal's axis `tilt_deg` from the beam, with a random spin."""
    azimuth = rng.uniform(0, 2 * np.pi) if azimuth is None else azimuth
    turns = [(0, 0, azimuth), (0, np.radians(tilt_deg), 0), (0, 0, rng.uniform(0, 2 * np.pi))]
    outer, lean, spin = (cv2.Rodrigues(np.array(turn, float))[0] for turn in turns)
    return outer @ lean @ spin


def spin(angle: float) -> np.ndarray:
    """A rotation about the beam."""
    return cv2.Rodrigues(np.array([0, 0, angle], float))[0]


def any_orientation(rng: Generator) -> np.ndarray:
    return orientation(rng, np.degrees(np.arccos(rng.uniform(-1, 1))))


def _hexagon(rng: Generator, radius: float, unevenness: float) -> np.ndarray:
    """Ice keeps its 120° corners even when its six faces grow unevenly."""
    angles = np.arange(6) * np.pi / 3
    reach = radius * 0.866 * (1 + rng.uniform(-unevenness, unevenness, 6))
    along = (np.roll(reach, -1) - reach / 2) / 0.866
    x, y = reach * np.cos(angles) - along * np.sin(angles), reach * np.sin(angles) + along * np.cos(angles)
    return np.stack([x, y, np.zeros(6)], axis=1)


def _at(height: float) -> np.ndarray:
    return np.array([0, 0, height])


def column(rng: Generator, radius: float, length: float, clarity: float) -> Crystal:
    """A solid or hollow column, centred on the origin."""
    ring = _hexagon(rng, radius, 0.12)
    top, bottom = ring + _at(length / 2), ring - _at(length / 2)
    depth, mouth = rng.uniform(0.05, 0.6), rng.uniform(0.2, 0.6)
    cavities = tuple(
        np.vstack([end[[side, side + 3]] * (mouth, mouth, 1), end.mean(axis=0) * depth])
        for end in (top, bottom)
        for side in range(2)
    )
    hollow = rng.random() < 0.55
    return Crystal(top, bottom, marks=cavities * hollow, clarity=clarity, rim=radius * rng.uniform(0.05, 0.3))


def bullet(rng: Generator, radius: float, length: float, clarity: float) -> Crystal:
    """A column with one pyramidal end, whose tip is the origin."""
    neck = min(radius * rng.uniform(0.6, 2.4), 0.6 * length)
    body = column(rng, radius, length - neck, clarity).moved(np.eye(3), _at((length + neck) / 2))
    taper = rng.uniform(0.6, 1.0) if rng.random() < 0.35 else 1.0
    return replace(body, top=body.top * (taper, taper, 1), tips=np.zeros((1, 3)))


def plate(rng: Generator, radius: float, thickness: float, clarity: float) -> Crystal:
    """A hexagonal plate with growth steps, ribs or air pockets."""
    ring = _hexagon(rng, radius, rng.choice([0.03, 0.1, 0.22]))
    if rng.random() < 0.25:  # sublimation rounds the corners
        ring = np.stack([ring + 0.2 * (np.roll(ring, way, 0) - ring) for way in (1, -1)], 1).reshape(-1, 3)
    marks = [ring * rng.uniform(0.1, 0.85) for _ in range(rng.choice([0, 1, 1, 2, 3, 5]))]
    if rng.random() < 0.4:
        marks += [np.array([corner, corner * rng.uniform(0, 0.5)]) for corner in ring[:: len(ring) // 6]]
    if rng.random() < 0.4:
        inset = rng.uniform(0.4, 0.8)
        blend = np.array([[0.8, 0.2], [0.2, 0.8], [0.4, 0.4]]) * inset
        marks += [
            blend @ ring[:: len(ring) // 6][[side - 1, side]] for side in range(6) if rng.random() < 0.85
        ]
    rim = radius * rng.uniform(0.2, 0.6) ** 2
    half = _at(thickness / 2)
    return Crystal(ring + half, ring - half, marks=tuple(marks), clarity=clarity, rim=rim)


def thin_plate(rng: Generator, radius: float, clarity: float, elongation: float = 0) -> Crystal:
    """A wafer that shows little but fine growth lines. Drawn out along y, it is a sector plate's arm."""
    ring = _hexagon(rng, radius, rng.choice([0.03, 0.12]))
    ring[:, 1] += np.sign(ring[:, 1]) * elongation
    inmost = rng.uniform(0.1, 0.8)
    marks = [ring * rng.uniform(inmost, 0.95) for _ in range(rng.choice([0, 1, 2, 4, 7, 11]))]
    if rng.random() < 0.65:
        ribs = ring[1::3] if elongation else ring
        marks += [np.array([corner, corner * rng.uniform(0, inmost)]) for corner in ribs]
    half = _at(radius * rng.uniform(0.01, 0.06))
    return Crystal(ring + half, ring - half, marks=tuple(marks), clarity=clarity, rim=rng.uniform(0.01, 0.04))


def branched_plate(rng: Generator, radius: float, clarity: float) -> Crystal:
    """A sector plate, stellar or dendrite: one arm's edge, mirrored and repeated six times."""
    hub = rng.uniform(0.2, 0.65)
    along = np.linspace(hub, 0.92, rng.choice([2, 3, 7, 9]))
    spread = np.minimum(along * 0.5, rng.uniform(0.1, 0.4) * rng.uniform(0.7, 1.2, len(along)))
    spread[-1] = min(spread[-1], 0.16)
    if len(along) > 3:
        spread[::2] *= 0.3
    edge = along + 1j * spread
    arm = np.r_[edge.conj(), 1, edge[::-1], hub * 0.8 * np.exp(1j * np.pi / 6)]
    axes = np.exp(1j * np.arange(6) * np.pi / 3) * radius * rng.uniform(0.9, 1.05, 6)
    outline = (axes[:, None] * arm).ravel()
    ring = np.stack([outline.real, outline.imag, np.zeros(len(outline))], axis=1)
    ribs = [np.array([[0, 0, 0], [axis.real, axis.imag, 0]]) * 0.9 for axis in axes]
    marks = (*ribs, _hexagon(rng, radius * hub * 0.4, 0.02))
    return Crystal(
        ring, ring, marks=marks, clarity=clarity, rim=radius * rng.uniform(0.05, 0.16), convex=False
    )


def lump(rng: Generator, radius: float, corners: int) -> Crystal:
    """An opaque piece of no regular shape: angular with few corners, rounded with many."""
    angles = (np.arange(corners) + rng.uniform(-0.4, 0.4, corners)) * 2 * np.pi / corners
    waves = sum(
        rng.uniform(0, 0.36 / order) * np.cos(order * angles + rng.uniform(0, 7)) for order in (2, 3, 4, 5)
    )
    reach = radius * (1 + waves + rng.normal(0, 0.8 / corners, corners))
    ring = np.stack([reach * np.cos(angles), reach * np.sin(angles), np.zeros(corners)], axis=1)
    return Crystal(ring, ring, convex=False)
