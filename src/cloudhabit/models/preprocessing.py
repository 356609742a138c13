"""The ways to turn pictures into a network's input. A model's card names one of them.

Stored models depend on these functions: give a changed one a new name.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from cloudhabit.models.curtains import CHANNELS, FEATURE_CHANNELS, located_features
from cloudhabit.models.sky_statistics import STATISTICS, sky_statistics


def stretch_square(image: np.ndarray, size: int) -> np.ndarray:
    """Average where a side shrinks, and interpolate where it grows."""
    height, width = image.shape[:2]
    if max(height, width) > size:
        image = cv2.resize(image, (min(width, size), min(height, size)), interpolation=cv2.INTER_AREA)
    return cv2.resize(image, (size, size), interpolation=cv2.INTER_LINEAR)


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


@dataclass(frozen=True)
class Preprocessor:
    apply: Callable[[np.ndarray, int], np.ndarray]  # to a picture and the card's size
    channels: int = 1


PREPROCESSORS = {
    "stretch_and_orient": Preprocessor(stretch_and_orient),
    "zoom_to_silhouette": Preprocessor(zoom_to_silhouette),
    "stretch_photo": Preprocessor(stretch_square, 3),
    "sky_statistics": Preprocessor(sky_statistics, STATISTICS),
    "curtain": Preprocessor(lambda curtain, size: curtain, len(CHANNELS)),
    "located_features": Preprocessor(located_features, FEATURE_CHANNELS),
}


def preprocess(images: Sequence[np.ndarray], method: str, size: int) -> np.ndarray:
    """Pictures come as bytes of shape (pictures, channels, height, width), which the network scales."""
    batch = np.array([PREPROCESSORS[method].apply(image, size) for image in images])
    return batch[:, None] if batch.ndim == 3 else np.moveaxis(batch, -1, 1)


def is_small(images: Sequence[np.ndarray], small_size: int | None) -> np.ndarray:
    return np.array([max(image.shape) <= (small_size or 0) for image in images], bool)


def batches(
    images: Sequence[np.ndarray], method: str, size: int, small_size: int | None, count: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """`count` pictures at a time, or more if they are small: their places, and their input.

    Most frames are tiny. Enlarged to `small_size` alone, they keep all their detail and cost far less.
    """
    small = is_small(images, small_size)
    for side, places in ((size, np.flatnonzero(~small)), (small_size or size, np.flatnonzero(small))):
        step = count * max(size // side, 1)
        for start in range(0, len(places), step):
            part = places[start : start + step]
            yield part, preprocess([images[place] for place in part], method, side)
