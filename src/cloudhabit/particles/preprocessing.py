"""From a frame to a habit network's input.

Stored models depend on these functions: give a changed one a new name.
"""

from functools import cache

import cv2
import numpy as np

from cloudhabit.models.preprocessing import stretch_square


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
