import numpy as np
import pytest

from cloudhabit.lidar.training.generator import generate_scene
from cloudhabit.lidar.training.simulation import write_pair


@pytest.fixture(scope="session")
def granule(tmp_path_factory):
    """A night's Level 1B file and its mask, of 900 shots."""
    rng = np.random.default_rng(3)
    return write_pair(tmp_path_factory.mktemp("granules é"), generate_scene(rng, 900), 30, True, rng)


@pytest.fixture(scope="session")
def real_masks(real_data):
    return {version: next(real_data.glob(f"lidar/*-V{version}-*.hdf")) for version in (3, 4)}
