"""Habit against time, temperature, altitude and size, and each habit's distributions."""

from collections.abc import Iterator
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from cloudhabit.core.figures import GREY, GRID, INK, canvas, class_colours, drawable, tidy
from cloudhabit.particles.report.chart import Chart
from cloudhabit.particles.report.ticks import Layout, lay_out
from cloudhabit.particles.report.views import View
from cloudhabit.particles.statistics import bins
from cloudhabit.particles.statistics.bins import SIZE, TIME
from cloudhabit.particles.statistics.census import Census, spoken
from cloudhabit.particles.statistics.tally import COUNT, MASS, Tally, Weight, tally_habits

FEW = 10
FAINT = "#a3acb6"
ROW_IN, TOP_IN, BOTTOM_IN = 0.6, 0.16, 0.62
AGAINST = (bins.TEMPERATURE, bins.PRESSURE_ALTITUDE, bins.GPS_ALTITUDE, SIZE, TIME)
DISTRIBUTED = (SIZE, bins.ASPECT_RATIO)


def habit_charts(view: View, census: Census, weight: Weight = COUNT) -> Iterator[Chart]:
    """Those for which the view has values."""
    kept = view.frames[view.frames["kept"]]
    against = [axis for axis in AGAINST if census.classified or axis is not SIZE]
    for draw, axes, own in (
        (_shares, against, weight if census.classified else COUNT),
        (_distributions, DISTRIBUTED, COUNT),
    ):
        for axis in axes:
            if len((tally := tally_habits([kept], census, axis, own)).held):
                yield draw(tally, lay_out(tally, census.survey.in_utc), census, view.scope(tally.campaigns))


def _shares(tally: Tally, layout: Layout, census: Census, scope: str) -> Chart:
    totals, classes = tally.counts.sum(axis=0), census.counted if census.classified else []
    subject = f"shares by {tally.weight.name}" if classes else "counts"
    about = f"Lines are 95 % intervals, and pale bars rest on fewer than {FEW} particles." if classes else ""
    if classes and census.confusion.counts is None:
        about += " The intervals leave out the model's mistakes."
    notes = _notes(about, tally, layout, census)
    heading = f"{scope}: {subject} of {census.so_many(totals.sum())}"
    figure, rows = _rows([*map(spoken, classes), "count"], tally, layout, heading, notes)
    shares, colours = 100 * tally.sums / tally.sums.sum(axis=0), class_colours(census.classes)
    lows, highs = census.confusion.intervals(tally.sums, tally.squares)
    top = min(100, 20 * np.ceil(5 * highs.max()))
    for axes, name, percent, low, high in zip(rows, classes, shares, lows, highs, strict=False):
        for chosen, alpha, ink in ((totals >= FEW, 0.72, INK), (totals < FEW, 0.25, FAINT)):
            _bars(axes, layout.spread(percent * chosen), colours[name], alpha)
            ends = 100 * low[chosen], 100 * high[chosen]
            _uprights(axes, layout.places[chosen] + 0.5, *ends, color=ink, linewidth=0.9)
        axes.set_ylim(0, top)
        axes.set_yticks([0, top / 2, top], ["0", "", f"{top:g} %"])
    _scaled_bars(rows[-1], layout.spread(totals), GREY)
    numbers = {layout.title: layout.labels, "Count": totals}
    for name, cells in zip(classes, census.confusion.cells(tally.sums, tally.squares), strict=False):
        numbers[f"{spoken(name)}, %"] = cells
    title = f"{'Habit' if classes else 'Count'} against {tally.axis.name}"
    return Chart(title, title, notes, figure, pd.DataFrame(numbers))


