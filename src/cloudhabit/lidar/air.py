"""Clear air, as the lidar sees it."""

import numpy as np

from cloudhabit.lidar.formats.grid import DEPTHS_KM

SEA_LEVEL_BACKSCATTER = 1.55e-3  # 1/(km sr) at 532 nm, 1013 hPa and 15 °C
LIDAR_RATIO = 8 * np.pi / 3  # extinction over backscatter, sr
DEPOLARISATION = 0.004  # through CALIOP's narrow filter
AT_1064 = 1 / 17  # of the scattering at 532 nm


def molecular_backscatter(pressure_hpa: np.ndarray, temperature_c: np.ndarray) -> np.ndarray:
    return SEA_LEVEL_BACKSCATTER * pressure_hpa / 1013.25 * 288.15 / (temperature_c + 273.15)


def two_way_transmittance(extinction: np.ndarray) -> np.ndarray:
    """From space to the middle of each level and back. Levels are the last axis."""
    depths = extinction * DEPTHS_KM
    return np.exp(depths - 2 * np.cumsum(depths, axis=-1))


def model_atmosphere(
    altitudes_km: np.ndarray, ground_c: float = 15, tropopause_km: float = 11
) -> tuple[np.ndarray, np.ndarray]:
    """Temperature in °C and pressure in hPa."""
    above = np.maximum(altitudes_km - tropopause_km - 3, 0)
    temperature = ground_c - 6.5 * np.minimum(altitudes_km, tropopause_km) + 2 * above
    return temperature, 1013.25 * np.exp(-altitudes_km / (7.2 + ground_c / 70))
