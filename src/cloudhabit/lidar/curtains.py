"""From a Level 1B data set to the channels that the networks take."""

import numpy as np
import xarray as xr

from cloudhabit.lidar import air
from cloudhabit.lidar.channels import CHANNELS
from cloudhabit.lidar.formats.grid import DEPTHS_KM, MASK_LEVELS, REGIONS


def curtain_of(level1b: xr.Dataset) -> np.ndarray:
    """Bytes of shape (levels, profiles, channels). No profile's channels depend on another's."""
    fields = {name: level1b[name].to_numpy() for name in CHANNELS if name in level1b}
    altitudes, total = level1b["altitude"].to_numpy(), np.nan_to_num(fields["total_532"])
    usual_c, usual_hpa = air.model_atmosphere(altitudes)
    fields["temperature"] = _filled(fields["temperature"], usual_c)
    molecular = air.molecular_backscatter(
        _filled(level1b["pressure"].to_numpy(), usual_hpa), fields["temperature"]
    )
    fields["molecular_532"] = molecular * air.two_way_transmittance(np.float32(air.LIDAR_RATIO) * molecular)
    fields["integrated_532"] = np.cumsum((total - fields["molecular_532"]) * DEPTHS_KM, axis=1)
    fields["noise"] = noise_of(total)[:, None]
    fields["height"] = altitudes - np.nan_to_num(level1b["surface_elevation"].to_numpy())[:, None]
    encoded = np.broadcast_arrays(*(scale.encode(fields[name]).T for name, scale in CHANNELS.items()))
    return np.stack(encoded, axis=-1)


def noise_of(total: np.ndarray) -> np.ndarray:
    """Of one shot and 30 m, from the steps between levels above 20 km, where there is little but noise."""
    steps = [np.abs(np.diff(total[:, each.levels])) * (each.bins * each.shots) ** 0.5 for each in REGIONS[:2]]
    return np.hstack(steps).mean(axis=1) * np.pi**0.5 / 2


def has_data(level1b: xr.Dataset) -> np.ndarray:
    """For each profile and each of the mask's levels."""
    return np.isfinite(level1b["total_532"].to_numpy()[:, MASK_LEVELS])


def _filled(values: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """The weather is a fill below the ground."""
    return np.where(np.isnan(values), usual.astype(np.float32), values)
