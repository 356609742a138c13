import os
from pathlib import Path

import pytest
from hypothesis import settings

from cloudhabit.particles.simulation.sheets import write_demo

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def real_data():
    if not SHARED.is_dir():
        pytest.skip("needs the real data sets in ../shared/data")
    return SHARED


@pytest.fixture(scope="session", autouse=True)
def _own_settings():
    """A developer's own registry or service key must never reach a test."""
    for name in ("MLFLOW_TRACKING_URI", "CLOUDHABIT_MODEL", "CLOUDHABIT_API_KEY"):
        os.environ.pop(name, None)


@pytest.fixture(scope="session")
def demo_data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    write_demo(folder)
    return folder


@pytest.fixture(scope="session")
def sheet_file(demo_data):
    return min(demo_data.glob("campaigns/*/*.png"))
