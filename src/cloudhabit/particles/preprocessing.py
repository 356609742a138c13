"""From a frame to a habit network's input.

Stored models depend on these functions: give a changed one a new name.
"""

from functools import cache
from math import atan2, copysign, cos, sin, sqrt

import cv2
import numpy as np

from cloudhabit.models.preprocessing import stretch_square

PALE = 0.3  # of the way from Otsu's threshold to the background, which still counts as particle
MIN_PIECE = 0.15  # of the largest piece's area
MARGIN, MARGIN_PX = 1.06, 2.5


def align_particle(image: np.ndarray, size: int) -> np.ndarray:
    """Zoom to the circle around the particle, with its long axis on the diagonal and its heavier end fixed.

    However a particle is turned, mirrored or framed, the input is thus nearly the same, and so is the
    answer. Beyond the frame its border is drawn out, which shows where a particle goes on.
    """
    if (shrink := 1.25 * size / max(image.shape)) < 1:
        sides = [max(1, round(side * shrink)) for side in image.shape[::-1]]
        image = cv2.resize(image, sides, interpolation=cv2.INTER_AREA)
    smooth = cv2.GaussianBlur(image, (3, 3), 0)
    otsu, lit = cv2.threshold(smooth, 0, 1, cv2.THRESH_BINARY + cv2.THRESH_OTSU)
    threshold = round(otsu + PALE * (cv2.mean(smooth, lit)[0] - otsu))
    darkness = cv2.subtract(np.full_like(smooth, min(threshold + 1, 255)), smooth)
    pieces, _ = cv2.findContours(darkness, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if not pieces:
        return stretch_square(image, size)
    areas = [cv2.contourArea(piece) + 1 for piece in pieces]
    least = MIN_PIECE * max(areas)
    centre, radius = cv2.minEnclosingCircle(
        np.concatenate([piece for piece, area in zip(pieces, areas, strict=True) if area > least])
    )
    step = (MARGIN * radius + MARGIN_PX) * sqrt(2) / size
    (long_x, long_y), (short_x, short_y) = _axes(cv2.moments(darkness))
    rows = [
        [step * (along - across), step * (along + across), middle - step * along * (size - 1)]
        for along, across, middle in ((long_x, short_x, centre[0]), (long_y, short_y, centre[1]))
    ]
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, np.array(rows), (size, size), flags=flags, borderMode=cv2.BORDER_REPLICATE)


def _axes(moments: dict[str, float]) -> list[tuple[float, float]]:
    """The long axis and the short one, each pointing the way that the mass is skewed."""
    angle = atan2(2 * moments["mu11"], moments["mu20"] - moments["mu02"]) / 2
    axes = []
    for x, y in ((cos(angle), sin(angle)), (-sin(angle), cos(angle))):
        skew = x**3 * moments["mu30"] + y**3 * moments["mu03"]
        sign = copysign(1, skew + 3 * x * y * (x * moments["mu21"] + y * moments["mu12"]))
        axes.append((sign * x, sign * y))
    return axes


def stretch_and_orient(image: np.ndarray, size: int) -> np.ndarray:
    """Stretch square, then mirror so that the centre of brightness lies in one fixed octant.

    All eight flips and quarter turns of a picture thus give one input, and so one answer.
    """
    square = stretch_square(image, size)
    lean_x = int(cv2.reduce(square, 0, cv2.REDUCE_SUM, dtype=cv2.CV_32S)[0].dot(_offsets(size)))
    lean_y = int(cv2.reduce(square, 1, cv2.REDUCE_SUM, dtype=cv2.CV_32S)[:, 0].dot(_offsets(size)))
    if lean_x < 0:
        square = cv2.flip(square, 1)
    if lean_y < 0:
        square = cv2.flip(square, 0)
    return cv2.transpose(square) if abs(lean_y) > abs(lean_x) else square


@cache
def _offsets(size: int) -> np.ndarray:
    return np.arange(size) * 2 - (size - 1)


def zoom_to_silhouette(image: np.ndarray, size: int) -> np.ndarray:
    """For a shadow probe's particle on a blank field: cut most of the blank away.

    Small particles keep a wider margin than large ones, so that size remains a clue.
    """
    field = int(np.median(image[[0, -1]]))
    x, y, width, height = cv2.boundingRect((image != field).view(np.uint8))
    extent = max(width, height)
    side = round(1.05 * extent) + 16
    square = np.full((side, side), field, np.uint8)
    top, left = (side - height) // 2, (side - width) // 2
    square[top : top + height, left : left + width] = image[y : y + height, x : x + width]
    return stretch_and_orient(square, size)
