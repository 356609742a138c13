"""From an image file's bytes to the probe's grey levels."""

from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np
from PIL import Image, ImageOps

from cloudhabit.core.images import opening
from cloudhabit.particles.frames import MAX_PIXELS
from cloudhabit.particles.probes.cpi.palette import PALETTE, SATURATED, distance_from_palette, levels_of

FORMATS = ("PNG", "JPEG", "BMP", "TIFF", "GIF", "WEBP")
# Mean distance from the palette, in counts. Resampled CPI pictures stay well below it.
FOREIGN_DISTANCE = 12
# No photo comes this near to the palette while it is this blue. Black and white lie on the palette too.
SURE_DISTANCE, SURE_BLUENESS = 2.5, 40
SURE_SHARE = 0.027  # of its blueness, by which a vivid picture may stray, as blended noise does


class Colouring(Enum):
    GREY = auto()
    PALETTE = auto()
    RESAMPLED = auto()  # the palette's colours, blended by resizing or lossy compression
    FOREIGN = auto()


@dataclass(frozen=True)
class Picture:
    levels: np.ndarray
    colouring: Colouring
    surely_cpi: bool = False  # by its colours


def decode(data: bytes) -> Picture:
    image = _open(data)
    if image.mode == "P":
        return _from_indexed(image)
    if image.mode.startswith(("I", "F")):
        return Picture(_to_bytes(np.asarray(image)), Colouring.GREY)
    if image.mode in ("1", "L", "LA"):
        return Picture(np.asarray(image.convert("L")), Colouring.GREY)
    colours = np.asarray(image.convert("RGB"))
    return _read_colours(colours, np.ones(colours.shape[:2]))


def _open(data: bytes) -> Image.Image:
    with opening(data, FORMATS, MAX_PIXELS, "a sheet or a particle") as image:
        image.load()
        ImageOps.exif_transpose(image, in_place=True)
    return image


def _from_indexed(image: Image.Image) -> Picture:
    """Map the 256 palette entries, not the pixels. Editors reorder a palette when they save."""
    entries = np.zeros((256, 3), np.uint8)
    listed = np.reshape(image.getpalette() or [], (-1, 3))
    entries[: len(listed)] = listed
    indices = np.asarray(image)
    if np.array_equal(entries[:SATURATED], PALETTE[:SATURATED]) and entries[SATURATED, :2].min() == 255:
        return Picture(indices, Colouring.PALETTE, surely_cpi=True)  # as CPIview wrote it
    listed_colours = _read_colours(entries, np.array(image.histogram()))
    return replace(listed_colours, levels=listed_colours.levels[indices])


def _read_colours(colours: np.ndarray, weights: np.ndarray) -> Picture:
    red, green, blue = np.moveaxis(colours, -1, 0)
    if not (((red != green) | (green != blue)) & (weights > 0)).any():
        return Picture(np.ascontiguousarray(red), Colouring.GREY)
    levels = levels_of(colours)
    distance = np.average(distance_from_palette(colours, levels), weights=weights)
    if distance > FOREIGN_DISTANCE:
        return Picture(colours.mean(axis=-1).astype(np.uint8), Colouring.FOREIGN)
    blueness = np.average(blue.astype(np.int16) - red, weights=weights)
    sure = blueness > SURE_BLUENESS and distance < max(SURE_DISTANCE, SURE_SHARE * blueness)
    return Picture(levels, Colouring.RESAMPLED if distance else Colouring.PALETTE, bool(sure))


def _to_bytes(values: np.ndarray) -> np.ndarray:
    """Deep pictures hold either the probe's 8-bit levels or those levels spread over 16 bits."""
    values = np.nan_to_num(values)
    return np.clip(values / 257 if values.max() > 255 else values, 0, 255).round().astype(np.uint8)


def jpeg_luma(data: bytes) -> np.ndarray | None:
    """A JPEG file's own brightness, which is sharper and truer than any made from its colours."""
    if not data.startswith(b"\xff\xd8"):
        return None
    with opening(data, ("JPEG",), MAX_PIXELS, "a sheet") as image:
        image.draft("L", None)
        return np.asarray(ImageOps.exif_transpose(image).convert("L"))
