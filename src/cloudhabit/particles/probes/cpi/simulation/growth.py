"""How crystals make up a particle of each habit."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from cloudhabit.particles.probes.cpi.simulation import solids
from cloudhabit.particles.probes.cpi.simulation.solids import Crystal, any_orientation, orientation, spin


@dataclass(frozen=True)
class Particle:
    crystals: list[Crystal]
    size_px: float  # the longer side of its upright bounding box
    rime: float = 0.0  # from 0, none, to 1, graupel
    roughness: float = 0.0  # of the outline, as a share of the size
    rounding: float = 0.0  # the most that sublimation may have taken off its corners, likewise


def between(rng: Generator, low: float, high: float) -> float:
    """A draw that is uniform in the logarithm, as sizes roughly are."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _clarity(rng: Generator, opaque_share: float) -> float:
    return rng.uniform(0, 0.15) if rng.random() < opaque_share else rng.uniform(0.35, 1.1)


def _chip(rng: Generator, radius: float, clarity: float) -> Crystal:
    """A blocky crystal, lying any way."""
    return solids.column(rng, radius * 0.8, radius * rng.uniform(0.7, 2.2), clarity).moved(
        any_orientation(rng)
    )


def _with_attachment(rng: Generator, crystal: Crystal, radius: float) -> list[Crystal]:
    if rng.random() > 0.18:
        return [crystal]
    return [crystal, _chip(rng, radius, 0).moved(np.eye(3), _on(rng, crystal))]


def _on(rng: Generator, crystal: Crystal) -> np.ndarray:
    return rng.dirichlet([0.5, 0.5]) @ rng.choice(crystal.corners, 2)


def column(rng: Generator) -> Particle:
    length = 2 * between(rng, 1.35, 5 if rng.random() < 0.65 else 16)
    clarity = _clarity(rng, 0.45)
    grow = solids.bullet if length > 5 and rng.random() < 0.15 else solids.column
    turn = orientation(rng, 90 - abs(rng.normal(0, 15)))
    crystals = _with_attachment(rng, grow(rng, 1, length, clarity).moved(turn), 0.4)
    return Particle(
        crystals,
        between(rng, 22 + 2 * length, 170),
        roughness=rng.uniform(0, 0.05) / length,
        rounding=0.4 / length,
    )


def _sector_plate(rng: Generator, clarity: float) -> list[Crystal]:
    """Six flat arms around a hub. One may have broken off."""
    breadth, hub = rng.uniform(0.12, 0.36), rng.uniform(0.15, 0.5)
    crystals = [solids.thin_plate(rng, hub, clarity)]
    arm = solids.thin_plate(rng, breadth, clarity, 0.45 - breadth).moved(np.eye(3), np.array([0, 0.55, 0]))
    for angle in (np.arange(6) * np.pi / 3)[: 6 - (rng.random() < 0.2)]:
        crystals.append(arm.moved(spin(angle) * rng.uniform(0.8, 1.1)))
    return crystals


def flat_plate(rng: Generator) -> Particle:
    """A thin hexagon, sector plate, stellar or dendrite. Most are nearly clear."""
    clarity, kind = _clarity(rng, 0.12), rng.random()
    if kind < 0.36:
        crystals = _with_attachment(rng, solids.thin_plate(rng, 1, clarity), rng.uniform(0.08, 0.2))
    else:
        crystals = _sector_plate(rng, clarity) if kind < 0.72 else [solids.branched_plate(rng, 1, clarity)]
    turn = orientation(rng, rng.uniform(0, 55))
    return Particle([each.moved(turn) for each in crystals], between(rng, 80, 180), 0, rng.uniform(0, 0.006))


def plate(rng: Generator) -> Particle:
    if rng.random() < 0.38:
        return flat_plate(rng)
    crystal = solids.plate(rng, 1, between(rng, 0.18, 1.3), _clarity(rng, 0.35))
    crystal = crystal.moved(orientation(rng, rng.uniform(0, 52)))
    crystals = _with_attachment(rng, crystal, rng.uniform(0.12, 0.3))
    return Particle(crystals, between(rng, 36, 150), roughness=rng.uniform(0, 0.012), rounding=0.09)


