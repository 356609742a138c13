"""The measures of Przybylo et al. (2022, Table 3). `columns.py` defines each one. Particles are dark."""

from collections.abc import Sequence
from math import log, pi, radians, sin, sqrt
from pathlib import Path

import cv2
import numpy as np

from cloudhabit.particles.outline import Outline, find_outlines

CANNY_THRESHOLDS = (100, 200)
SOBEL_GAIN = 8
# Steps of the pixel grid are no part of an outline. Left in, they make a circle 5 % too long.
STAIRCASE_CELLS = 1.0


def measure_all(
    frames: Sequence[np.ndarray], pixel_sizes_um: Sequence[float | None], outline_model: Path | None = None
) -> list[dict[str, float]]:
    """Every measure of each frame; none if it holds no particle, and no shape without a pixel size.

    Each step goes over all the frames, which keeps its code in the CPU's cache.
    """
    focuses, outlines = _focuses_and_outlines(frames, outline_model)
    edges = [
        _edges(levels, outline, size) if outline else {}
        for levels, outline, size in zip(frames, outlines, pixel_sizes_um, strict=True)
    ]
    shapes = [
        _shape(outline, size / outline.zoom) if outline and size else {}
        for outline, size in zip(outlines, pixel_sizes_um, strict=True)
    ]
    return [
        {"cutoff": outline.cutoff, "focus": focus, "outlines": outline.rivals + 1, **edge, **shape}
        if outline
        else {}
        for outline, focus, edge, shape in zip(outlines, focuses, edges, shapes, strict=True)
    ]


def trace_all(frames: Sequence[np.ndarray], outline_model: Path | None = None) -> list[np.ndarray]:
    """The outlines that are measured, as x and y in pixels. A pixel's centre lies at whole numbers."""
    return [
        (outline.points[:, 0] + 0.5) / outline.zoom - 0.5 if outline else np.empty((0, 2))
        for outline in _focuses_and_outlines(frames, outline_model)[1]
    ]


def _focuses_and_outlines(
    frames: Sequence[np.ndarray], outline_model: Path | None
) -> tuple[list[float], list[Outline | None]]:
    focuses = [_spread(cv2.Laplacian(levels, cv2.CV_16S)) ** 2 for levels in frames]
    # The Laplacian's kernel multiplies the variance of white noise by 20.
    return focuses, find_outlines(frames, [sqrt(focus / 20) for focus in focuses], outline_model)


def _edges(levels: np.ndarray, outline: Outline, pixel_size_um: float | None) -> dict[str, float]:
    across, down = cv2.spatialGradient(levels, borderType=cv2.BORDER_REPLICATE)
    edges = cv2.findNonZero(cv2.Canny(across, down, *CANNY_THRESHOLDS))
    measures = {
        "sharpness": _sharpness(_steepness(across, down, outline), outline),
        "contrast": _spread(levels),
        "edge_pixels": 0 if edges is None else len(edges),
    }
    if edges is not None and pixel_size_um is not None:
        measures["edge_spread_um"] = _spread(edges.ravel()) * pixel_size_um
    return measures


def _sharpness(steepness: float, outline: Outline) -> float:
    """A mere blur is steep if it is small: a Gaussian's slope at half depth is 2 ln 2 / its width."""
    diameter_px = (sqrt(4 * cv2.contourArea(outline.points) / pi) + 1) / outline.zoom
    return max(steepness / outline.depth - 2 * log(2) / diameter_px, 0)


def _steepness(across: np.ndarray, down: np.ndarray, outline: Outline) -> float:
    """The median along the outline, in grey levels a pixel. The frame's border is no edge of the particle."""
    x, y = outline.points[:: outline.zoom, 0].T // outline.zoom
    if outline.cutoff:
        inside = (x > 0) & (y > 0) & (x < across.shape[1] - 1) & (y < across.shape[0] - 1)
        x, y = x[inside], y[inside]
    slopes = np.sort(np.hypot(across[y, x], down[y, x]))
    return float(slopes[len(slopes) // 2]) / SOBEL_GAIN if len(slopes) else 0.0


def _spread(values: np.ndarray) -> float:
    return float(cv2.meanStdDev(values)[1][0, 0])


def _box_sides(hull: np.ndarray) -> list[float]:
    """Of the smallest rectangle. The more rows an edge crosses, the nearer to it a cell's centre comes."""
    _, (one, other), degrees = cv2.minAreaRect(hull)
    slant = sin(radians(min(degrees % 90, -degrees % 90)))
    return sorted([one + 1 / (1 + slant * other), other + 1 / (1 + slant * one)])


def _shape(outline: Outline, cell_um: float) -> dict[str, float]:
    """The outline runs through its cells' centres, so each measure is pushed half a cell outward."""
    points = outline.points
    hull = cv2.convexHull(points)
    hull_length = cv2.arcLength(hull, True)
    area = (cv2.contourArea(points) + len(points) / 2 + 1) * cell_um**2  # Pick's theorem
    hull_area = max((cv2.contourArea(hull) + hull_length / 2 + pi / 4) * cell_um**2, area)
    hull_perimeter = (hull_length + pi) * cell_um
    smoothed = cv2.approxPolyDP(points, max(STAIRCASE_CELLS, outline.zoom * 0.4), True)
    perimeter = max((cv2.arcLength(smoothed, True) + pi) * cell_um, hull_perimeter)
    d_max = (2 * cv2.minEnclosingCircle(hull)[1] + 1) * cell_um
    width, length = (side * cell_um for side in _box_sides(hull))
    circle_area = pi * d_max**2 / 4
    corners = hull.reshape(-1, 2)
    extremes = corners.take(corners.argmin(0).tolist() + corners.argmax(0).tolist(), 0)
    return {
        "d_max_um": d_max,
        "length_um": length,
        "width_um": width,
        "aspect_ratio": width / length,
        "area_um2": area,
        "perimeter_um": perimeter,
        "hull_area_um2": hull_area,
        "hull_perimeter_um": hull_perimeter,
        "d_equivalent_um": sqrt(4 * area / pi),
        "area_ratio": min(area / circle_area, 1),
        "circularity": min(4 * pi * area / perimeter**2, 1),
        "roundness": min(4 * pi * area / hull_perimeter**2, 1),
        "solidity": area / hull_area,
        "perimeter_to_area_per_um": perimeter / area,
        "complexity": max(10 * (0.1 - sqrt(area * circle_area) / perimeter**2), 0),
        "extreme_points_um": _spread(extremes.ravel()) * cell_um,
    }
