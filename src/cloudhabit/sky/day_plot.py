"""The plot of cloud cover through the day."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MultipleLocator

from cloudhabit.core.figures import INK, MUTED, save_figure, tidy

MAX_DAYS = 7  # more are drawn along one axis
GAP = 4  # times the usual interval between photos, beyond which the curves break


def draw_days(rows: pd.DataFrame, path: Path) -> None:
    rows = rows.sort_values("time")
    days = dict(list(rows.groupby(rows["time"].dt.normalize())))
    panels = len(days) if len(days) <= MAX_DAYS else 1
    figure = Figure(figsize=(8, 1.2 + 1.7 * panels), layout="constrained")
    column = figure.subplots(panels, sharex=True, squeeze=False)[:, 0]
    if len(days) > MAX_DAYS:
        _draw(column[0], rows["time"].to_numpy(), rows)
        figure.autofmt_xdate()
    else:
        for axes, (day, own) in zip(column, days.items(), strict=True):
            _draw(axes, ((own["time"] - day) / pd.Timedelta(hours=1)).to_numpy(), own)
            axes.set_title(f"{day:%Y-%m-%d}", loc="left", fontsize=10)
        column[-1].set_xlabel("hour, by the camera's clock")
    figure.legend(*column[0].get_legend_handles_labels(), loc="outside upper right", ncols=3, frameon=False)
    save_figure(figure, path)


def _draw(axes: Axes, times: np.ndarray, rows: pd.DataFrame) -> None:
    steps = np.diff(times)
    breaks = np.flatnonzero(steps > GAP * np.median(steps)) + 1 if len(steps) else np.array([], int)
    cloud, thin = (
        np.insert(8 * rows[name].to_numpy(), breaks, np.nan) for name in ("cloud_fraction", "thin_fraction")
    )
    along = np.insert(times, breaks, times[breaks])
    axes.fill_between(along, cloud - thin, color=MUTED[0], alpha=0.65, linewidth=0, label="thick cloud")
    axes.fill_between(along, cloud - thin, cloud, color=MUTED[8], linewidth=0, label="thin cloud")
    axes.plot(times, rows["oktas"], ".", color=INK, markersize=4, label="oktas")
    axes.set(ylim=(-0.3, 8.3), ylabel="eighths of the sky")
    axes.yaxis.set_major_locator(MultipleLocator(2))
    tidy(axes)
