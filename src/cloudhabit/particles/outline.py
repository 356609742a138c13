"""Finding the particle in a frame."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from cloudhabit.models.preprocessing import Preprocessor, stretch_square
from cloudhabit.models.runtime import Model, load_model

MIN_DEPTH_LEVELS = 15  # the least darkening that a probe's own software takes for a particle
MIN_DEPTH_IN_NOISE = 2.5
MAX_THRESHOLD = 0.65  # of the way from the darkest pixel to the background
MAX_EVEN_PX = 64  # over a frame no longer than this, the light is even
# Of the particle's depth. A threshold this near to the network's stands, and one twice as far gives way.
LEEWAY = 0.35
GAP_PX = 3
MIN_RIM_PX = 8
PREPROCESSORS = {"stretch": Preprocessor(stretch_square)}


class Outline(NamedTuple):
    points: np.ndarray  # the centres of its edge cells, on a grid `zoom` times finer than the pixels
    zoom: int
    cutoff: float
    rivals: int  # the frame's other, smaller outlines
    depth: float  # in grey levels, from the background to the darkest spot


class _Contrast(NamedTuple):
    threshold: float
    depth: float


class _Shadow(NamedTuple):
    cells: np.ndarray  # the dark ones, cut to their bounds
    corner: tuple[int, int]
    zoom: int
    frame_shape: tuple[int, ...]


def find_outlines(
    frames: Sequence[np.ndarray], noises: Sequence[float], model: Path | None = None
) -> list[Outline | None]:
    """Each frame's largest outline once small gaps are closed, or None if nothing stands out.

    One threshold would lose the pale side of a shaded particle, and the inside of a clear one. So the
    network in the bundle `model` moves it, for each part of a large frame in which it is plainly wrong.
    """
    found = {at: each for at, each in enumerate(map(_contrast, frames, noises, strict=True)) if each}
    mended = {at: _without_blank_rim(frames[at]) for at in found}
    thresholds: dict[int, float | np.ndarray] = {at: each.threshold for at, each in found.items()}
    if model and (large := [at for at in found if max(frames[at].shape) > MAX_EVEN_PX]):
        for at, (local,) in zip(large, _network(model).logits([mended[at] for at in large]), strict=True):
            threshold, depth = found[at]
            trust = np.interp(np.abs(local - threshold), [LEEWAY * depth, 2 * LEEWAY * depth], [0, 1])
            thresholds[at] = threshold + trust * (local - threshold)
    shadows = {at: _shadow(mended[at], thresholds[at]) for at in found}
    return [_trace(each, found[at].depth) if (each := shadows.get(at)) else None for at in range(len(frames))]


@cache
def _network(folder: Path) -> Model:
    return load_model(folder, PREPROCESSORS)


def _shadow(levels: np.ndarray, threshold: float | np.ndarray) -> _Shadow | None:
    # Whole pixels would bias a small particle's size by several percent.
    zoom = 4 if levels.size <= 40**2 else 2 if levels.size <= 160**2 else 1
    fine = cv2.resize(levels, None, fx=zoom, fy=zoom) if zoom > 1 else levels
    if isinstance(threshold, np.ndarray):
        threshold = cv2.resize(cv2.convertScaleAbs(threshold.clip(0)), fine.shape[::-1])
    dark = (fine <= threshold).view(np.uint8)
    left, top, across, down = cv2.boundingRect(dark)
    if not across:
        return None
    # Without a margin, closing would also join the particle to a border that it only nears.
    reach = GAP_PX // 2 * zoom
    padded = np.zeros((down + 2 * reach, across + 2 * reach), np.uint8)
    padded[reach:-reach, reach:-reach] = dark[top : top + down, left : left + across]
    closed = cv2.morphologyEx(padded, cv2.MORPH_CLOSE, _square(2 * reach + 1), borderValue=0)
    return _Shadow(closed, (left - reach, top - reach), zoom, dark.shape)


def _trace(shadow: _Shadow, depth: float) -> Outline:
    outlines, _ = cv2.findContours(
        shadow.cells, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE, offset=shadow.corner
    )
    largest = max(outlines, key=cv2.contourArea) if len(outlines) > 1 else outlines[0]
    return Outline(largest, shadow.zoom, _cutoff(largest, shadow.frame_shape), len(outlines) - 1, depth)


@cache
def _square(side: int) -> np.ndarray:
    return np.ones((side, side), np.uint8)


def _contrast(levels: np.ndarray, noise: float) -> _Contrast | None:
    """The threshold lies halfway between the means of Otsu's two classes.

    It is capped, since Otsu's method splits the background itself when the particle is a speck in it.
    """
    smooth = cv2.GaussianBlur(levels, (3, 3), 0)
    _, bright = cv2.threshold(smooth, 0, 1, cv2.THRESH_BINARY + cv2.THRESH_OTSU)
    lit = cv2.countNonZero(bright)
    if not 0 < lit < bright.size:
        return None
    light = cv2.sumElems(smooth * bright)[0]
    background, shadow = light / lit, (cv2.sumElems(smooth)[0] - light) / (bright.size - lit)
    darkest = int(smooth.flat[smooth.argmin()])
    threshold = (background + shadow) / 2
    if threshold > (cap := darkest + MAX_THRESHOLD * (background - darkest)):
        threshold, shadow = cap, cv2.mean(smooth, (smooth <= cap).view(np.uint8))[0]
    if background - shadow < max(MIN_DEPTH_LEVELS, MIN_DEPTH_IN_NOISE * noise):
        return None
    return _Contrast(int(threshold), background - darkest)


def _without_blank_rim(levels: np.ndarray) -> np.ndarray:
    """The camera's outermost row or column can be blank, which hides that a particle runs off the frame.

    It shows as a long, straight edge that is sharper than the optics can make one.
    """
    if min(levels.shape) < MIN_RIM_PX:
        return levels
    mended = levels.copy()
    for side in (mended, mended[::-1], mended.T, mended.T[::-1]):
        rim, first, second = side[:3].astype(np.int16)
        if np.count_nonzero(rim - first > MIN_DEPTH_LEVELS + 4 * np.abs(first - second)) >= MIN_RIM_PX:
            side[0] = side[1]
    return mended


def _cutoff(points: np.ndarray, shape: tuple[int, ...]) -> float:
    height, width = shape
    left, top, across, down = cv2.boundingRect(points)
    if left and top and left + across < width and top + down < height:
        return 0.0
    x, y = points[:, 0].T
    touching = (y * width + x)[(x == 0) | (y == 0) | (x == width - 1) | (y == height - 1)]
    return min(1.0, len(set(touching.tolist())) / max(2 * (width + height) - 4, 1))
