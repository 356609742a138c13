"""Photos as cameras save them."""

import io

import numpy as np
from PIL import Image

from cloudhabit.sky.training.simulation import generate_sky


def sky(genus="Cu", size=(400, 300), seed=0):
    return Image.fromarray(generate_sky(genus, np.random.default_rng(seed))[0]).resize(size)


def saved(image, kind="PNG", **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def turned(image, kind="JPEG"):
    """As a phone that is held upright stores it."""
    exif = Image.Exif()
    exif[274] = 6
    return saved(image.rotate(90, expand=True), kind, exif=exif)


def heic(image):
    import pillow_heif

    buffer = io.BytesIO()
    pillow_heif.from_pillow(image).save(buffer, quality=95)
    return buffer.getvalue()
