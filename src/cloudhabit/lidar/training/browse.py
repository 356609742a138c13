"""Turning NASA's browse pictures, 1300 × 667 pixels each, back into numbers.

A pixel is the mean of 15 shots, in steps of colour, and all that lies under 1e-4 is one colour. So noise is
drawn for what the picture lost: the values under its scale, and each shot's departure from its pixel's mean.
"""

from itertools import combinations
from pathlib import Path

import cv2
import numpy as np
import xarray as xr
from PIL import Image

from cloudhabit.errors import InputError
from cloudhabit.lidar.air import model_atmosphere
from cloudhabit.lidar.formats.flags import (
    AEROSOL,
    CLEAR,
    CLOUD,
    INVALID,
    NO_SIGNAL,
    STRATOSPHERIC,
    SUBSURFACE,
    SURFACE,
)
from cloudhabit.lidar.formats.grid import BINS, MASK_LEVELS, NOMINAL_ALTITUDES_KM, RECORD_SHOTS, REGIONS
from cloudhabit.lidar.formats.netcdf import CELLS
from cloudhabit.lidar.training.physics import infrared_bins, noise_alone
from cloudhabit.lidar.training.simulation import elevation_under

SIZE, COLUMNS, BAR_COLUMN = (1300, 667), slice(82, 1170), 1210
SIGNAL_ROWS, MASK_ROWS = (61.3, 561), (61.5, 553.5)  # of 30 km and of sea level
SIGNAL_BAR, MASK_BAR = (69, 595), (80, 561)  # first and last row
# The lower end of each box of the colour bar, from the top down, in 1/(km sr).
STEPS = np.r_[np.arange(10, 0, -1) * 1e-2, np.arange(16, 1, -1) * 5e-4, np.arange(9, 0, -1) * 1e-4]
UNDER_THE_SCALE = (0, 42, 127)
MASK_BOXES = (NO_SIGNAL, SUBSURFACE, SURFACE, STRATOSPHERIC, AEROSOL, INVALID, CLOUD, INVALID, CLEAR)
PICTURES = {
    "total_532": "total_532",
    "perpendicular_532": "perpendicular_532",
    "total_1064": "backscatter_1064",
}
MAX_BLENDED_STEP = 0.012  # between neighbouring rows; wider blends would make any colour ambiguous
TERRAIN_LINE_KM = 0.1  # a red line hides the ground's echo at 532 nm, so that at 1064 nm is taken
TROPICS = (27, 16.5)  # °C at the ground, and the tropopause in km


def read_browse(folder: Path, seed: int = 0) -> tuple[xr.Dataset, np.ndarray]:
    """A Level 1B data set, and each cell's feature type: invalid where NASA had little confidence."""
    mask = _picture(folder / "feature_mask.png")
    boxes = _nearest(mask[_rows(MASK_ROWS), COLUMNS], _bar(mask, MASK_BAR, len(MASK_BOXES)))
    types, rng = np.array(MASK_BOXES, np.int8)[boxes].T, np.random.default_rng(seed)
    # A granule carries a terrain map. Here the mask's surface stands in for it.
    elevation = elevation_under(types)
    variables = {
        name: _shots(*backscatter_in(folder / f"{file}.png"), rng) for name, file in PICTURES.items()
    }
    covered = np.abs(NOMINAL_ALTITUDES_KM - elevation[:, None]).repeat(RECORD_SHOTS, axis=0) < TERRAIN_LINE_KM
    variables["total_532"][covered] = variables["total_1064"][covered]
    variables["total_1064"] = infrared_bins(variables["total_1064"])
    temperature, pressure = model_atmosphere(NOMINAL_ALTITUDES_KM, *TROPICS)
    weather = {
        "temperature": temperature,
        "pressure": pressure,
        "humidity": np.where(TROPICS[1] > NOMINAL_ALTITUDES_KM, 55, 2),
    }
    variables |= {
        name: np.broadcast_to(values.astype("f4"), variables["total_532"].shape)
        for name, values in weather.items()
    }
    track = {
        "surface_elevation": elevation,
        "tai_s": np.zeros(len(types)),
        "night": np.zeros(len(types), "i1"),
    }
    level1b = xr.Dataset(
        {name: (CELLS, values) for name, values in variables.items()}
        | {name: ("profile", values.repeat(RECORD_SHOTS)) for name, values in track.items()},
        {"altitude": NOMINAL_ALTITUDES_KM},
    )
    return level1b, types[:, MASK_LEVELS].repeat(RECORD_SHOTS, axis=0)


