"""What a model can learn from the mask."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from cloudhabit.errors import InputError, nearest
from cloudhabit.lidar.formats.flags import AEROSOL, CLOUD, FIELDS, INVALID, MEDIUM, STRATOSPHERIC

# In outputs a class has its place here plus one, which for feature types is NASA's number. 0 is no answer.
TARGETS = {
    "feature_type": FIELDS["feature_type"].names()[1:],
    "phase": [*FIELDS["phase"].names()[1:], "not_cloud"],
    "cloud_subtype": [*FIELDS["cloud_subtype"].names(), "not_cloud"],
    "aerosol_subtype": [*FIELDS["aerosol_subtype"].names()[1:], "not_aerosol"],
}


def classes_of(target: str) -> list[str]:
    if target not in TARGETS:
        raise InputError(f"There is no target '{target}'. {nearest(target, TARGETS)}")
    return TARGETS[target]


def target_with(classes: Sequence[str]) -> str:
    return next(target for target, names in TARGETS.items() if names == list(classes))


def truth_in(mask: xr.Dataset, target: str) -> np.ndarray:
    """Each cell's class from 1 up, and 0 where the mask is invalid or has less than medium confidence.

    Only layers have a confidence. Clear air, and what the beam never reached, carry none.
    """
    words, last = mask["flags"].to_numpy(), len(classes_of(target))
    kind, value = FIELDS["feature_type"].of(words), FIELDS[target].of(words)
    doubtful = np.isin(kind, (CLOUD, AEROSOL, STRATOSPHERIC)) & (FIELDS["feature_type_qa"].of(words) < MEDIUM)
    if target == "phase":
        value = np.where(kind == CLOUD, value * (FIELDS["phase_qa"].of(words) >= MEDIUM), last)
    elif target == "cloud_subtype":
        value = np.where(kind == CLOUD, value + 1, last)
    elif target == "aerosol_subtype":
        renamed = (value == 7) & (mask.attrs["product_version"] < 4)  # "other" then, dusty marine now
        value = np.where(kind == AEROSOL, value * ~renamed, last)
    return np.where(doubtful | (kind == INVALID), 0, value).astype(np.int8)
