"""The cloud genera, their levels, and a photo's genus."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cloudhabit.models.runtime import Model
from cloudhabit.sky.photos import Photo


@dataclass(frozen=True)
class Genus:
    name: str
    level: str
    base_m: tuple[int, int]  # typical above the ground in temperate regions; no photo measures it


# The WMO's levels. Nimbostratus is a middle cloud whose base sinks lower.
GENERA = {
    "Ac": Genus("altocumulus", "middle", (2000, 7000)),
    "As": Genus("altostratus", "middle", (2000, 7000)),
    "Cb": Genus("cumulonimbus", "low", (300, 2000)),
    "Cc": Genus("cirrocumulus", "high", (5000, 13000)),
    "Ci": Genus("cirrus", "high", (5000, 13000)),
    "Cs": Genus("cirrostratus", "high", (5000, 13000)),
    "Ct": Genus("contrail", "high", (8000, 13000)),
    "Cu": Genus("cumulus", "low", (300, 2000)),
    "Ns": Genus("nimbostratus", "middle", (0, 3000)),
    "Sc": Genus("stratocumulus", "low", (300, 2000)),
    "St": Genus("stratus", "low", (0, 600)),
}
RANKS = (("genus", "confidence"), ("genus_2", "confidence_2"), ("genus_3", "confidence_3"))


def genus_of(photo: Photo, model: Model) -> dict[str, Any]:
    """A flagged photo gets a guess with no confidence, since the calibration does not hold for it."""
    (shares,) = model.probabilities([photo.pixels])
    row: dict[str, Any] = {"flag": photo.flag}
    for (genus, confidence), place in zip(RANKS, np.argsort(-shares), strict=False):
        row |= {genus: model.card.classes[place], confidence: None if photo.flag else float(shares[place])}
    best = GENERA[row["genus"]]
    low, high = best.base_m
    return row | {"level": best.level, "typical_base_min_m": low, "typical_base_max_m": high}


def genus_scores(targets: np.ndarray, probabilities: np.ndarray) -> dict[str, float]:
    """Of a model whose classes are in the order of `GENERA`."""
    ranked = np.argsort(-probabilities, axis=1)
    levels = np.array([genus.level for genus in GENERA.values()])
    return {
        "photos": len(targets),
        "top_1": float(np.mean(ranked[:, 0] == targets)),
        "top_3": float(np.mean((ranked[:, :3] == targets[:, None]).any(axis=1))),
        "level": float(np.mean(levels[ranked[:, 0]] == levels[targets])),
    }
