"""Reading a Vertical Feature Mask."""

import re
from pathlib import Path

import numpy as np
import xarray as xr

from cloudhabit.errors import InputError
from cloudhabit.lidar.formats.flags import FIELDS, RECORD_WORDS, unpack
from cloudhabit.lidar.formats.grid import LEVELS, MASK_LEVELS, RECORD_SHOTS, SHOT_S
from cloudhabit.lidar.formats.hdf import KEY_FIELDS, MASK, MAX_SHOTS, Granule, open_granule, utc_times
from cloudhabit.lidar.formats.netcdf import CELLS, along_track, class_attributes

NOT_APPLICABLE = np.int8(-1)
SHOTS_FROM_MIDDLE = np.arange(RECORD_SHOTS) - RECORD_SHOTS // 2
VERSION_4_FIELDS = ("ssProfile_Time", "Minimum_Laser_Energy_532")


def read_mask(path: Path | str) -> xr.Dataset:
    """Every field, for each laser shot and each of the 545 levels. `flags` keeps the words they came from."""
    with open_granule(Path(path), MASK) as granule:
        track, version = shots_of(granule), version_of(granule)
        records = granule.read(KEY_FIELDS[MASK], len(track["time"]) // RECORD_SHOTS, RECORD_WORDS)
        altitudes = granule.altitudes("Lidar_Data_Altitudes", LEVELS)[MASK_LEVELS]
    words = unpack(records.astype(np.uint16))
    variables = {"flags": (CELLS, words, {"long_name": "the feature classification flags, undecoded"})}
    for name, field in FIELDS.items():
        values, attributes = field.of(words), class_attributes(field.meaning, field.names(version))
        if field.only_in:
            values[variables["feature_type"][1] != field.only_in] = NOT_APPLICABLE
            attributes["_FillValue"] = NOT_APPLICABLE
        variables[name] = (CELLS, values, attributes)
    mask = along_track(Path(path), "CALIOP Vertical Feature Mask", altitudes, variables, **track)
    return mask.assign_attrs(product_version=version)


def version_of(granule: Granule) -> int:
    """Some classes changed their meaning with version 4. No field states it, but the file's name does."""
    if any(field in granule for field in VERSION_4_FIELDS):
        return 4
    named = re.search(
        r"-V(\d)-\d\d\.", f"{granule.file.attributes().get('Subsetter_source')} {granule.path.name}"
    )
    return int(named[1]) if named else 3


def shots_of(granule: Granule) -> dict[str, np.ndarray]:
    """A record gives its middle shot's time and place. Version 4 lists the other shots' too."""
    middles = granule.read("Profile_Time")
    count = len(middles)
    if count * RECORD_SHOTS > MAX_SHOTS:
        raise InputError(f"{granule.path} has over {MAX_SHOTS:,} shots, far more than a granule")
    offsets = np.tile(SHOTS_FROM_MIDDLE * SHOT_S, count)
    tai_s = middles.repeat(RECORD_SHOTS) + offsets
    time = utc_times(granule.read("Profile_UTC_Time", count)).repeat(RECORD_SHOTS)
    if "ssLatitude" in granule and "ssLongitude" in granule:
        latitude, longitude = (granule.read(name, len(tai_s)) for name in ("ssLatitude", "ssLongitude"))
    else:
        latitude, longitude = _between(
            granule.read("Latitude", count), granule.read("Longitude", count), middles
        )
    return {
        "time": time + np.round(1000 * offsets).astype("m8[ms]"),
        "tai_s": tai_s,
        "latitude": latitude,
        "longitude": longitude,
        "night": granule.read("Day_Night_Flag", count).repeat(RECORD_SHOTS) == 1,
    }


def _between(
    latitude: np.ndarray, longitude: np.ndarray, seconds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each shot's place, worked out on the sphere so that the date line does no harm."""
    north, east = np.radians([latitude, longitude], dtype=float)
    places = np.stack([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)])
    speeds = np.gradient(places, seconds, axis=1) if len(seconds) > 1 else 0 * places
    x, y, z = (places[..., None] + speeds[..., None] * SHOTS_FROM_MIDDLE * SHOT_S).reshape(3, -1)
    return np.degrees(np.arctan2(z, np.hypot(x, y))).astype("f4"), np.degrees(np.arctan2(y, x)).astype("f4")