def backscatter_in(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """For each column and level: the backscatter on the scale, and the share of the pixel that is under it.

    Resizing has blended many pixels with the next row's, and yellow with blue would pass for a dense grey.
    So each is taken as the blend of two boxes that comes nearest.
    """
    picture = _picture(path)
    bar = _bar(picture, SIGNAL_BAR, len(STEPS))
    middles = (STEPS + np.r_[1.5 * STEPS[0], STEPS[:-1]]) / 2
    # Red, green, blue, the value, and whether it is under the scale. Some boxes share their colour.
    pure = [(*colour, middles[(bar == colour).all(axis=1)].mean(), 0) for colour in np.unique(bar, axis=0)]
    boxes = np.array([*pure, (*UNDER_THE_SCALE, 0, 1)])
    pairs = [(a, b) for a, b in combinations(boxes, 2) if abs(a[3] - b[3]) < MAX_BLENDED_STEP]
    blends = np.vstack([boxes, *(np.linspace(a, b, 17)[1:-1] for a, b in pairs)])
    pixels = picture[_rows(SIGNAL_ROWS), COLUMNS]
    colours, places = np.unique(pixels.reshape(-1, 3), axis=0, return_inverse=True)
    nearest = blends[_nearest(colours[None], blends[:, :3])[0]][places].reshape(*pixels.shape[:2], -1)
    return nearest[..., 3].T, nearest[..., 4].T


def _shots(means: np.ndarray, under: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    high = REGIONS[1]
    # Up there the signal is near zero, so the half of the noise that shows tells its spread.
    variance = 2 * np.mean(means[:, high.levels] ** 2, axis=1)
    spread = np.sqrt(cv2.blur(variance[None], (5, 1))[0] * high.bins * RECORD_SHOTS)
    noise = noise_alone(spread.repeat(RECORD_SHOTS), rng).reshape(len(means), RECORD_SHOTS, -1)
    of_a_pixel = spread[:, None] / np.sqrt(BINS * RECORD_SHOTS)
    means = means - under * np.abs(rng.standard_normal(means.shape)) * of_a_pixel
    shots = noise - noise.mean(axis=1, keepdims=True) + means[:, None]
    shots[..., REGIONS[0].levels] = noise[..., REGIONS[0].levels]  # above the picture
    return shots.reshape(-1, len(BINS)).astype(np.float32)


def _picture(path: Path) -> np.ndarray:
    with Image.open(path) as image:
        if image.size != SIZE:
            raise InputError(f"{path} is not {SIZE[0]} × {SIZE[1]} pixels, as NASA's browse pictures are")
        return np.asarray(image.convert("RGB")).astype(np.int32)


def _rows(anchors: tuple[float, float]) -> np.ndarray:
    top, sea = anchors
    return (sea + (top - sea) * np.minimum(NOMINAL_ALTITUDES_KM, 29.9) / 30).astype(int)


def _bar(picture: np.ndarray, ends: tuple[int, int], boxes: int) -> np.ndarray:
    return picture[np.linspace(*ends, 2 * boxes + 1)[1::2].astype(int), BAR_COLUMN]


def _nearest(pixels: np.ndarray, colours: np.ndarray) -> np.ndarray:
    return np.argmin([np.square(pixels - colour).sum(axis=2) for colour in colours], axis=0)
