"""Pictures that no probe took, from which a model learns to decline."""

import string

import cv2
import numpy as np
from numpy.random import Generator

from cloudhabit.particles.probes.cpi.simulation.growth import between
from cloudhabit.particles.probes.cpi.simulation.textures import fractal, mottle

SHAPE = (96, 96)


def simulate_foreign(rng: Generator) -> np.ndarray:
    picture = (_sky, _sky, _sky, _cloudlets, _cloudlets, _streaks, _clutter, _page)[rng.integers(8)](rng)
    picture = cv2.GaussianBlur(picture.astype(np.float32), (0, 0), rng.uniform(0.3, 0.7))
    return cv2.normalize(picture, None, rng.uniform(0, 90), rng.uniform(160, 255), cv2.NORM_MINMAX, cv2.CV_8U)


def _sky(rng: Generator) -> np.ndarray:
    """Clouds over a gradient, often above a dark skyline."""
    height = np.linspace(0, 1, SHAPE[0])[:, None]
    stretch = rng.uniform(1, 4)
    cover = fractal(rng, SHAPE, rng.uniform(0.6, 1.3), stretch) + rng.normal(0, 0.6)
    clouds = 1 / (1 + np.exp(-cover * rng.uniform(1, 9)))
    shading = 1 + rng.uniform(0, 0.4) * fractal(rng, SHAPE, rng.uniform(0.7, 1.3), stretch)
    sky = 1 + height * rng.normal(0.3, 0.5) + clouds * shading * rng.choice([1, 1, -0.6])
    skyline = rng.uniform(0.7, 1.25) + rng.uniform(0, 0.05) * fractal(rng, SHAPE, 0.6)[0]
    ground = sky.min() - rng.uniform(0, 1) + rng.uniform(0, 0.25) * fractal(rng, SHAPE, 0.2, 2)
    return np.where(height > skyline, ground, sky)


def _cloudlets(rng: Generator) -> np.ndarray:
    """A layer of small clouds, which shrink towards the horizon."""
    wide = (3 * SHAPE[0], 3 * SHAPE[1])
    grain = between(rng, 3, 20)
    cells = mottle(rng, wide, grain, grain * between(rng, 0.8, 3)) + 0.4 * fractal(rng, wide, 0.3)
    cover = cells + rng.uniform(0, 1.2) * fractal(rng, wide, 1.2) + rng.normal(0, 0.5)
    layer = np.tanh(cover * rng.uniform(0.3, 1.5)) + rng.uniform(0, 1) * mottle(rng, wide, wide[0])
    y, x = np.indices(wide, np.float32) / wide[0]
    distance = 1 / (1 - y * (tilt := rng.uniform(0, 0.7)))
    rows, columns = y * distance * (1 - tilt) * wide[0], (0.5 + (x - 0.5) * distance * (1 - tilt)) * wide[1]
    seen = cv2.remap(layer.astype(np.float32), columns, rows, cv2.INTER_LINEAR)
    return cv2.resize(seen, SHAPE, interpolation=cv2.INTER_AREA)


def _streaks(rng: Generator) -> np.ndarray:
    """Fibres or a veil, with none of a camera's noise."""
    streaks = fractal(rng, SHAPE, rng.uniform(0.7, 1.6), between(rng, 1.5, 8))
    y, x = np.indices(SHAPE, np.float32)
    bent = y + rng.uniform(0, 9) * mottle(rng, SHAPE, 70) + rng.normal(0, 0.4) * x
    fibres = cv2.remap(streaks, x, bent, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    return np.maximum(fibres, rng.uniform(-3, 0.3)) + rng.normal(0, 2.5) * y / SHAPE[0]


def _clutter(rng: Generator) -> np.ndarray:
    """Overlapping shapes of every size, which have the statistics of everyday photos."""
    picture = np.full(SHAPE, rng.random(), np.float32)
    for size in np.sort(rng.pareto(1, rng.integers(15, 120)) * 3 + 2)[::-1].clip(max=60).astype(int).tolist():
        x, y = rng.integers(SHAPE[0], size=2).tolist()
        if rng.random() < 0.5:
            cv2.circle(picture, (x, y), size, rng.random(), -1)
        else:
            cv2.rectangle(picture, (x, y, size * 2, int(size * rng.uniform(0.3, 3))), rng.random(), -1)
    return picture + 0.1 * mottle(rng, SHAPE, 30)


def _page(rng: Generator) -> np.ndarray:
    page = np.full(SHAPE, 255, np.uint8)
    scale = rng.uniform(0.2, 0.8)
    for baseline in range(rng.integers(8, 30), SHAPE[0], round(scale * rng.uniform(32, 60))):
        line = "".join(rng.choice(list(string.ascii_letters + " " * 9), rng.integers(5, 30)))
        cv2.putText(page, line, (int(rng.integers(12)), baseline), cv2.FONT_HERSHEY_SIMPLEX, scale, 0)
    return page if rng.random() < 0.7 else 255 - page
