import numpy as np
import pytest

from cloudhabit.particles.aircraft.join import TOLERANCE_S, read_state


@pytest.fixture(scope="session")
def state_of(tmp_path_factory):
    """The state from the texts of files, given in order."""

    def state_of(*texts, name="2011-05-23.csv", variables=()):
        paths = [tmp_path_factory.mktemp("state") / name for _ in texts]
        for path, text in zip(paths, texts, strict=True):
            path.write_bytes(text.encode())
        return read_state(paths, variables)

    return state_of


@pytest.fixture(scope="session")
def air():
    """The values that a state has at one time, without the empty ones."""

    def air(state, time):
        joined = state.at(np.array([time], "datetime64[ms]"), TOLERANCE_S)
        return {name: round(float(value), 3) for name, (value,) in joined.items() if not np.isnan(value)}

    return air