def _rosette(rng: Generator, arms: int, length: float, clarity: float) -> list[Crystal]:
    """Bullets of unit radius from one centre. Three stand clear; the rest point anywhere."""
    clear = min(arms, int(rng.integers(3, 7)))
    fan = 2 * np.pi * min(1, rng.uniform(0.7, 1.5))
    azimuths = (np.arange(clear) + rng.uniform(-0.3, 0.3, clear)) * fan / clear + rng.uniform(0, 7)
    turns = [orientation(rng, rng.normal(90, 20), azimuth) for azimuth in azimuths]
    turns += [any_orientation(rng) for _ in range(arms - clear)]
    bullets = [
        solids.bullet(rng, rng.uniform(0.75, 1.2), length * rng.uniform(0.7, 1.2), clarity).moved(turn)
        for turn in turns
    ]
    return [*bullets, solids.lump(rng, rng.uniform(0.9, 1.7), 9)]


def bullet_rosette(rng: Generator) -> Particle:
    length = between(rng, 5, 10 if rng.random() < 0.6 else 17)
    crystals = _rosette(rng, int(rng.integers(4, 13)), length, _clarity(rng, 0.45))
    return Particle(
        crystals, between(rng, 35 + 4 * length, 180), roughness=rng.uniform(0, 0.007), rounding=0.25 / length
    )


def budding_rosette(rng: Generator) -> Particle:
    crystals = _rosette(rng, int(rng.integers(4, 9)), between(rng, 2.9, 4.6), _clarity(rng, 0.65))
    return Particle(crystals, between(rng, 30, 110), roughness=rng.uniform(0, 0.014), rounding=0.07)


def _monomer(rng: Generator, kind: str, clarity: float) -> list[Crystal]:
    """One part of an aggregate, of about unit radius."""
    radius = between(rng, 0.4, 1.3)
    if kind == "plate":
        crystal = solids.plate(rng, radius, radius * between(rng, 0.06, 0.4), clarity)
        return [crystal.moved(orientation(rng, min(abs(rng.normal(0, 45)), 85)))]
    if kind == "wafer":
        return [solids.thin_plate(rng, radius, clarity).moved(orientation(rng, rng.uniform(0, 70)))]
    if kind == "column":
        crystal = solids.column(rng, radius * between(rng, 0.14, 0.55), radius * 2.6, clarity)
        return [crystal.moved(orientation(rng, rng.normal(90, 25)))]
    if kind == "rosette":
        length = rng.uniform(3, 8)
        return [arm.moved(np.eye(3) * 1.2 / length) for arm in _rosette(rng, 5, length, clarity)]
    return [_chip(rng, radius, clarity) if rng.random() < 0.6 else solids.lump(rng, radius, 8)]


def _crossed_columns(rng: Generator) -> Particle:
    """Columns that lie across each other. Unlike a rosette's arms, they share no centre."""
    length, clarity = between(rng, 7, 26), _clarity(rng, 0.6)
    crystals: list[Crystal] = []
    place, azimuth = np.zeros(3), rng.uniform(0, 7)
    for _ in range(rng.choice([2, 2, 3, 3, 4, 6])):
        own = length * rng.uniform(0.5, 1.1)
        azimuth += rng.uniform(0.4, np.pi - 0.4)
        turn = orientation(rng, rng.normal(90, 12), azimuth)
        centre = place + turn[:, 2] * own * rng.uniform(0.1, 0.45)
        crystals.append(solids.column(rng, rng.uniform(0.7, 1.3), own, clarity).moved(turn, centre))
        place = centre + turn[:, 2] * own * rng.uniform(-0.1, 0.45)
    for _ in range(rng.integers(5)):
        chip = _chip(rng, rng.uniform(0.5, 1.4), 0)
        crystals.append(chip.moved(np.eye(3), _on(rng, crystals[rng.integers(2)])))
    return Particle(crystals, between(rng, 110, 190), roughness=rng.uniform(0, 0.005), rounding=0.01)


