"""The feature mask's 16-bit words: their fields, and their layout in a record."""

from dataclasses import dataclass

import numpy as np

from cloudhabit.lidar.formats.grid import LEVELS, MASK_LEVELS, MASK_REGIONS, RECORD_SHOTS

RECORD_WORDS = 5515
INVALID, CLEAR, CLOUD, AEROSOL, STRATOSPHERIC, SURFACE, SUBSURFACE, NO_SIGNAL = range(8)
MEDIUM, HIGH = 2, 3  # confidence
CONFIDENCES = "none low medium high"


@dataclass(frozen=True)
class Field:
    shift: int
    bits: int
    meaning: str
    classes: str
    only_in: int | None = None  # the feature type that it applies to
    version_3: str | None = None  # its classes there, if they differ

    def of(self, words: np.ndarray) -> np.ndarray:
        return (words >> self.shift & (1 << self.bits) - 1).astype(np.int8)

    def names(self, version: int = 4) -> list[str]:
        return ((version < 4 and self.version_3) or self.classes).split()


FIELDS = {
    "feature_type": Field(
        0,
        3,
        "feature type",
        "invalid clear_air cloud tropospheric_aerosol stratospheric_aerosol surface subsurface no_signal",
        version_3="invalid clear_air cloud aerosol stratospheric_feature surface subsurface no_signal",
    ),
    "feature_type_qa": Field(3, 2, "confidence in the feature type", CONFIDENCES),
    "phase": Field(5, 2, "cloud phase", "unknown ice water oriented_ice"),
    "phase_qa": Field(7, 2, "confidence in the phase", CONFIDENCES),
    "cloud_subtype": Field(
        9,
        3,
        "cloud subtype",
        "low_overcast_transparent low_overcast_opaque transition_stratocumulus low_broken_cumulus "
        "altocumulus_transparent altostratus_opaque cirrus_transparent deep_convective_opaque",
        CLOUD,
    ),
    "aerosol_subtype": Field(
        9,
        3,
        "aerosol subtype",
        "undetermined clean_marine dust polluted_continental clean_continental polluted_dust smoke "
        "dusty_marine",
        AEROSOL,
        "undetermined clean_marine dust polluted_continental clean_continental polluted_dust smoke other",
    ),
    "stratospheric_subtype": Field(
        9,
        3,
        "stratospheric subtype",
        "invalid polar_stratospheric_aerosol volcanic_ash sulfate_or_other elevated_smoke "
        "spare_5 spare_6 spare_7",
        STRATOSPHERIC,
        "undetermined non_depolarising_psc depolarising_psc non_depolarising_aerosol depolarising_aerosol "
        "spare_5 spare_6 other",
    ),
    "subtype_qa": Field(12, 1, "confidence in the subtype", "not_confident confident"),
    "averaging": Field(
        13, 3, "averaging at which the feature was found", "not_applicable 333_m 1_km 5_km 20_km 80_km"
    ),
}


def word(**fields: int) -> int:
    return sum(value << FIELDS[name].shift for name, value in fields.items())


def unpack(records: np.ndarray) -> np.ndarray:
    """From records to one profile of 545 levels for each shot. Coarse profiles are repeated."""
    regions, start = [], 0
    for region in MASK_REGIONS:
        levels = region.levels.stop - region.levels.start
        end = start + levels * RECORD_SHOTS // region.shots
        regions.append(records[:, start:end].reshape(-1, levels).repeat(region.shots, axis=0))
        start = end
    return np.hstack(regions)


def pack(profiles: np.ndarray) -> np.ndarray:
    """The reverse of `unpack`. A coarse profile takes its middle shot."""
    whole = on_all_levels(profiles)
    parts = (whole[region.shots // 2 :: region.shots, region.levels] for region in MASK_REGIONS)
    return np.hstack([part.reshape(len(profiles) // RECORD_SHOTS, -1) for part in parts])


def on_all_levels(profiles: np.ndarray) -> np.ndarray:
    """With zeros above and below the mask's levels."""
    return np.pad(profiles, ((0, 0), (MASK_LEVELS.start, LEVELS - MASK_LEVELS.stop)))
