"""Classifying a whole granule, a stretch of track at a time."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import xarray as xr

from cloudhabit.lidar.curtains import curtain_of, has_data
from cloudhabit.lidar.formats.grid import MASK_LEVELS
from cloudhabit.lidar.formats.netcdf import CELLS, class_attributes
from cloudhabit.lidar.targets import target_with
from cloudhabit.models.runtime import Model

STRETCH = 1024  # profiles
MARGIN = 128  # on each side, which is more than the U-Nets see
STEP = 16  # the 2-D U-Net halves the track four times, so every stretch starts and ends on a multiple
PERCENT = 100
MAX_THREADS = 4  # each takes about 300 MB


def classify_granule(
    level1b: xr.Dataset, model: Model, threads: int = 1, stretch: int = STRETCH
) -> xr.Dataset:
    """Classes and probabilities on the mask's levels. Where the backscatter is a fill, there are none."""
    classes, count, valid = model.card.classes, level1b.sizes["profile"], has_data(level1b)
    best, shares = np.empty(valid.shape, np.int8), np.empty((len(classes), *valid.shape), np.int8)

    def fill(start: int) -> None:
        first, own = max(start - MARGIN, 0), slice(start, min(start + stretch, count))
        curtain = curtain_of(level1b.isel(profile=slice(first, start + stretch + MARGIN)))
        padded = np.pad(curtain, ((0, 0), (0, -curtain.shape[1] % STEP), (0, 0)), "symmetric")
        answer = model.probabilities([padded])[0, :, MASK_LEVELS, own.start - first : own.stop - first]
        best[own] = (answer.argmax(axis=0).T + 1) * valid[own]
        shares[:, own] = np.where(valid[own], np.rint(PERCENT * answer).astype(np.int8).swapaxes(1, 2), -1)

    with ThreadPoolExecutor(min(threads, MAX_THREADS)) as pool:
        list(pool.map(fill, range(0, count, stretch)))
    target = target_with(classes)
    packing = {"units": "1", "scale_factor": np.float32(1 / PERCENT), "_FillValue": np.int8(-1)}
    answers = {target: (CELLS, best, class_attributes(f"predicted {target}", ["invalid", *classes]))} | {
        f"p_{name}": (CELLS, share, {"long_name": f"probability of {name}"} | packing)
        for name, share in zip(classes, shares, strict=True)
    }
    track = level1b[["tai_s", "night", "total_532"]].isel(altitude=MASK_LEVELS).drop_vars("total_532")
    return track.assign(answers).assign_attrs(title="CALIOP scenes, classified", model=model.card.label)