def aggregate(rng: Generator) -> Particle:
    if rng.random() < 0.16:
        return _crossed_columns(rng)
    parts = ["plate", "wafer", "column", "chip", "rosette"]
    kinds = rng.choice(parts, rng.integers(1, 4), p=[0.3, 0.12, 0.22, 0.26, 0.1])
    count = rng.integers(3, 7) if "rosette" in kinds else round(between(rng, 4, 44))
    opaque_share, spacing = rng.uniform(0, 1), rng.uniform(0.35, 0.9)
    crystals: list[Crystal] = []
    for _ in range(count):
        part = _monomer(rng, rng.choice(kinds), _clarity(rng, opaque_share))
        shift = np.zeros(3)
        if crystals:
            # The newcomer overlaps an earlier crystal, with its far side pointing away.
            host = crystals[rng.integers(len(crystals))].corners
            outward = rng.choice(host) - host.mean(axis=0)
            own = np.vstack([crystal.corners for crystal in part])
            shift = host.mean(axis=0) + outward * 0.9 - own[(own @ outward).argmin()] * spacing
        crystals += [crystal.moved(np.eye(3), shift) for crystal in part]
    if count > 7 and rng.random() < 0.6:
        middle = np.vstack([crystal.corners for crystal in crystals]).mean(axis=0)
        crystals.append(solids.lump(rng, rng.uniform(0.9, 1.7), 10).moved(np.eye(3), middle))
    return Particle(crystals, between(rng, 110, 190), roughness=rng.uniform(0, 0.012), rounding=0.015)


def compact_irregular(rng: Generator) -> Particle:
    """One to three overlapping lumps, with blocks, knobs and often small teeth half sunk in them."""
    lumps = [solids.lump(rng, 1, int(rng.choice([7, 9, 12, 24])))]
    for _ in range(rng.choice(3, p=[0.3, 0.4, 0.3])):
        lobe = solids.lump(rng, rng.uniform(0.5, 0.85), int(rng.choice([6, 8, 12])))
        lumps.append(lobe.moved(np.eye(3), rng.choice(lumps[0].top) * rng.uniform(0.8, 1.3)))
    edge = np.vstack([lump.top for lump in lumps])
    crystals = list(lumps)
    for _ in range(rng.integers(1, 10)):
        radius = between(rng, 0.2, 0.7)
        part = _chip(rng, radius, _clarity(rng, 0.8)) if rng.random() < 0.5 else solids.lump(rng, radius, 12)
        crystals.append(part.moved(np.eye(3), rng.choice(edge) * rng.uniform(0.65, 1.03)))
    jagged = rng.random() < 0.4
    for _ in range(jagged * rng.integers(6, 22)):
        tooth = _chip(rng, between(rng, 0.1, 0.3), _clarity(rng, 0.8))
        crystals.append(tooth.moved(np.eye(3), rng.choice(edge) * rng.uniform(0.9, 1.1)))
    squeeze = orientation(rng, 0) @ np.diag([1, rng.uniform(0.65, 1), 1])
    crystals = [crystal.moved(squeeze) for crystal in crystals]
    size_px = between(rng, 50 if jagged else 26 * len(lumps) ** 0.5, 135)
    return Particle(crystals, size_px, roughness=rng.uniform(0, 0.022), rounding=0.02 if jagged else 0.04)


def rimed(rng: Generator) -> Particle:
    grow = (aggregate, compact_irregular, column, plate)[rng.choice(4, p=[0.42, 0.38, 0.12, 0.08])]
    crystals = [replace(each, clarity=each.clarity * (rng.random() < 0.45)) for each in grow(rng).crystals]
    return Particle(crystals, between(rng, 100, 190), rime=rng.uniform(0.45, 1), roughness=0.008)


ICE: dict[str, Callable[[Generator], Particle]] = {
    grow.__name__: grow
    for grow in (aggregate, budding_rosette, bullet_rosette, column, compact_irregular, plate, rimed)
}
