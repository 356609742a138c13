"""Cutting the frames out of a sheet."""

from typing import NamedTuple

import cv2
import numpy as np

from cloudhabit.particles.palette import INK

SHEET_SHAPE = (1024, 792)
HEADER_HEIGHT = 27
# No stroke of text is this thick, and no frame this thin.
MIN_SIDE = 6
# CPIview prints up to four digits of a size on this corner, at the frame's lower left.
SIZE_HEIGHT, SIZE_WIDTH, DIGIT_WIDTH = 9, 31, 8
MIN_DIGIT_PIXELS = 16


class Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    def of(self, levels: np.ndarray) -> np.ndarray:
        return levels[self.y : self.y + self.height, self.x : self.x + self.width]


def paper_level(levels: np.ndarray) -> int:
    """The commonest level above the header's text."""
    return int(np.bincount(levels[:3].ravel()).argmax())


def cut_frames(sheet: np.ndarray) -> list[tuple[Box, np.ndarray]]:
    """Each frame's place and pixels, in reading order, with printed sizes painted out."""
    boxes = find_frames(sheet)
    frames = [box.of(sheet).copy() for box in boxes]
    if has_printed_sizes(frames):
        for frame in frames:
            _paint_out_size(frame)
    return list(zip(boxes, frames, strict=True))


def find_frames(sheet: np.ndarray) -> list[Box]:
    """The frames' rectangles, in reading order.

    Outside its frames a sheet holds only paper and ink, so any other level marks a frame. Such a
    patch can fall short of the frame, or fall in two, where the particle is as black as ink.
    """
    paper = paper_level(sheet)
    marked = (sheet != paper) & (sheet != INK)
    patches, _ = cv2.findContours(marked.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    boxes = _merge([Box(*cv2.boundingRect(patch)) for patch in patches])
    boxes = _merge([_grow(box, sheet, paper) for box in boxes])
    return _reading_order([box for box in boxes if min(box.width, box.height) >= MIN_SIDE])


def _grow(box: Box, sheet: np.ndarray, paper: int) -> Box:
    """Push each side out until it meets paper."""
    if max(box.width, box.height) < MIN_SIDE:
        return box
    left, top, right, bottom = box.x, box.y, box.x + box.width, box.y + box.height
    while bottom < sheet.shape[0] and paper not in sheet[bottom, left:right]:
        bottom += 1
    while top > HEADER_HEIGHT and paper not in sheet[top - 1, left:right]:
        top -= 1
    while left > 0 and paper not in sheet[top:bottom, left - 1]:
        left -= 1
    while right < sheet.shape[1] and paper not in sheet[top:bottom, right]:
        right += 1
    return Box(left, top, right - left, bottom - top)


def _merge(boxes: list[Box]) -> list[Box]:
    """Join boxes that overlap. Frames never do."""
    merged: list[Box] = []
    starts, ends = np.empty((len(boxes), 2), int), np.empty((len(boxes), 2), int)
    for box in sorted(boxes, key=lambda box: -box.width * box.height):
        start, end = (box.x, box.y), (box.x + box.width, box.y + box.height)
        count = len(merged)
        hits = np.flatnonzero(((starts[:count] < end) & (ends[:count] > start)).all(axis=1))
        if hits.size:
            at = hits[0]
            starts[at], ends[at] = np.minimum(starts[at], start), np.maximum(ends[at], end)
            merged[at] = Box(*starts[at].tolist(), *(ends[at] - starts[at]).tolist())
        else:
            starts[count], ends[count] = start, end
            merged.append(box)
    return merged if len(merged) == len(boxes) else _merge(merged)


def _reading_order(boxes: list[Box]) -> list[Box]:
    """Row by row from the left. The tops in one row differ by a pixel or two."""
    row_top, keyed = -MIN_SIDE, []
    for box in sorted(boxes, key=lambda box: box.y):
        if box.y - row_top >= MIN_SIDE:
            row_top = box.y
        keyed.append((row_top, box))
    return [box for _, box in sorted(keyed)]


def has_printed_sizes(frames: list[np.ndarray]) -> bool:
    """Whether nearly every frame has a digit's worth of ink in its corner."""
    inked = sum(
        np.count_nonzero(frame[-SIZE_HEIGHT:, :DIGIT_WIDTH] == INK) >= MIN_DIGIT_PIXELS for frame in frames
    )
    return bool(inked > 0.8 * len(frames))


def _paint_out_size(frame: np.ndarray) -> None:
    """Give each inked pixel of the corner the weighted mean of the pixels around it, in place."""
    corner = frame[-SIZE_HEIGHT - 3 :, : SIZE_WIDTH + 3]
    inked = corner == INK
    inked[:-SIZE_HEIGHT] = inked[:, SIZE_WIDTH:] = False
    sums = cv2.GaussianBlur(corner.astype(np.float32), (7, 7), 0.9)
    weights = cv2.GaussianBlur((~inked).astype(np.float32), (7, 7), 0.9)
    corner[inked] = np.rint(sums[inked] / np.maximum(weights[inked], 1e-9))
