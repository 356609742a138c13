"""Pictures that are in memory, as the Python calls take them."""

import io
from collections.abc import Iterable, Mapping
from pathlib import PurePath
from typing import Any, Self

import numpy as np
from PIL import Image

from cloudhabit.core.terminal import counted
from cloudhabit.errors import InputError

Picture = np.ndarray | Image.Image | bytes


class InMemory(str):
    """Stands for such pictures among a table's `inputs`, and keeps them for as long as the rows live.

    It is text, since pandas writes `attrs` as JSON. Pandas also copies them at every step, which it declines.
    """

    files: dict[str, bytes]

    def __deepcopy__(self, memo: dict) -> Self:
        return self


def is_one_picture(given: object) -> bool:
    """An array may also be a stack of pictures."""
    if isinstance(given, np.ndarray):
        is_flat = given.ndim == 2 or (given.ndim == 3 and given.shape[2] in (1, 3, 4))
        return is_flat or (given.ndim < 2 and given.dtype.kind in "buif")
    return isinstance(given, Image.Image | bytes | bytearray | memoryview)


def hold(pictures: Mapping[int, Picture]) -> InMemory:
    """Each is named by its place in the call, and by any file's name, which may tell its date."""
    held = InMemory(f"{counted(len(pictures), 'picture')} in memory")
    held.files = {}
    for place, picture in pictures.items():
        name = f"input {place}: {PurePath(str(getattr(picture, 'filename', ''))).name}".removesuffix(": ")
        held.files[name] = _as_file(picture, name)
    return held


def files_in_memory(provenance: Mapping[str, Any]) -> dict[str, bytes]:
    inputs: Iterable = provenance.get("inputs") or ()
    return next((each.files for each in inputs if isinstance(each, InMemory)), {})


def _as_file(picture: Any, name: str) -> bytes:
    """So that it is read as any other is. TIFF holds every mode of Pillow's without loss."""
    if isinstance(picture, bytes | bytearray | memoryview):
        return bytes(picture)
    image = (
        picture if isinstance(picture, Image.Image) else Image.fromarray(_levels(np.asarray(picture), name))
    )
    image.save(buffer := io.BytesIO(), "TIFF", compression="raw")
    return buffer.getvalue()


def _levels(array: np.ndarray, name: str) -> np.ndarray:
    array = array[..., 0] if array.shape[2:] == (1,) else array
    if (
        array.dtype.kind not in "buif"
        or array.ndim < 2
        or array.shape[2:] not in ((), (3,), (4,))
        or not array.size
    ):
        raise InputError(
            f"{name} is no picture: give numbers as rows × columns, or with 3 or 4 colours last, "
            f"not {array.dtype} of shape {array.shape}"
        )
    if array.dtype == np.uint8 or (array.dtype == np.uint16 and array.ndim == 2):
        return array
    scaled = array * (255.0 if array.dtype.kind in "bf" and array.max() <= 1 else 1.0)
    if not (scaled.min() >= 0 and scaled.max() <= 255):
        raise InputError(
            f"{name} has values from {array.min()} to {array.max()}; give 0 to 255, or 0.0 to 1.0"
        )
    return scaled.round().astype(np.uint8)
