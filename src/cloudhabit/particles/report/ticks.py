"""Where a tally's bins stand on a figure's axis, and what they are called."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from cloudhabit.particles.statistics.bins import ASPECT_RATIO, DAY, HOUR, MINUTE, TIME, round_steps
from cloudhabit.particles.statistics.tally import Tally

MAX_TICKS = 7
TIME_TICKS = 4


@dataclass(frozen=True)
class Layout:
    """Slot k is drawn from k to k + 1."""

    title: str
    slots: int
    places: np.ndarray  # the slot of each bin that holds a particle
    labels: list[str]  # of those bins
    ticks: dict[float, str]
    breaks: list[int] = field(default_factory=list)  # where the axis skips empty time

    def spread(self, values: np.ndarray) -> np.ndarray:
        """A value for every slot."""
        spread = np.zeros(self.slots)
        spread[self.places] = values
        return spread


def lay_out(tally: Tally, in_utc: bool) -> Layout:
    if tally.axis is TIME:
        return _times(tally, in_utc)
    bins, digits = tally.bins, 3 if tally.bins.logarithmic else 6
    first, last = (
        (0, round(1 / bins.width)) if tally.axis is ASPECT_RATIO else (tally.held[0], tally.held[-1] + 1)
    )
    low, high = bins.start(np.array([first, last]))
    marks = _size_marks(low, high) if bins.logarithmic else _even_marks(low, high, tally.axis.finest.width)
    places = (np.log10(marks) if bins.logarithmic else marks) / bins.width - first
    edges = zip(tally.starts, tally.ends, strict=True)
    return Layout(
        tally.axis.label,
        int(last - first),
        tally.held - first,
        [f"{_number(start, digits)} to {_number(end, digits)}" for start, end in edges],
        {place: _number(mark, digits) for place, mark in zip(places, marks, strict=True)},
    )


def _even_marks(low: float, high: float, finest: float) -> np.ndarray:
    strides = round_steps(10 ** np.ceil(np.log10(finest)))
    stride = next(each for each in strides if each >= (high - low) / (MAX_TICKS - 1))
    return stride * np.arange(np.ceil(low / stride), np.floor(high / stride) + 1)


def _size_marks(low: float, high: float) -> np.ndarray:
    marks = np.outer(10.0 ** np.arange(-1, 7), (1, 2, 5) if high < 200 * low else (1, 3)).ravel()
    marks = marks[(marks >= 0.99 * low) & (marks <= 1.01 * high)]
    return marks if len(marks) > 1 else np.array([low, high])


def _times(tally: Tally, in_utc: bool) -> Layout:
    """Only bins that hold a particle, so that flights years apart fit on one axis."""
    step, count = tally.bins.width, len(tally.held)
    form = "%Y-%m-%d" + ("" if step >= DAY else " %H:%M" if step >= MINUTE else " %T")
    labels = list(pd.to_datetime(tally.starts, unit="s").strftime(form))
    stride = -(-count // TIME_TICKS)
    width = next(
        f"{step / size:g} {unit}"
        for unit, size in zip(["d", "h", "min", "s"], (DAY, HOUR, MINUTE, 1), strict=True)
        if step >= size
    )
    return Layout(
        f"Time ({'UTC' if in_utc else 'probe clock, zone unknown'}; bins of {width})",
        count,
        np.arange(count),
        labels,
        {k + 0.5: labels[k].replace(" ", "\n") for k in range((stride - 1) // 2, count, stride)},
        list(np.flatnonzero(np.diff(tally.held) > 1) + 1),
    )


def _number(value: float, digits: int) -> str:
    return f"{float(f'{value:.{digits}g}') + 0:,g}".replace("-", "−")
