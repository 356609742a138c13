"""Compare `d_max_um` with the size that CPIview printed on each frame.

Usage: python benchmarks/sizes.py CAMPAIGNS_FOLDER
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from cloudhabit.particles.outline import find_outlines
from cloudhabit.particles.probes.cpi import sheets
from cloudhabit.particles.probes.cpi.clock import lines
from cloudhabit.particles.probes.cpi.clock.fonts import fonts
from cloudhabit.particles.probes.cpi.palette import INK
from cloudhabit.particles.probes.cpi.pictures import decode
from cloudhabit.particles.probes.cpi.probe import CPI

SIZE_BINS_UM = [0, 30, 50, 100, 300, 1000, np.inf]
# CPIview calls a particle focused if over 40 % of its outline is steep. Here steep is 25 levels a pixel.
MIN_SHARP_SHARE, MIN_GRADIENT = 0.4, 25


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("campaigns", type=Path, help="a folder with one folder of PNG sheets per campaign")
    frames = pd.DataFrame(
        row for path in sorted(parser.parse_args().campaigns.glob("*/*.png")) for row in compare(path)
    )
    illegible, zero = frames.printed_um.isna().sum(), (frames.printed_um == 0).sum()
    print(f"{len(frames):,} frames carry a size: {illegible:,} illegible, {zero:,} zero")
    sized = frames[frames.printed_um > 0]
    print(f"In {sized.d_max_um.isna().sum():,} of the other {len(sized):,} we find no particle")
    sized = sized.dropna().assign(error=lambda each: 100 * (each.d_max_um / each.printed_um - 1))
    focused = sized[sized.sharp_share > MIN_SHARP_SHARE]
    for title, chosen in (("In focus", focused), ("All", sized)):
        groups = dict(list(chosen.groupby(pd.cut(chosen.printed_um, SIZE_BINS_UM), observed=True)))
        large = chosen[chosen.printed_um > 100]
        groups |= {"over 100": large} | {
            f"over 100, {name}": each for name, each in large.groupby("campaign")
        }
        print(f"\n{title}, by printed size in µm; errors in %")
        print(
            pd.DataFrame({name: summary(each.error) for name, each in groups.items()}).T.round(2).to_string()
        )


def summary(errors: pd.Series) -> dict[str, float]:
    size = errors.abs()
    return {
        "count": len(errors),
        "median |error|": size.median(),
        "90th centile": size.quantile(0.9),
        "bias": errors.median(),
    }


def compare(path: Path) -> Iterator[dict]:
    sheet = decode(path.read_bytes()).levels
    boxes = sheets.find_frames(sheet)
    if not sheets.has_printed_sizes([box.of(sheet) for box in boxes]):
        return
    for (_, levels), printed_um in zip(sheets.cut_frames(sheet), printed_sizes(sheet, boxes), strict=True):
        yield {
            "campaign": path.parent.name,
            "printed_um": printed_um,
            "d_max_um": CPI.measure(levels).get("d_max_um"),
            "sharp_share": sharp_share(levels),
        }


def printed_sizes(sheet: np.ndarray, boxes: list[sheets.Box]) -> Iterator[float]:
    """NaN where black ice hides a digit."""
    font = fonts("stamp")[0]
    page = np.pad(
        np.where(sheet == INK, lines.INKED, lines.BLANK).astype(np.uint8),
        (0, 64),
        constant_values=lines.BLANK,
    )
    x = np.array([box.x for box in boxes])
    top = np.array([box.y + box.height - sheets.SIZE_HEIGHT for box in boxes])
    readings = lines.read(page, lines.Placed(lines.line_of(font, ("9999",), font.left), x, top - font.top))
    for left, y, reading in zip(x, top, readings, strict=True):
        digits = reading.text.partition(lines.DOUBT)[0]
        after = page[y : y + sheets.SIZE_HEIGHT, left + round(len(digits) * font.digit_width) + 1 :][:, :6]
        yield float(digits) if digits and (after == lines.INKED).sum() < 8 else np.nan


def sharp_share(levels: np.ndarray) -> float:
    if (outline := find_outlines([levels], [0], CPI.outline_model)[0]) is None:
        return 0
    gradient = np.hypot(*(cv2.Sobel(levels, cv2.CV_32F, dx, 1 - dx, scale=1 / 8) for dx in (0, 1)))
    x, y = outline.points[:, 0].T // outline.zoom
    return float(np.mean(gradient[y, x] > MIN_GRADIENT))


if __name__ == "__main__":
    main()
