"""Round bins along size, time or any other quantity."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count, pairwise

import numpy as np
import pandas as pd

MAX_TICKS = 7
TIME_TICKS = 4
MINUTE, HOUR, DAY = 60, 3600, 86400
TIME_STEPS_S = {
    **{f"{k} s": k for k in (1, 2, 5, 10, 30)},
    **{f"{k} min": k * MINUTE for k in (1, 2, 5, 10, 30)},
    **{f"{k} h": k * HOUR for k in (1, 2, 3, 6, 12)},
    **{f"{k} d": k * DAY for k in (1, 7, 30, 365, 3650)},
}


@dataclass(frozen=True)
class Bins:
    """Bin k is drawn from k to k + 1. It holds its lower edge."""

    of_value: np.ndarray
    labels: list[str]
    ticks: dict[float, str]
    width: str = ""
    breaks: list[int] = field(default_factory=list)  # where the axis skips empty time


def most_bins(particles: int) -> int:
    """Few particles get few bins, so that a share rests on more than a handful."""
    return int(np.clip(particles // 20, 6, 40))


def _round_steps(start: float) -> Iterator[float]:
    return (start * factor * 10**power for power in count() for factor in (1, 2, 5))


def even_bins(values: np.ndarray, finest: float) -> Bins:
    most = most_bins(len(values))
    low, high = values.min(), values.max()
    step = next(step for step in _round_steps(finest) if high // step - low // step < most)
    index = np.floor(values / step).astype(int)
    edges = step * np.arange(index.min(), index.max() + 2)
    stride = next(each for each in _round_steps(finest) if each >= step * len(edges) / MAX_TICKS)
    marks = stride * np.arange(np.ceil(edges[0] / stride), edges[-1] // stride + 1)
    return Bins(
        index - index.min(),
        [f"{_number(low)} to {_number(high)}" for low, high in pairwise(edges)],
        {(mark - edges[0]) / step: _number(mark) for mark in marks},
    )


def ratio_bins(values: np.ndarray) -> Bins:
    """From 0 to 1; the last bin holds 1 too."""
    parts = 20 if len(values) >= 1000 else 10
    return Bins(
        np.clip(np.floor(values * parts).astype(int), 0, parts - 1),
        [f"{k / parts:g} to {(k + 1) / parts:g}" for k in range(parts)],
        {parts * k / 5: f"{k / 5:g}" for k in range(6)},
    )


def size_bins(values: np.ndarray) -> Bins:
    """Even in the logarithm."""
    per_decade = 10 if len(values) >= 1000 else 5
    index = np.floor(per_decade * np.log10(np.maximum(values, 0.1))).astype(int)
    first, last = index.min(), index.max() + 1
    edges = 10 ** (np.arange(first, last + 1) / per_decade)
    marks = np.outer(10.0 ** np.arange(-1, 7), (1, 2, 5) if edges[-1] < 200 * edges[0] else (1, 3)).ravel()
    marks = marks[(marks >= 0.99 * edges[0]) & (marks <= 1.01 * edges[-1])]
    return Bins(
        index - first,
        [f"{_number(low, 3)} to {_number(high, 3)}" for low, high in pairwise(edges)],
        {
            per_decade * np.log10(mark) - first: _number(mark, 3)
            for mark in (marks if len(marks) > 1 else edges)
        },
    )


def time_bins(times: np.ndarray) -> Bins:
    """Only bins that hold a particle, so that flights years apart fit on one axis."""
    seconds = times.astype("datetime64[s]").astype(np.int64)
    # Particles come in bursts, which leaves most bins of time far below the mean count.
    distinct, most = np.unique(seconds), most_bins(len(times) // 3)
    fitting = (name for name, step in TIME_STEPS_S.items() if len(np.unique(distinct // step)) <= most)
    width = next(fitting, list(TIME_STEPS_S)[-1])
    step = TIME_STEPS_S[width]
    held = np.unique(distinct // step)
    starts = pd.DatetimeIndex((held * step).astype("datetime64[s]"))
    labels = list(
        starts.strftime("%Y-%m-%d" + ("" if step >= DAY else " %H:%M" if step >= MINUTE else " %T"))
    )
    stride = -(-len(held) // TIME_TICKS)
    return Bins(
        np.searchsorted(held, seconds // step),
        labels,
        {k + 0.5: labels[k].replace(" ", "\n") for k in range((stride - 1) // 2, len(held), stride)},
        width,
        list(np.flatnonzero(np.diff(held) > 1) + 1),
    )


def _number(value: float, digits: int = 6) -> str:
    return f"{float(f'{value:.{digits}g}') + 0:,g}".replace("-", "−")
