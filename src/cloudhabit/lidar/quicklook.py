"""Quicklooks of a lidar granule."""

import warnings
from pathlib import Path

import cv2
import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from cloudhabit.core.figures import MUTED, save_figure
from cloudhabit.lidar.level1b import depolarisation
from cloudhabit.lidar.targets import TARGETS, classes_of, truth_in

MAX_COLUMNS, MIN_SHOTS = 1500, 15  # the backscatter is averaged along the track to fit
FAINT = 2.5e-3  # 1/(km sr); the depolarisation of less is noise
BLANK = "#f2f5f8"
TYPE_COLOURS = ("white", BLANK, "#332288", "#DDAA33", "#CC6677", "#117733", "#b5a89a", "#55616e")


def draw_quicklook(
    level1b: xr.Dataset | None, mask: xr.Dataset | None, answer: xr.Dataset | None, path: Path
) -> None:
    """One panel for each thing that is given. All must hold the same shots."""
    given = [each for each in (level1b, mask, answer) if each is not None]
    count = 2 * (level1b is not None) + (mask is not None) + (answer is not None) * (1 + (mask is not None))
    figure = Figure(figsize=(11, 0.9 + 2.3 * count), layout="constrained")
    column = figure.subplots(count, sharex=True, sharey=True, squeeze=False)[:, 0]
    panels, altitudes = iter(column), given[-1]["altitude"].to_numpy()
    if level1b is not None:
        _draw_signals(level1b, next(panels), next(panels))
    target = next((name for name in TARGETS if answer is not None and name in answer), "feature_type")
    names = classes_of(target)
    colours = TYPE_COLOURS if target == "feature_type" else ("white", *MUTED[: len(names) - 1], BLANK)
    if mask is not None:
        own = (
            mask[target].attrs["flag_meanings"].split() if target == "feature_type" else ["no truth", *names]
        )
        values = mask[target].to_numpy() if target == "feature_type" else truth_in(mask, target)
        _draw_classes(next(panels), values, altitudes, own, colours, "Feature mask")
    if answer is not None:
        title = f"Prediction of {answer.attrs['model']}"
        _draw_classes(next(panels), answer[target].to_numpy(), altitudes, ["no data", *names], colours, title)
    if mask is not None and answer is not None:
        truth = truth_in(mask, target)
        verdicts = np.where(truth == 0, 0, 1 + (truth != answer[target].to_numpy()))
        title = (
            f"Disagreement: {(verdicts == 2).sum() / max((verdicts > 0).sum(), 1):.1%} of the confident cells"
        )
        words = ["no confident truth", "agree", "disagree"]
        _draw_classes(next(panels), verdicts, altitudes, words, ("#DDCC77", BLANK, "#BB2233"), title)
    _label_track(column[-1], given[0])
    figure.suptitle(given[0].attrs["source"], fontsize=10, parse_math=False)
    figure.supylabel("altitude (km)", fontsize=10)
    save_figure(figure, path)


def _draw_signals(level1b: xr.Dataset, upper: Axes, lower: Axes) -> None:
    count = level1b.sizes["profile"]
    shots = min(max(count // MAX_COLUMNS, MIN_SHOTS), count)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # a gap has no mean
        means = (
            level1b[["total_532", "perpendicular_532", "parallel_532"]]
            .reset_coords(drop=True)
            .coarsen(profile=shots, boundary="trim")
            .mean()
        )
    around = cv2.medianBlur(means["total_532"].fillna(0).to_numpy().astype(np.float32), 5)
    ratio = depolarisation(means).where(np.maximum(around, means["total_532"] / 5) > FAINT)
    panels = (
        (
            upper,
            means["total_532"].clip(1e-4),
            "Attenuated backscatter at 532 nm",
            "1/(km sr)",
            LogNorm(1e-4, 0.1),
            "magma",
        ),
        (lower, ratio, "Depolarisation", "perpendicular / parallel", Normalize(0, 0.6), "viridis"),
    )
    for axes, values, title, unit, scale, colours in panels:
        along = (np.arange(len(values)) + 0.5) * shots
        mesh = axes.pcolormesh(along, values["altitude"], values.T, norm=scale, cmap=colours, rasterized=True)
        axes.figure.colorbar(mesh, axes.inset_axes((1.01, 0, 0.012, 1)), label=unit)
        axes.set_title(title, loc="left", fontsize=10)


def _draw_classes(
    axes: Axes,
    values: np.ndarray,
    altitudes: np.ndarray,
    names: list[str],
    colours: tuple[str, ...],
    title: str,
) -> None:
    along = np.arange(0, len(values), len(values) // MAX_COLUMNS + 1)
    axes.pcolormesh(
        along,
        altitudes,
        values[along].T,
        cmap=ListedColormap(colours),
        vmin=-0.5,
        vmax=len(colours) - 0.5,
        rasterized=True,
    )
    keys = [
        Patch(fc=colour, ec="grey", label=name.replace("_", " "))
        for name, colour in zip(names, colours, strict=True)
    ]
    axes.legend(handles=keys, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, fontsize=8)
    axes.set_title(title, loc="left", fontsize=10, parse_math=False)


def _label_track(axes: Axes, data: xr.Dataset) -> None:
    ticks = np.linspace(0, data.sizes["profile"] - 1, 6).astype(int)
    shots = data[["time", "latitude", "longitude"]].isel(profile=ticks)
    places = zip(
        np.datetime_as_string(shots["time"].to_numpy(), "s"),
        shots["latitude"].to_numpy(),
        shots["longitude"].to_numpy(),
        strict=True,
    )
    axes.set_xticks(
        ticks, [f"{time[11:]}\n{north:.2f}°, {east:.2f}°" for time, north, east in places], fontsize=8
    )
    axes.set(xlim=(0, max(ticks[-1], 1)), ylim=(-0.5, 30), xlabel="UTC, latitude and longitude")
