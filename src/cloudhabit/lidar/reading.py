"""Reading the files of one granule, whichever of them are given."""

from collections.abc import Sequence
from pathlib import Path

import xarray as xr

from cloudhabit.errors import InputError
from cloudhabit.lidar.formats.hdf import LEVEL_1B, MASK, open_granule
from cloudhabit.lidar.formats.netcdf import FORMAT_VERSION
from cloudhabit.lidar.level1b import pair, read_level1b
from cloudhabit.lidar.masks import read_mask

PREDICTION = "a prediction"


def read_together(paths: Sequence[Path]) -> tuple[xr.Dataset | None, xr.Dataset | None, xr.Dataset | None]:
    """The Level 1B data, the mask and the prediction, cut to the shots that they share."""
    found: dict[str, xr.Dataset] = {}
    for path in paths:
        kind, data = _read(path)
        if kind in found:
            raise InputError(f"{path} and {found[kind].attrs['source']} are each {kind}; give one")
        for other in found:
            found[other], data = pair(found[other], data)
        found[kind] = data
    return found.get(LEVEL_1B), found.get(MASK), found.get(PREDICTION)


def _read(path: Path) -> tuple[str, xr.Dataset]:
    if path.suffix.lower() != ".nc":
        with open_granule(path) as granule:
            is_mask = granule.product == MASK
        return (MASK, read_mask(path)) if is_mask else (LEVEL_1B, read_level1b(path))
    data = xr.load_dataset(path, engine="netcdf4", mask_and_scale=False)
    if "tai_s" not in data:
        raise InputError(f"{path} was not written by `cloudhabit lidar`")
    if data.attrs.get("format_version", FORMAT_VERSION) > FORMAT_VERSION:
        raise InputError(f"{path} was written by a later release; upgrade cloudhabit")
    return PREDICTION if "model" in data.attrs else MASK, data