def _distributions(tally: Tally, layout: Layout, census: Census, scope: str) -> Chart:
    names, per_um = [spoken(name) for name in census.counted], tally.axis is SIZE
    heights = tally.counts / (tally.ends - tally.starts) if per_um else tally.counts
    about = f"Particles in each bin{', per µm of its width' * per_um}. Each row has its own scale."
    notes = _notes(about, tally, layout, census)
    heading = f"{scope}: counts{' per µm' * per_um} of {census.so_many(tally.counts.sum())}"
    figure, rows = _rows(names, tally, layout, heading, notes)
    colours = class_colours(census.classes)
    for axes, name, own in zip(rows, census.counted, heights, strict=True):
        _scaled_bars(axes, layout.spread(own), colours[name], whole=not per_um)
    numbers = {layout.title: layout.labels, "Count": tally.counts.sum(axis=0)}
    numbers |= {name + ", per µm" * per_um: own for name, own in zip(names, heights, strict=True)}
    title = f"Distribution of {tally.axis.name}"
    return Chart(title, title, notes, figure, pd.DataFrame(numbers))


def _notes(about: str, tally: Tally, layout: Layout, census: Census) -> list[str]:
    """A figure is pasted without its page, so it says all this itself."""
    breaks = " Dashed lines mark skipped time without particles." if layout.breaks else ""
    unseen = f" Not shown: {tally.unseen_listed}." if tally.unseen else ""
    mass = f" Mass by {census.mass_law}." if tally.weight is MASS else ""
    return [
        f"{about}{breaks}{unseen}".strip(),
        f"Left out: {census.rule}. Not adjusted for sample volume.{mass}",
        *census.origin,
    ]


def _rows(
    names: list[str], tally: Tally, layout: Layout, heading: str, notes: list[str]
) -> tuple[Figure, list[Axes]]:
    """A named row for each class, so that nothing rests on telling colours apart."""
    height = TOP_IN + ROW_IN * max(len(names), 3) + BOTTOM_IN
    figure, body = canvas(height, heading, notes)
    margins = {"left": 0.17, "right": 0.89, "top": 1 - TOP_IN / height, "bottom": BOTTOM_IN / height}
    rows = list(body.subplots(len(names), squeeze=False, gridspec_kw=margins | {"hspace": 0.36})[:, 0])
    for axes, name in zip(rows, names, strict=True):
        tidy(axes)
        axes.spines["left"].set_visible(False)
        axes.yaxis.tick_right()
        axes.tick_params("y", length=0, labelsize=7.5)
        axes.set(xlim=(0, layout.slots), xticks=[])
        full_height: dict[str, Any] = {"transform": axes.get_xaxis_transform(), "linewidth": 0.7, "zorder": 0}
        if tally.axis is TIME:
            _uprights(
                axes, layout.breaks, 0, 1, color=GREY, linestyle="dashed", **full_height | {"zorder": 3}
            )
        else:
            _uprights(axes, list(layout.ticks), 0, 1, color=GRID, **full_height)
        label = fill(drawable(name, 28), 11)
        axes.text(
            -0.02, 0.5, label, transform=axes.transAxes, ha="right", va="center", size=9, parse_math=False
        )
    rows[-1].set_xticks(list(layout.ticks), list(layout.ticks.values()))
    rows[-1].grid(False, axis="x")
    rows[-1].set_xlabel(layout.title, size=9.5)
    return figure, rows


def _uprights(axes: Axes, x: ArrayLike, low: ArrayLike, high: ArrayLike, **style: Any) -> None:
    """Vertical lines as one broken path, which draws faster and saves far smaller than ticks or `vlines`."""
    if np.size(x):
        ends = np.column_stack(np.broadcast_arrays(low, high, np.full(np.size(x), np.nan)))
        axes.plot(np.repeat(x, 3), ends.ravel(), scalex=False, scaley=False, solid_capstyle="butt", **style)


def _bars(axes: Axes, heights: np.ndarray, colour: str, alpha: float = 0.72) -> None:
    if heights.any():
        axes.stairs(heights, fill=True, color=colour, alpha=alpha, linewidth=0)


def _scaled_bars(axes: Axes, heights: np.ndarray, colour: str, whole: bool = True) -> None:
    _bars(axes, heights, colour)
    top = MaxNLocator(5, integer=whole).tick_values(0, heights.max() or 1)[-1]
    top = np.ceil(top) if whole else top
    axes.set_ylim(0, top)
    axes.set_yticks([0, top], ["0", f"{top:,.0f}" if top >= 1000 else f"{top:.3g}"])
