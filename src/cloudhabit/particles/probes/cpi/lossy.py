"""Mending a sheet that went through JPEG, which keeps its brightness sharp but leaves ripples by edges."""

import cv2
import numpy as np

from cloudhabit.errors import InputError
from cloudhabit.particles.probes.cpi.palette import INK, LEVEL_OF_LUMA, PAPER, PAPER_LUMA, SATURATED
from cloudhabit.particles.probes.cpi.sheets import (
    HEADER_HEIGHT,
    MIN_SIDE,
    SIZE_HEIGHT,
    SIZE_WIDTH,
    Box,
    fill,
    has_printed_sizes,
    reading_order,
    rectangles,
)

TEXT_LUMA = 128
DARK_LUMA = 30  # below it the palette varies in blue, and brightness tells little
MAX_RIPPLE = 4.6  # about quality 70
# A line lies in a frame if it is darker than paper by so many ripples, or nearly all black.
MIN_EVIDENCE, MIN_SPREAD, MIN_PLAIN = 0.4, 1.5, 0.1
MAX_ROUNDS = 4


def ripple(luma: np.ndarray) -> float:
    """How far the header's ink has strayed from black, on average."""
    header = luma[:HEADER_HEIGHT]
    return float(header[header < TEXT_LUMA].mean()) if header.min() < TEXT_LUMA else 0.0


def mend(luma: np.ndarray, coloured: np.ndarray | None) -> tuple[np.ndarray, list[Box]]:
    """The sheet with clean paper and ink, and its frames. `coloured` are the levels that its colours give."""
    if ripple(luma) > MAX_RIPPLE:
        raise InputError(
            "the sheet's JPEG quality is under 70, which blurs its frames; use the file that CPIview wrote"
        )
    boxes = _find_frames(luma)
    plain_grey = coloured is None and np.median(luma[:3]) > PAPER_LUMA + 1
    levels = luma if plain_grey else LEVEL_OF_LUMA[luma]
    if coloured is not None:
        levels = np.where((luma < DARK_LUMA) & (coloured != SATURATED), coloured, levels)
    sheet = np.where(luma < TEXT_LUMA, np.uint8(INK), np.uint8(PAPER))
    for box in boxes:
        box.of(sheet)[:] = box.of(levels)
    inked, black, corner = sheet.copy(), 3 + 6 * ripple(luma), np.s_[-SIZE_HEIGHT:, :SIZE_WIDTH]
    for box in boxes:
        box.of(inked)[corner][box.of(luma)[corner] < black] = INK
    return inked if has_printed_sizes([box.of(inked) for box in boxes]) else sheet, boxes


def _find_frames(luma: np.ndarray) -> list[Box]:
    """Solid patches are seeds. One pixel may be a ripple, so whole lines decide where a frame ends."""
    noise = 1 + 2.5 * ripple(luma)
    darkness = (np.median(luma[:3]) - luma).astype(np.float32) / noise
    darkness[:HEADER_HEIGHT] = 0
    inked = luma < 4 * noise
    seeds = (darkness > 1.5).view(np.uint8)
    marked = cv2.morphologyEx(seeds, cv2.MORPH_OPEN, np.ones((MIN_SIDE - 1,) * 2), borderValue=0)
    # Bare paper has a mean of 0 here, whatever text stands on it.
    evidence = np.where(inked, np.nan, darkness.clip(-3, 3))
    boxes: list[Box] = []
    for _ in range(MAX_ROUNDS):
        if (found := rectangles(marked)) == boxes:
            break
        boxes = [_fit(box, evidence) for box in found]
        marked = fill(np.zeros_like(marked), boxes)
    return reading_order([box for box in rectangles(marked) if min(box.width, box.height) >= MIN_SIDE])


def _fit(box: Box, evidence: np.ndarray) -> Box:
    """Move each side in while it lies on paper, then out while it does not."""
    spans = [[box.y, box.y + box.height], [box.x, box.x + box.width]]
    for outwards in (False, True, True):
        for axis in (0, 1):
            lines, span = np.moveaxis(evidence, axis, 0)[:, slice(*spans[1 - axis])], spans[axis]
            if outwards:
                while span[0] > 0 and _in_frame(lines[span[0] - 1]):
                    span[0] -= 1
                while span[1] < len(lines) and _in_frame(lines[span[1]]):
                    span[1] += 1
            else:
                while span[1] - span[0] > 1 and not _in_frame(lines[span[0]]):
                    span[0] += 1
                while span[1] - span[0] > 1 and not _in_frame(lines[span[1] - 1]):
                    span[1] -= 1
    (top, bottom), (left, right) = spans
    return Box(left, top, right - left, bottom - top)


def _in_frame(line: np.ndarray) -> bool:
    plain = line[~np.isnan(line)]
    return (
        len(plain) <= MIN_PLAIN * len(line)
        or float(plain.mean()) > MIN_EVIDENCE + MIN_SPREAD / len(plain) ** 0.5
    )
