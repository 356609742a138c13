"""Cutting the frames out of a sheet."""

from collections import defaultdict
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from cloudhabit.particles.probes.cpi.palette import INK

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


def cut_frames(sheet: np.ndarray, boxes: list[Box] | None = None) -> list[tuple[Box, np.ndarray]]:
    """Each frame's place and pixels, in reading order, with printed sizes painted out."""
    boxes = find_frames(sheet) if boxes is None else boxes
    frames = [box.of(sheet).copy() for box in boxes]
    if has_printed_sizes(frames):
        _paint_out_sizes(frames)
    return list(zip(boxes, frames, strict=True))


def find_frames(sheet: np.ndarray) -> list[Box]:
    """The frames' rectangles, in reading order.

    Outside its frames a sheet holds only paper and ink, so any other level marks a frame. Such a
    patch can fall short of the frame, or fall in two, where the particle is as black as ink.
    """
    paper = paper_level(sheet)
    marked = ((sheet != paper) & (sheet != INK)).view(np.uint8)
    boxes = rectangles(marked)
    grown = [_grow(box, sheet, paper) for box in boxes]
    if grown != boxes:
        boxes = rectangles(fill(marked, grown))
    return reading_order([box for box in boxes if min(box.width, box.height) >= MIN_SIDE])


def rectangles(marked: np.ndarray) -> list[Box]:
    """The rectangles around the marked patches, joined where they meet, as frames never do."""
    while True:
        patches, _ = cv2.findContours(marked, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        boxes = [Box(*cv2.boundingRect(patch)) for patch in patches]
        if not (ragged := [box for box in boxes if 0 in box.of(marked).tobytes()]):
            return boxes
        fill(marked, ragged)


def fill(marked: np.ndarray, boxes: list[Box]) -> np.ndarray:
    for box in boxes:
        box.of(marked).fill(1)
    return marked


def _grow(box: Box, sheet: np.ndarray, paper: int) -> Box:
    """Push each side out until it meets paper."""
    if max(box.width, box.height) < MIN_SIDE:
        return box
    left, top, right, bottom = box.x, box.y, box.x + box.width, box.y + box.height
    while bottom < sheet.shape[0] and paper not in sheet[bottom, left:right].tobytes():
        bottom += 1
    while top > HEADER_HEIGHT and paper not in sheet[top - 1, left:right].tobytes():
        top -= 1
    while left > 0 and paper not in sheet[top:bottom, left - 1].tobytes():
        left -= 1
    while right < sheet.shape[1] and paper not in sheet[top:bottom, right].tobytes():
        right += 1
    return Box(left, top, right - left, bottom - top)


def reading_order(boxes: list[Box]) -> list[Box]:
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
        frame[-SIZE_HEIGHT:, :DIGIT_WIDTH].tobytes().count(INK) >= MIN_DIGIT_PIXELS for frame in frames
    )
    return inked > 0.8 * len(frames)


def _paint_out_sizes(frames: list[np.ndarray]) -> None:
    """Give each inked pixel of a corner the weighted mean of the pixels around it, in place."""
    by_shape = defaultdict(list)
    for frame in frames:
        corner = frame[-SIZE_HEIGHT - 3 :, : SIZE_WIDTH + 3]
        by_shape[corner.shape].append(corner)
    for (height, width), corners in by_shape.items():
        stack = np.array(corners)
        clear = stack != INK
        clear[:, :-SIZE_HEIGHT] = clear[:, :, SIZE_WIDTH:] = True
        sums, weights = _blur(height) @ np.array([stack, clear], float) @ _blur(width).T
        np.copyto(stack, sums / (weights + 1e-12) + 0.5, "unsafe", where=~clear)
        for corner, painted in zip(corners, stack, strict=True):
            corner[:] = painted


@cache
def _blur(size: int) -> np.ndarray:
    """A Gaussian blur as a matrix, which on so few pixels is far quicker than a filter."""
    return cv2.GaussianBlur(np.eye(size), (1, 7), 0, sigmaY=0.9)
