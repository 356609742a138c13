"""Habit against time, temperature, altitude and size, and each habit's distributions."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from cloudhabit.core.figures import GREY, GRID, INK, class_colours, tidy
from cloudhabit.particles.report.bins import Bins, even_bins, ratio_bins, size_bins, time_bins
from cloudhabit.particles.report.canvas import Chart, canvas, drawable
from cloudhabit.particles.report.census import Census, spoken, whole
from cloudhabit.particles.report.views import View

FEW = 10
FAINT = "#a3acb6"
ROW_IN, TOP_IN, BOTTOM_IN = 0.6, 0.42, 0.8


@dataclass(frozen=True)
class ChartAxis:
    column: str
    name: str
    unit: str
    bins: Callable[[np.ndarray], Bins]
    of_outline: bool = False  # so it is unknown for a particle that touches the border


SIZE = ChartAxis("d_max_um", "size", "maximum dimension, µm", size_bins, of_outline=True)
AGAINST = (
    ChartAxis("air_temperature_c", "temperature", "°C", partial(even_bins, finest=1)),
    ChartAxis("pressure_altitude_m", "pressure altitude", "m", partial(even_bins, finest=100)),
    ChartAxis("gps_altitude_m", "GPS altitude", "m", partial(even_bins, finest=100)),
    SIZE,
    ChartAxis("time", "time", "", time_bins),
)
DISTRIBUTED = (SIZE, ChartAxis("aspect_ratio", "aspect ratio", "width / length", ratio_bins, of_outline=True))


@dataclass(frozen=True)
class Tally:
    quantity: ChartAxis
    label: str
    bins: Bins
    counts: np.ndarray  # counted class × bin
    lacking: int  # particles with no value
    touching: int  # the border

    @property
    def remarks(self) -> str:
        breaks = " Dashed lines mark skipped time without particles." if self.bins.breaks else ""
        unseen = {f"with no {self.quantity.name}": self.lacking, "that touch the border": self.touching}
        listed = " and ".join(f"{count:,} {why}" for why, count in unseen.items() if count)
        return breaks + (f" Not shown: {listed}." if listed else "")


def habit_charts(view: View, census: Census, footer: str) -> Iterator[Chart]:
    """Those for which the view has values."""
    kept = view.frames[view.frames["kept"]]
    for draw, quantities in ((_shares, AGAINST), (_distributions, DISTRIBUTED)):
        for quantity in quantities:
            repeats = quantity is SIZE and draw is _shares and not census.classified
            if _measured(kept, quantity)[quantity.column].notna().any() and not repeats:
                yield draw(tally(kept, quantity, census), census, view.name, footer)


def _measured(kept: pd.DataFrame, quantity: ChartAxis) -> pd.DataFrame:
    return (whole(kept) if quantity.of_outline else kept)[["habit", quantity.column]]


def tally(kept: pd.DataFrame, quantity: ChartAxis, census: Census) -> Tally:
    measured = _measured(kept, quantity)
    known = measured.dropna()
    bins = quantity.bins(known[quantity.column].to_numpy())
    shape = len(census.counted), len(bins.labels)
    classes = known["habit"].cat.set_categories(census.counted).cat.codes.to_numpy(int)
    counts = np.bincount(classes * shape[1] + bins.of_value, minlength=shape[0] * shape[1]).reshape(shape)
    unit = quantity.unit or f"{'UTC' if census.in_utc else 'probe clock, zone unknown'}; bins of {bins.width}"
    label = f"{quantity.name[0].upper()}{quantity.name[1:]} ({unit})"
    return Tally(quantity, label, bins, counts, len(measured) - len(known), len(kept) - len(measured))


def _shares(tally: Tally, census: Census, scope: str, footer: str) -> Chart:
    totals = tally.counts.sum(axis=0)
    classes = census.counted if census.classified else []
    heading = f"{scope}: {'shares' if classes else 'counts'} of {totals.sum():,} {census.noun}"
    figure, rows = _rows([*map(spoken, classes), "count"], tally, heading, footer)
    held = np.flatnonzero(totals)
    lows, highs = census.confusion.intervals(tally.counts[:, held])
    top = min(100, 20 * np.ceil(5 * highs.max()))
    colours = class_colours(census.classes)
    for axes, name, counts, low, high in zip(rows, classes, tally.counts, lows, highs, strict=False):
        percent = 100 * counts / np.maximum(totals, 1)
        _bars(axes, percent * (totals >= FEW), colours[name])
        _bars(axes, percent * (totals < FEW), colours[name], alpha=0.25)
        for chosen, ink in ((totals[held] >= FEW, INK), (totals[held] < FEW, FAINT)):
            _uprights(
                axes, held[chosen] + 0.5, 100 * low[chosen], 100 * high[chosen], color=ink, linewidth=0.9
            )
        axes.set_ylim(0, top)
        axes.set_yticks([0, top / 2, top], ["0", "", f"{top:g} %"])
    _count_bars(rows[-1], totals, GREY)
    numbers = {tally.label: np.array(tally.bins.labels)[held], "Count": totals[held]}
    for name, cells in zip(classes, census.confusion.cells(tally.counts[:, held]), strict=False):
        numbers[f"{spoken(name)}, %"] = cells
    subject = "Habit" if classes else "Count"
    caption = (
        f"Lines are 95 % intervals, and pale bars rest on fewer than {FEW} particles." if classes else ""
    )
    title = f"{subject} against {tally.quantity.name}"
    return Chart(_file_name(title), title, caption + tally.remarks, figure, pd.DataFrame(numbers))


def _distributions(tally: Tally, census: Census, scope: str, footer: str) -> Chart:
    names = [spoken(name) for name in census.counted]
    figure, rows = _rows(names, tally, f"{scope}: counts of {tally.counts.sum():,} {census.noun}", footer)
    colours = class_colours(census.classes)
    for axes, name, counts in zip(rows, census.counted, tally.counts, strict=True):
        _count_bars(axes, counts, colours[name])
    numbers = pd.DataFrame({tally.label: tally.bins.labels} | dict(zip(names, tally.counts, strict=True)))
    title = f"Distribution of {tally.quantity.name}"
    caption = "Particles in each bin. Each row has its own scale." + tally.remarks
    return Chart(_file_name(title), title, caption, figure, numbers)


def _file_name(title: str) -> str:
    return title.lower().replace(" ", "_")


def _rows(names: list[str], tally: Tally, heading: str, footer: str) -> tuple[Figure, list[Axes]]:
    """A named row for each class, so that nothing rests on telling colours apart."""
    height = TOP_IN + ROW_IN * max(len(names), 3) + BOTTOM_IN
    figure = canvas(height, heading, footer)
    margins = {"left": 0.17, "right": 0.89, "top": 1 - TOP_IN / height, "bottom": BOTTOM_IN / height}
    rows = list(figure.subplots(len(names), squeeze=False, gridspec_kw=margins | {"hspace": 0.36})[:, 0])
    ticks, breaks = tally.bins.ticks, tally.bins.breaks
    for axes, name in zip(rows, names, strict=True):
        tidy(axes)
        axes.spines["left"].set_visible(False)
        axes.yaxis.tick_right()
        axes.tick_params("y", length=0, labelsize=7.5)
        axes.set(xlim=(0, len(tally.bins.labels)), xticks=[])
        full_height: dict[str, Any] = {"transform": axes.get_xaxis_transform(), "linewidth": 0.7, "zorder": 0}
        if tally.bins.width:
            _uprights(axes, breaks, 0, 1, color=GREY, linestyle="dashed", **full_height | {"zorder": 3})
        else:
            _uprights(axes, list(ticks), 0, 1, color=GRID, **full_height)
        label = fill(drawable(name, 28), 11)
        axes.text(
            -0.02, 0.5, label, transform=axes.transAxes, ha="right", va="center", size=9, parse_math=False
        )
    rows[-1].set_xticks(list(ticks), list(ticks.values()))
    rows[-1].grid(False, axis="x")
    rows[-1].set_xlabel(tally.label, size=9.5)
    return figure, rows


def _uprights(axes: Axes, x: ArrayLike, low: ArrayLike, high: ArrayLike, **style: Any) -> None:
    """Vertical lines as one broken path, which draws faster and saves far smaller than ticks or `vlines`."""
    if np.size(x):
        ends = np.column_stack(np.broadcast_arrays(low, high, np.full(np.size(x), np.nan)))
        axes.plot(np.repeat(x, 3), ends.ravel(), scalex=False, scaley=False, solid_capstyle="butt", **style)


def _bars(axes: Axes, heights: np.ndarray, colour: str, alpha: float = 0.72) -> None:
    if heights.any():
        axes.stairs(heights, fill=True, color=colour, alpha=alpha, linewidth=0)


def _count_bars(axes: Axes, counts: np.ndarray, colour: str) -> None:
    _bars(axes, counts, colour)
    top = np.ceil(MaxNLocator(5, integer=True).tick_values(0, max(counts.max(), 1))[-1])
    axes.set_ylim(0, top)
    axes.set_yticks([0, top], ["0", f"{top:,.0f}"])
