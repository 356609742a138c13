"""Score the outlines on simulated particles, and draw those of large real frames for a look.

Usage: python benchmarks/outlines.py [CAMPAIGNS PICTURES_FOLDER]
"""

import argparse
from pathlib import Path

import cv2
import numpy as np

import cloudhabit
from cloudhabit.particles.labels.joining import read_frames
from cloudhabit.particles.outline import find_outlines
from cloudhabit.particles.probes.cpi.probe import CPI
from cloudhabit.particles.probes.cpi.simulation import silhouettes

SIMULATED, REAL = 500, 200
MIN_LONG_PX, MIN_SHORT_PX = 200, 60
CELL_PX, COLUMNS, ROWS = 190, 7, 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("campaigns", "pictures"):
        parser.add_argument(name, type=Path, nargs="?")
    given = parser.parse_args()
    for kind in (silhouettes.shaded, silhouettes.transparent):
        photos = [
            kind(np.random.default_rng([1, number])) for number in range(SIMULATED)
        ]  # seed 0 was learnt
        for title, model in (("one threshold", None), ("with the network", CPI.outline_model)):
            outlines = find_outlines([photo.levels for photo in photos], [0] * SIMULATED, model)
            median, low = np.quantile(
                list(map(silhouettes.overlap, outlines, photos, strict=True)), [0.5, 0.05]
            )
            print(f"{kind.__name__}, {title}: median IoU {median:.3f}, 5th centile {low:.3f}")
    if given.pictures:
        draw_real(given.campaigns, given.pictures)


def draw_real(campaigns: Path, folder: Path) -> None:
    table = cloudhabit.extract(campaigns).set_index("particle_id")
    sides = table[["width", "height"]]
    large = table[(sides.max(axis=1) > MIN_LONG_PX) & (sides.min(axis=1) > MIN_SHORT_PX)]
    cells = [cell(levels) for levels in read_frames(large.sample(REAL, random_state=1))]
    cells += [np.full_like(cells[0], 255)] * (-len(cells) % (COLUMNS * ROWS))
    folder.mkdir(parents=True, exist_ok=True)
    for number, page in enumerate(np.reshape(cells, (-1, ROWS, COLUMNS, *cells[0].shape))):
        cv2.imwrite(str(folder / f"{number}.png"), np.vstack([np.hstack(row) for row in page]))


def cell(levels: np.ndarray) -> np.ndarray:
    zoom = CELL_PX / max(levels.shape)
    picture = cv2.resize(levels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    picture = cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR)
    if outline := find_outlines([levels], [0], CPI.outline_model)[0]:
        cv2.polylines(picture, [(outline.points * zoom / outline.zoom).astype(np.int32)], True, (0, 0, 255))
    height, width = picture.shape[:2]
    return np.pad(picture, ((0, CELL_PX + 4 - height), (0, CELL_PX + 4 - width), (0, 0)), constant_values=255)


if __name__ == "__main__":
    main()
