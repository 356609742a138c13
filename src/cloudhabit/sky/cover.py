"""A photo's cloud mask, and the cloud amount that an observer would report."""

from typing import Any

import cv2
import numpy as np

from cloudhabit.models.runtime import Model
from cloudhabit.sky.photos import Photo

CLASSES = ("sky", "thin", "thick", "not_sky")
SKY, THIN, THICK, NOT_SKY = range(4)
MASK_VALUES = np.array([0, 126, 255, 64], np.uint8)
TINTS = np.array([(0, 90, 255), (255, 215, 0), (255, 70, 70), (0, 0, 0)], np.uint8)
TINT_SHARE = 0.35
SPECKS = 0.001  # less of the sky than this is the network's noise, and no cloud or gap
MIN_SKY = 0.05  # of the picture
WORDS = ("clear", "few", "few", "scattered", "scattered", "broken", "broken", "broken", "overcast")


def segment(photo: Photo, model: Model) -> np.ndarray:
    """Each pixel's place in `CLASSES`."""
    (logits,) = model.logits([photo.pixels])
    sky, thin, thick, other = (cv2.resize(each, photo.opaque.shape[::-1]) for each in logits)
    # Sky or not, then cloud or not: two kinds of cloud may together outweigh the likeliest class.
    cloud = np.logaddexp(thin, thick)
    classes = np.where(cloud > sky, np.where(thin > thick, THIN, THICK), SKY).astype(np.uint8)
    classes[(other > np.logaddexp(sky, cloud)) | ~photo.opaque] = NOT_SKY
    counts = np.bincount(classes.ravel(), minlength=len(CLASSES))
    if counts[THIN] + counts[THICK] < SPECKS * counts[:NOT_SKY].sum():
        classes[classes != NOT_SKY] = SKY
    elif counts[SKY] < SPECKS * counts[:NOT_SKY].sum():
        classes[classes == SKY] = THIN
    return classes


def oktas(fraction: float) -> int:
    """Eighths of the sky. By WMO code table 2700, any cloud is at least 1, and any gap leaves at most 7."""
    return round(8 * fraction) if fraction in (0, 1) else min(max(int(8 * fraction + 0.5), 1), 7)


def cover_of(photo: Photo, classes: np.ndarray) -> dict[str, Any]:
    """Shares of the sky's pixels, with no correction for the lens. A flagged photo gets none."""
    counts = np.bincount(classes.ravel(), minlength=len(CLASSES)).tolist()
    sky = sum(counts[:NOT_SKY])
    if flag := photo.flag or ("no_sky" if sky < MIN_SKY * classes.size else None):
        return {"flag": flag}
    fraction = (counts[THIN] + counts[THICK]) / sky
    return {
        "cloud_fraction": fraction,
        "thin_fraction": counts[THIN] / sky,
        "oktas": oktas(fraction),
        "amount": WORDS[oktas(fraction)],
        "sky_fraction": sky / classes.size,
    }


def mask_png(photo: Photo, classes: np.ndarray) -> bytes:
    mask = cv2.resize(MASK_VALUES[classes], photo.size, interpolation=cv2.INTER_NEAREST_EXACT)
    return cv2.imencode(".png", mask)[1].tobytes()


def overlay_jpeg(photo: Photo, classes: np.ndarray) -> bytes:
    tinted = cv2.addWeighted(photo.pixels, 1 - TINT_SHARE, TINTS[classes], TINT_SHARE, 0)
    return cv2.imencode(".jpg", tinted[..., ::-1])[1].tobytes()
