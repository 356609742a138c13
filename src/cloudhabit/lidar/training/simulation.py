"""Writing simulated granules as NASA does: a Level 1B file and its mask, both HDF4."""

from pathlib import Path

import numpy as np
import xarray as xr
from pyhdf.HC import HC
from pyhdf.HDF import HDF
from pyhdf.SD import SD, SDC

from cloudhabit.lidar.air import model_atmosphere
from cloudhabit.lidar.formats.flags import FIELDS, SURFACE, pack
from cloudhabit.lidar.formats.grid import LEVELS, MASK_LEVELS, NOMINAL_ALTITUDES_KM, RECORD_SHOTS, SHOT_S
from cloudhabit.lidar.formats.hdf import FILLS, KEY_FIELDS, MASK
from cloudhabit.lidar.level1b import BACKSCATTER
from cloudhabit.lidar.training.generator import Scene, generate_scene
from cloudhabit.lidar.training.physics import observe

WEATHER_KM = np.r_[np.linspace(40, 22, 10), np.linspace(20, -2, 23)].astype(np.float32)
FIRST_SHOT = np.datetime64("2015-01-01T00:00:00", "ms")
LEAP_S = 8  # between 1993 and then
SIMULATED = "cloudhabit_simulated"  # the attribute that marks these files
TYPES = {"float32": SDC.FLOAT32, "float64": SDC.FLOAT64, "uint16": SDC.UINT16}


def write_generated(folder: Path, granules: int, records: int, seed: int = 0) -> None:
    """Day and night in turn."""
    for number in range(granules):
        rng = np.random.default_rng([seed, number])
        write_pair(folder, generate_scene(rng, records * RECORD_SHOTS), number, bool(number % 2), rng)


def elevation_under(types: np.ndarray) -> np.ndarray:
    """In km, from feature types on all levels. Where the ground was not seen, it is interpolated."""
    ground = types == SURFACE
    seen = np.flatnonzero(ground.any(axis=1))
    heights = NOMINAL_ALTITUDES_KM[ground[seen].argmax(axis=1)] - 0.05
    return np.interp(np.arange(len(types)), seen, heights) if len(seen) else np.zeros(len(types))


def scene_in(mask: xr.Dataset) -> Scene:
    """A real mask's layers, in the climate of its latitude."""
    words = np.pad(mask["flags"].to_numpy(), ((0, 0), (MASK_LEVELS.start, LEVELS - MASK_LEVELS.stop)), "edge")
    elevation = elevation_under(FIELDS["feature_type"].of(words))
    ground_c = 28 - 0.007 * float(mask["latitude"].mean()) ** 2
    return Scene(words, elevation, ground_c, 11.5 + ground_c / 6)


def write_pair(
    folder: Path, scene: Scene, number: int, night: bool, rng: np.random.Generator
) -> tuple[Path, Path]:
    """The Level 1B file and the mask. Each `number` has its own hour."""
    signals, words = observe(scene, night, rng)
    count, start = len(words), FIRST_SHOT + np.timedelta64(number, "h")
    seconds, day = np.arange(count) * SHOT_S, start.astype("M8[D]")
    track = {
        "Profile_Time": (start - np.datetime64("1993-01-01")) / np.timedelta64(1, "s") + LEAP_S + seconds,
        "Profile_UTC_Time": int(f"{day.item():%y%m%d}") + (number % 24 * 3600 + seconds) / 86_400,
        "Latitude": (82 * np.sin(seconds / 945 + rng.uniform(-1.4, 0))).astype("f4"),
        "Longitude": (rng.uniform(-130, 180) - seconds / 75).astype("f4"),
        "Day_Night_Flag": np.full(count, night, np.uint16),
    }
    temperature, pressure = model_atmosphere(WEATHER_KM, scene.ground_c, scene.tropopause_km)
    humidity = rng.uniform(20, 90, len(WEATHER_KM)) * np.where(scene.tropopause_km > WEATHER_KM, 1, 0.03)
    weather = {"Temperature": temperature, "Pressure": pressure, "Relative_Humidity": humidity}
    level1b = {field: signals[name] for name, field in BACKSCATTER.items()} | track
    level1b |= {field: np.tile(values, (count, 1)).astype("f4") for field, values in weather.items()}
    level1b["Surface_Elevation"] = (scene.elevation_km + rng.normal(0, 0.01, count)).astype("f4")
    mask = {field: values[RECORD_SHOTS // 2 :: RECORD_SHOTS] for field, values in track.items()}
    mask |= {f"ss{field}": track[field] for field in ("Profile_Time", "Latitude", "Longitude")}
    mask[KEY_FIELDS[MASK]] = pack(words[:, MASK_LEVELS])
    tail = f"-Simulated-V4-20.{start.item():%Y-%m-%dT%H-%M-%S}Z{'N' if night else 'D'}.hdf"
    return write_hdf(folder / f"CAL_LID_L1{tail}", level1b), write_hdf(folder / f"CAL_LID_L2_VFM{tail}", mask)


def write_hdf(path: Path, fields: dict[str, np.ndarray]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    file = SD(str(path), SDC.WRITE | SDC.CREATE | SDC.TRUNC)
    file.attr(SIMULATED).set(SDC.CHAR, "true")
    for name, values in fields.items():
        rows = np.nan_to_num(values, nan=FILLS[0]).reshape(len(values), -1)
        field = file.create(name, TYPES[rows.dtype.name], rows.shape)
        field[:] = rows
        field.endaccess()
    file.end()
    grids = {"Lidar_Data_Altitudes": NOMINAL_ALTITUDES_KM, "Met_Data_Altitudes": WEATHER_KM}
    tables = (whole := HDF(str(path), HC.WRITE)).vstart()
    table = tables.create("metadata", [(name, HC.FLOAT32, len(grid)) for name, grid in grids.items()])
    table.write([[grid.tolist() for grid in grids.values()]])
    table.detach()
    tables.end()
    whole.close()
    return path
