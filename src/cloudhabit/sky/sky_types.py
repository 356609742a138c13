"""The type of a whole sky."""

from typing import Any

import numpy as np

from cloudhabit.models.runtime import Model
from cloudhabit.sky.cover import NOT_SKY, THICK, THIN, cover_of
from cloudhabit.sky.photos import Photo

SKY_TYPES = ("clear", "partly_cloudy", "mostly_cloudy", "overcast")
# Cloud fractions between the types. The first is generous, since a Total Sky Imager calls glare cloud.
TYPE_EDGES = (0.15, 0.5, 0.9)


def type_in_mask(classes: np.ndarray) -> str:
    cloud = np.isin(classes, (THIN, THICK)).sum() / max(int((classes < NOT_SKY).sum()), 1)
    return SKY_TYPES[int(np.digitize(cloud, TYPE_EDGES))]


def with_sky_area(pixels: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """The picture that the sky type's preprocessing takes."""
    return np.dstack([pixels, np.where(classes == NOT_SKY, 0, 255).astype(np.uint8)])


def sky_type_of(photo: Photo, classes: np.ndarray, model: Model) -> dict[str, Any]:
    if flag := cover_of(photo, classes).get("flag"):
        return {"flag": flag}
    (shares,) = model.probabilities([with_sky_area(photo.pixels, classes)])
    return {"sky_type": model.card.classes[shares.argmax()], "confidence": float(shares.max())}
