"""Seeded sets of simulated pictures. A larger set begins with the smaller one."""

import zlib
from collections.abc import Sequence
from functools import partial

import cv2
import numpy as np

from cloudhabit.core.parallel import ordered_map, usable_cores
from cloudhabit.ml.data.datasets import Dataset
from cloudhabit.ml.data.splits import SPLITS
from cloudhabit.models.preprocessing import stretch_square
from cloudhabit.particles.probes.cpi.simulation.foreign import simulate_foreign
from cloudhabit.particles.probes.cpi.simulation.particles import simulate_frame
from cloudhabit.particles.probes.probe import FOREIGN

JOB_SIZE = 100


def simulate_set(kinds: Sequence[str], count: int, held_out: int, seed: int) -> Dataset:
    """`count` training pictures of each kind, and `held_out` more for each of the other splits."""
    splits = [split for split in SPLITS[1:] for _ in range(held_out)] + ["train"] * count
    wanted = [(kind, number) for kind in kinds for number in range(len(splits))]
    jobs = [wanted[start : start + JOB_SIZE] for start in range(0, len(wanted), JOB_SIZE)]
    images = [image for made in ordered_map(partial(_simulate, seed), jobs, usable_cores()) for image in made]
    rows = []
    for kind, number in wanted:
        name = f"simulated-{seed}-{kind}-{number}"
        row = {
            "id": name,
            "group": name,
            "family": name,
            "source": name,
            "label": kind,
            "split": splits[number],
        }
        rows.append(row | {"origin": "simulated", "labelled_by": "simulator"})
    return Dataset.of(rows, images, kinds)


def _simulate(seed: int, wanted: list[tuple[str, int]]) -> list[np.ndarray]:
    images = []
    for kind, number in wanted:
        rng = np.random.default_rng([seed, zlib.crc32(kind.encode()), number])
        image = simulate_foreign(rng) if kind == FOREIGN else simulate_frame(rng, kind, True)
        if max(image.shape) < 56 and rng.random() < 0.25:  # as other tools enlarge a small frame: in blocks
            image = cv2.resize(image, (112, 112), interpolation=cv2.INTER_NEAREST_EXACT)
        elif rng.random() < 0.2:  # and as they stretch any frame
            image = stretch_square(image, 112)
        images.append(image)
    return images
