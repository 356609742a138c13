"""From an image file's bytes to an upright colour photo."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

import cv2
import numpy as np
from pi_heif import register_heif_opener
from PIL import ExifTags, Image, ImageOps

from cloudhabit.core.images import opening
from cloudhabit.errors import InputError

FORMATS = ("JPEG", "HEIF", "PNG", "WEBP", "TIFF", "BMP")
MAX_PIXELS, MAX_BYTES = 110_000_000, 200 * 2**20
MIN_SIDE, WORKING_SIDE = 16, 1024
ON_ITS_SIDE = (5, 6, 7, 8)  # EXIF orientations
NIGHT_LEVEL = 45  # that the brightest tenth of a night's pixels stays below
NIGHT_EXPOSURE_VALUE = 4  # at ISO 100. Sunset is about 12, and a lit street 5.
GREY_SPREAD = 1  # between a pixel's channels, which compression can add to grey

register_heif_opener()


@dataclass(frozen=True)
class Photo:
    pixels: np.ndarray  # RGB, reduced to fit WORKING_SIDE; what is transparent is black
    opaque: np.ndarray
    size: tuple[int, int]  # the upright original's width and height
    time: datetime | None = None  # by the camera's clock
    flag: str | None = None  # why no answer can be trusted


def read_photo(data: bytes, name: str = "") -> Photo:
    if len(data) > MAX_BYTES:
        raise InputError(f"the file is over {MAX_BYTES >> 20} MB, far more than a photo")
    with opening(data, FORMATS, MAX_PIXELS, "a photo") as image:
        if min(image.size) < MIN_SIDE:
            raise InputError(f"the picture is under {MIN_SIDE} pixels across, too small to show a sky")
        exif, (width, height) = image.getexif(), image.size
        settings, scale = exif.get_ifd(ExifTags.IFD.Exif), min(WORKING_SIDE / max(image.size), 1)
        image.draft(None, _scaled(image.size, scale))  # a large JPEG then decodes at a fraction of its size
        # Pillow has turned a TIFF's size already.
        if exif.get(ExifTags.Base.Orientation) in ON_ITS_SIDE and image.format != "TIFF":
            width, height = height, width
        ImageOps.exif_transpose(image, in_place=True)
        colours = cv2.resize(_colours(image), _scaled((width, height), scale), interpolation=cv2.INTER_AREA)
    opaque = colours[..., 3:].min(axis=2, initial=255) >= 128
    pixels = colours[..., :3] * opaque[..., None]
    time = time_in(str(settings.get(ExifTags.Base.DateTimeOriginal, ""))) or time_in(name)
    return Photo(pixels, opaque, (width, height), time, _flag(pixels, opaque, settings))


def _scaled(size: tuple[int, int], scale: float) -> tuple[int, int]:
    return max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)


def _colours(image: Image.Image) -> np.ndarray:
    if image.mode.startswith("I"):  # Pillow would clip 16-bit grey, not scale it
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    mode = "RGBA" if image.has_transparency_data else "RGB"
    if (factor := max(image.size) // (2 * WORKING_SIDE)) > 1 and image.mode == mode:
        image = image.reduce(factor)
    return np.asarray(image.convert(mode))


def time_in(text: str) -> datetime | None:
    """A time such as `20160525144000`, `IMG_20160525_144000` or `2016:05:25 14:40:00`."""
    if parts := re.search(r"(?<!\d)((?:19|20)\d\d)" + r"[-_.:T ]?(\d\d)" * 5, text):
        with suppress(ValueError):
            return datetime(*map(int, parts.groups()))  # type: ignore[arg-type]
    return None


def _flag(pixels: np.ndarray, opaque: np.ndarray, settings: dict) -> str | None:
    seen = pixels[::4, ::4][opaque[::4, ::4]]
    if not len(seen):
        return "no_sky"
    if np.quantile(seen.max(axis=1), 0.9) < NIGHT_LEVEL or _exposure_value(settings) < NIGHT_EXPOSURE_VALUE:
        return "night"
    return "grey_scale" if np.quantile(np.ptp(seen, axis=1), 0.99) <= GREY_SPREAD else None


def _exposure_value(settings: dict) -> float:
    """How bright the scene was, for a phone lights up a night sky until it looks like day."""
    tags = ExifTags.Base
    try:
        stop, seconds, iso = (
            float(settings[tag]) for tag in (tags.FNumber, tags.ExposureTime, tags.ISOSpeedRatings)
        )
        return math.log2(stop**2 / seconds * 100 / iso)
    except KeyError, TypeError, ValueError, ZeroDivisionError:
        return math.inf
