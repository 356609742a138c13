"""Generated skies, which stand in for the collections in tests and trial runs. They teach nothing real."""

import cv2
import numpy as np

from cloudhabit.sky.cover import NOT_SKY
from cloudhabit.sky.genera import GENERA
from cloudhabit.sky.photos import Photo
from cloudhabit.sky.training.collections import Sample

SIDE = 128
# Cells across and down, the share covered, the greatest opacity, and the cloud's grey level.
LOOKS = {
    "Ac": (16, 16, 0.5, 1.0, 225),
    "As": (2, 3, 1.0, 1.0, 185),
    "Cb": (2, 2, 0.6, 1.0, 120),
    "Cc": (40, 40, 0.45, 0.7, 245),
    "Ci": (2, 20, 0.3, 0.5, 245),
    "Cs": (2, 4, 0.95, 0.5, 235),
    "Ct": (1, 40, 0.04, 1.0, 250),
    "Cu": (5, 6, 0.25, 1.0, 245),
    "Ns": (3, 3, 1.0, 1.0, 90),
    "Sc": (6, 12, 0.8, 1.0, 170),
    "St": (1, 2, 1.0, 1.0, 140),
}


def generate_sky(genus: str, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A photo, and each pixel's class."""
    across, down, covered, opacity, grey = LOOKS[genus]
    field = _noise(rng, across, down) + 0.25 * _noise(rng, 3 * across, 3 * down)
    edge = np.quantile(field, 1 - covered) - (covered == 1)
    cloud = opacity * np.clip(3 * (field - edge), 0, 1)[..., None]
    down_the_picture = np.linspace(0, 1, SIDE)[:, None, None]
    blue = np.array([60, 115, 200]) + down_the_picture * np.array([50, 45, 25])
    pixels = (1 - cloud) * blue + cloud * (grey + 8 * field[..., None]) * np.array([0.96, 0.98, 1])
    truth = np.digitize(cloud[..., 0], (0.1, 0.6)).astype(np.uint8)
    ground = down_the_picture[..., 0] > rng.uniform(0.75, 1.2) + 0.03 * _noise(rng, 8, 1)
    grass = rng.uniform((20, 50, 10), (60, 90, 30)) + rng.normal(0, 10, (ground.sum(), 1))
    pixels[ground], truth[ground] = grass, NOT_SKY
    pixels = pixels * rng.uniform(0.9, 1.05) + rng.normal(0, 2, pixels.shape)
    return pixels.clip(0, 255).astype(np.uint8), truth


def generate_samples(count: int, seed: int = 0) -> list[Sample]:
    rng, samples = np.random.default_rng(seed), []
    for number, genus in enumerate(np.resize(list(GENERA), count).tolist()):
        pixels, truth = generate_sky(genus, rng)
        photo = Photo(pixels, np.ones(truth.shape, bool), (SIDE, SIDE))
        samples.append(Sample("generated", str(number), photo, genus, truth))
    return samples


def _noise(rng: np.random.Generator, across: int, down: int) -> np.ndarray:
    return cv2.resize(rng.normal(size=(down, across)), (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
