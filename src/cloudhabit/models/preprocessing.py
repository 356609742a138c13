"""Turning pictures into a network's input. A model's card names one of its task's preprocessors."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np


def stretch_square(image: np.ndarray, size: int) -> np.ndarray:
    """Average where a side shrinks, and interpolate where it grows."""
    height, width = image.shape[:2]
    if max(height, width) > size:
        image = cv2.resize(image, (min(width, size), min(height, size)), interpolation=cv2.INTER_AREA)
    return cv2.resize(image, (size, size), interpolation=cv2.INTER_LINEAR)


@dataclass(frozen=True)
class Preprocessor:
    apply: Callable[[np.ndarray, int], np.ndarray]  # to a picture and the card's size
    channels: int = 1
    any_width: bool = False  # it keeps the picture's width, and the network takes any


@dataclass(frozen=True)
class Feed:
    """A preprocessor at one model's sizes."""

    preprocessor: Preprocessor
    size: int
    small_size: int | None = None  # for pictures that fit in it

    def inputs(self, images: Sequence[np.ndarray], size: int | None = None) -> np.ndarray:
        """Bytes of shape (pictures, channels, height, width), which the network scales."""
        batch = np.array([self.preprocessor.apply(image, size or self.size) for image in images])
        return batch[:, None] if batch.ndim == 3 else np.moveaxis(batch, -1, 1)

    def is_small(self, images: Sequence[np.ndarray]) -> np.ndarray:
        return np.array([max(image.shape) <= (self.small_size or 0) for image in images], bool)

    def batches(self, images: Sequence[np.ndarray], count: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """`count` pictures at a time, or more if they are small: their places, and their input.

        Enlarged to `small_size` alone, tiny pictures keep all their detail and cost far less.
        """
        small = self.is_small(images)
        for side, chosen in ((self.size, ~small), (self.small_size or self.size, small)):
            places, step = np.flatnonzero(chosen), count * max(self.size // side, 1)
            for start in range(0, len(places), step):
                part = places[start : start + step]
                yield part, self.inputs([images[place] for place in part.tolist()], side)
