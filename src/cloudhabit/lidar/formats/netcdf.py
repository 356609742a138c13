"""What every lidar data set shares: its coordinates, its classes' attributes, and its CF netCDF file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from cloudhabit import __version__
from cloudhabit.core.files import printable, replacing

FORMAT_VERSION = 1
CELLS = ("profile", "altitude")
CHUNK_PROFILES = 512


def along_track(
    source: Path, title: str, altitudes: np.ndarray, variables: dict[str, Any], **track: np.ndarray
) -> xr.Dataset:
    """`track` has each shot's `time`, `tai_s`, `latitude`, `longitude` and `night`."""
    coordinates = {
        "altitude": ("altitude", altitudes, {"standard_name": "altitude", "units": "km", "positive": "up"}),
        "time": ("profile", track["time"], {"standard_name": "time", "units_metadata": "leap_seconds: utc"}),
        "latitude": ("profile", track["latitude"], {"standard_name": "latitude", "units": "degrees_north"}),
        "longitude": ("profile", track["longitude"], {"standard_name": "longitude", "units": "degrees_east"}),
    }
    own = {
        "tai_s": (
            "profile",
            track["tai_s"],
            {"long_name": "atomic time since the start of 1993", "units": "s"},
        ),
        "night": ("profile", track["night"].astype(np.int8), class_attributes("lighting", ["day", "night"])),
    }
    attributes = {
        "Conventions": "CF-1.11",
        "title": title,
        "source": printable(Path(source.name)),
        "history": f"written by cloudhabit {__version__}",
        "format_version": FORMAT_VERSION,
    }
    return xr.Dataset(variables | own, coordinates, attributes)


def class_attributes(meaning: str, names: Sequence[str]) -> dict[str, Any]:
    return {
        "long_name": meaning,
        "flag_values": np.arange(len(names), dtype=np.int8),
        "flag_meanings": " ".join(names),
    }


def write_netcdf(data: xr.Dataset, path: Path) -> None:
    encoding: dict[Any, dict[str, Any]] = {
        "altitude": {"_FillValue": None},
        "time": {"units": "milliseconds since 1993-01-01", "dtype": "float64", "calendar": "standard"},
    }
    for name, variable in data.data_vars.items():
        if variable.dims[-2:] == CELLS:
            chunks = (*[1] * (variable.ndim - 2), min(CHUNK_PROFILES, variable.shape[-2]), variable.shape[-1])
            encoding[name] = {"zlib": True, "complevel": 1, "shuffle": False, "chunksizes": chunks}
    with replacing(path) as draft:
        data.to_netcdf(draft, engine="netcdf4", encoding=encoding)
