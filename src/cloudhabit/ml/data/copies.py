"""Finding pictures that are repeats of one another, even flipped, resized or recompressed."""

import hashlib
from collections.abc import Iterator, Sequence

import numpy as np

from cloudhabit.models.preprocessing import stretch_square

THUMBNAIL = 24
MIN_CORRELATION = 0.999
BLOCK = 2048


def orientations(image: np.ndarray) -> list[np.ndarray]:
    """The eight flips and quarter turns of the last two axes."""
    return [np.rot90(side, turns, (-2, -1)) for side in (image, image[..., ::-1]) for turns in range(4)]


def fingerprint(image: np.ndarray) -> str:
    """Equal for pictures that match exactly after a flip or a quarter turn."""
    return min(
        hashlib.sha256(f"{each.shape}".encode() + each.tobytes()).hexdigest()[:16]
        for each in orientations(image)
    )


def near_copies(images: Sequence[np.ndarray]) -> Iterator[tuple[int, int]]:
    """Pairs of positions whose pictures match exactly, or whose thumbnails nearly do."""
    first_seen: dict[str, int] = {}
    for place, image in enumerate(images):
        if (first := first_seen.setdefault(fingerprint(image), place)) != place:
            yield first, place
    thumbnails = np.array([_thumbnail(image) for image in images], np.float32).reshape(
        -1, THUMBNAIL, THUMBNAIL
    )
    flat = thumbnails.reshape(-1, THUMBNAIL**2)
    for start in range(0, len(flat), BLOCK):
        for turned in orientations(thumbnails[start : start + BLOCK]):
            close = turned.reshape(-1, THUMBNAIL**2) @ flat[start:].T > MIN_CORRELATION
            yield from ((start + a, start + b) for a, b in np.argwhere(close).tolist() if a < b)


def _thumbnail(image: np.ndarray) -> np.ndarray:
    centred = stretch_square(image, THUMBNAIL).astype(np.float32)
    centred -= centred.mean()
    return centred / max(float(np.linalg.norm(centred)), 1e-6)
