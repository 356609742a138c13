"""Reading a Level 1B granule, and pairing it with its mask."""

from pathlib import Path

import numpy as np
import xarray as xr

from cloudhabit.errors import InputError
from cloudhabit.lidar.formats.grid import LEVELS, SHOT_S
from cloudhabit.lidar.formats.hdf import LEVEL_1B, open_granule, utc_times
from cloudhabit.lidar.formats.netcdf import CELLS, along_track

WEATHER_LEVELS = 33
BACKSCATTER = {
    "total_532": "Total_Attenuated_Backscatter_532",
    "perpendicular_532": "Perpendicular_Attenuated_Backscatter_532",
    "total_1064": "Attenuated_Backscatter_1064",
}
WEATHER = {
    "temperature": ("Temperature", "degC"),
    "pressure": ("Pressure", "hPa"),
    "humidity": ("Relative_Humidity", "percent"),
}
MAX_LATITUDE_GAP = 0.02  # degrees between one shot's places in two files


def read_level1b(path: Path | str) -> xr.Dataset:
    """Attenuated backscatter and the weather, for each shot and each of the 583 levels. Fills are NaN."""
    with open_granule(Path(path), LEVEL_1B) as granule:
        tai_s = granule.read("Profile_Time")
        count, altitudes = len(tai_s), granule.altitudes("Lidar_Data_Altitudes", LEVELS)
        signals = {name: granule.read(field, count, LEVELS) for name, field in BACKSCATTER.items()}
        signals["parallel_532"] = signals["total_532"] - signals["perpendicular_532"]
        variables: dict = {
            name: (CELLS, values, {"long_name": f"attenuated backscatter, {name} nm", "units": "km-1 sr-1"})
            for name, values in signals.items()
        }
        coarse = granule.altitudes("Met_Data_Altitudes", WEATHER_LEVELS)
        for name, (field, unit) in WEATHER.items():
            values = granule.read(field, count, WEATHER_LEVELS)
            fine = (
                np.exp(on_levels(np.log(values.clip(1e-3)), coarse, altitudes))
                if name == "pressure"
                else on_levels(values, coarse, altitudes)
            )
            variables[name] = (CELLS, fine, {"long_name": name, "units": unit})
        elevation = granule.read("Surface_Elevation", count)
        variables["surface_elevation"] = (
            "profile",
            elevation,
            {"long_name": "surface elevation", "units": "km"},
        )
        return along_track(
            Path(path),
            "CALIOP Level 1B",
            altitudes,
            variables,
            time=utc_times(granule.read("Profile_UTC_Time", count)),
            tai_s=tai_s,
            latitude=granule.read("Latitude", count),
            longitude=granule.read("Longitude", count),
            night=granule.read("Day_Night_Flag", count) == 1,
        )


def on_levels(values: np.ndarray, coarse: np.ndarray, fine: np.ndarray) -> np.ndarray:
    """Linear in altitude. A level next to a fill is NaN, and no other is."""
    places = np.interp(-fine, -coarse, np.arange(len(coarse)))
    above, below, share = np.floor(places).astype(int), np.ceil(places).astype(int), (places % 1).astype("f4")
    return values[:, above] * (1 - share) + values[:, below] * share


def depolarisation(level1b: xr.Dataset) -> xr.DataArray:
    """Perpendicular over parallel, wherever parallel is positive."""
    return level1b["perpendicular_532"] / level1b["parallel_532"].where(level1b["parallel_532"] > 0)


def pair(granule: xr.Dataset, mask: xr.Dataset) -> tuple[xr.Dataset, xr.Dataset]:
    """Both cut to the shots that they share. Either may be a subset."""
    ours, theirs = (each["tai_s"].to_numpy() for each in (granule, mask))
    order = np.argsort(theirs)
    nearest = order[np.searchsorted(theirs[order], ours - SHOT_S / 2).clip(max=len(order) - 1)]
    shared = np.flatnonzero(np.abs(theirs[nearest] - ours) < SHOT_S / 4)
    names = f"{granule.attrs['source']} and {mask.attrs['source']}"
    if not len(shared):
        spans = " and ".join(_span(each) for each in (granule, mask))
        raise InputError(
            f"{names} share no laser shot; they cover {spans}. Give the mask of the same granule."
        )
    granule, mask = granule.isel(profile=_as_slice(shared)), mask.isel(profile=_as_slice(nearest[shared]))
    if (np.abs(granule["latitude"].to_numpy() - mask["latitude"].to_numpy()) > MAX_LATITUDE_GAP).any():
        raise InputError(
            f"{names} put the same shots in different places. Give the mask of the same granule."
        )
    return granule, mask


def _as_slice(places: np.ndarray) -> np.ndarray | slice:
    """A slice copies nothing."""
    return slice(places[0], places[-1] + 1) if (np.diff(places) == 1).all() else places


def _span(data: xr.Dataset) -> str:
    return " to ".join(np.datetime_as_string(data["time"].to_numpy()[[0, -1]], "s"))
