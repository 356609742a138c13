"""The quantities that particles are binned by, and round bins along each."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count, pairwise

import numpy as np
import pandas as pd

from cloudhabit.errors import InputError
from cloudhabit.particles.statistics.periods import parse_duration_s

MINUTE, HOUR, DAY = 60, 3600, 86400
TIME_STEPS_S = (
    *(k * unit for unit in (1, MINUTE) for k in (1, 2, 5, 10, 30)),
    *(k * HOUR for k in (1, 2, 3, 6, 12)),
    *(k * DAY for k in (1, 7, 30, 365, 3650)),
)
MANY = 1000  # particles, which can bear the finest bins of size and shape
SLACK = 1e-9  # of a bin, lest 0.3 / 0.1 fall short of 3
FARTHEST = 2**40  # bins from zero


@dataclass(frozen=True)
class Bins:
    """Numbered bins of one width, or between given edges. Each holds its lower edge."""

    width: float = 1
    logarithmic: bool = False  # the width is then in decades
    edges: tuple[float, ...] = ()

    def of(self, values: np.ndarray) -> np.ndarray:
        """The number of each value's bin."""
        if self.edges:
            return np.searchsorted(self.edges, values, "right") - 1
        scaled = np.log10(np.maximum(values, 0.1)) if self.logarithmic else values
        return np.floor(scaled / self.width + SLACK).clip(-FARTHEST, FARTHEST).astype(np.int64)

    def start(self, numbers: np.ndarray) -> np.ndarray:
        if self.edges:
            return np.take(self.edges, numbers)
        starts = np.round(numbers * float(self.width), 9)
        return 10**starts if self.logarithmic else starts

    def wider(self, factor: int) -> Bins:
        return replace(self, width=self.width * factor)


# From the numbers of the finest bins that hold a particle, and the count of particles.
Widening = Callable[[np.ndarray, int], int]


@dataclass(frozen=True)
class Axis:
    column: str
    name: str
    label: str  # with its unit
    unit: str  # as UDUNITS spells it
    finest: Bins
    widening: Widening  # how many of the finest bins make one, where the user does not say
    of_outline: bool = False  # so it is unknown for a particle that touches the border

    def values(self, frames: pd.DataFrame) -> np.ndarray:
        """Times are in seconds since 1970. A ratio of 1 belongs in the last bin below it."""
        cells = frames[self.column]
        if self is TIME:
            return ((cells - pd.Timestamp(0)) / pd.Timedelta(seconds=1)).to_numpy()
        return np.minimum(cells.to_numpy(), 1 - 1e-6) if self.unit == "1" else cells.to_numpy()


def most_bins(particles: int) -> int:
    """Few particles get few bins, so that a share rests on more than a handful."""
    return int(np.clip(particles // 20, 6, 40))


def round_steps(start: float = 1) -> Iterator[float]:
    return (start * factor * 10**power for power in count() for factor in (1, 2, 5))


def _to_round_steps(held: np.ndarray, particles: int) -> int:
    return int(
        next(step for step in round_steps() if held[-1] // step - held[0] // step < most_bins(particles))
    )


def _halved_if_few(held: np.ndarray, particles: int) -> int:
    return 1 if particles >= MANY else 2


def _to_round_times(held: np.ndarray, particles: int) -> int:
    """Empty bins do not count, so that flights years apart fit on one axis."""
    most = most_bins(particles // 3)  # particles come in bursts, which leaves most bins far below the mean
    fitting = (step for step in TIME_STEPS_S if np.count_nonzero(np.diff(held // step)) < most)
    return next(fitting, TIME_STEPS_S[-1])


TIME = Axis("time", "time", "Time", "", Bins(1), _to_round_times)
SIZE = Axis(
    "d_max_um",
    "size",
    "Size (maximum dimension, µm)",
    "um",
    Bins(0.1, logarithmic=True),
    _halved_if_few,
    True,
)
ASPECT_RATIO = Axis(
    "aspect_ratio", "aspect ratio", "Aspect ratio (width / length)", "1", Bins(0.05), _halved_if_few, True
)
TEMPERATURE = Axis("air_temperature_c", "temperature", "Temperature (°C)", "degC", Bins(1), _to_round_steps)
PRESSURE_ALTITUDE = Axis(
    "pressure_altitude_m", "pressure altitude", "Pressure altitude (m)", "m", Bins(100), _to_round_steps
)
GPS_ALTITUDE = Axis("gps_altitude_m", "GPS altitude", "GPS altitude (m)", "m", Bins(100), _to_round_steps)
CONFIDENCE = Axis("confidence", "confidence", "Confidence", "1", Bins(0.05), _halved_if_few)


def chosen_bins(axis: Axis, width: float | str | None, edges: Sequence[float]) -> Bins | None:
    """The bins that the user asks for, if any."""
    if len(edges):
        if width is not None or axis is TIME:
            raise InputError("Give a bin width or bin edges, not both; time takes only a width")
        if (
            len(edges) < 2
            or not np.isfinite(edges).all()
            or any(low >= high for low, high in pairwise(edges))
        ):
            raise InputError("Bin edges are two or more rising numbers, such as 100,200,400")
        return Bins(edges=tuple(map(float, edges)))
    if width is None:
        return None
    if axis is TIME:
        return Bins(parse_duration_s(str(width)))
    if not 1e-6 <= (number := pd.to_numeric(width, errors="coerce")) < np.inf:
        raise InputError(f"A bin's width is a number above 0, in {axis.unit}, not '{width}'")
    return Bins(float(number))
