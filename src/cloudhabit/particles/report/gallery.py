"""A few frames of each habit, read again from their sources and drawn to scale."""

from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from cloudhabit.core.figures import INK
from cloudhabit.errors import InputError
from cloudhabit.particles.report.canvas import WIDTH_IN, Chart, canvas
from cloudhabit.particles.report.census import Census, spoken
from cloudhabit.particles.sources import file_of, read_file

COLUMNS, ROWS = 4, 2
CELL_PX, GAP_PX, BAR_PX = 160, 8, 30
TOP_IN, BOTTOM_IN = 0.28, 0.2
# A raw file can only be read from its start, so frames deep in a long one are passed over.
MAX_DEPTH = 2000
BARS_UM = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000)


def gallery(census: Census, footer: str) -> tuple[list[Chart], list[str]]:
    """A chart for each habit with frames to show, and the sources that no longer yield theirs."""
    chosen = choose(census)
    found = fetch(chosen)
    there = chosen["particle_id"].isin(found)
    charts = [
        _chart(str(habit), rows, [found[name] for name in rows["particle_id"]], footer)
        for habit, rows in chosen[there].groupby("habit", observed=True)
    ]
    return charts, list(chosen.loc[~there, "source"].unique())


def choose(census: Census) -> pd.DataFrame:
    """Evenly through each habit's sizes, and blind to confidence, so that the model's mistakes show too."""
    frames = census.frames.dropna(subset=["particle_id", "source"])
    frames = frames.assign(shallow=frames.groupby("source").cumcount() < MAX_DEPTH)
    chosen = []
    for _, rows in frames.groupby("habit", observed=True):
        for better in (rows["kept"], rows["pixel_size_um"].notna(), rows["shallow"]):
            if (holds := better[rows.index]).any():
                rows = rows[holds]
        wanted = min(len(rows), COLUMNS * ROWS)
        places = ((np.arange(wanted) + 0.5) * len(rows) / wanted).astype(int)
        chosen += list(rows["d_max_um"].sort_values(kind="stable").index[places])
    return frames.loc[chosen]


def fetch(chosen: pd.DataFrame) -> dict[str, np.ndarray]:
    """Grey levels by particle id. The id hashes the content, so a file that has changed yields nothing."""
    by_file: defaultdict[Path, dict[str, tuple[str, int]]] = defaultdict(dict)
    for row in chosen.assign(page=chosen["page"].fillna(0)).itertuples():
        if file := file_of(row.source):
            by_file[file][row.particle_id] = (row.source, row.page)
    return {name: levels for file, wanted in by_file.items() for name, levels in _read(file, wanted).items()}


def _read(file: Path, wanted: dict[str, tuple[str, int]]) -> dict[str, np.ndarray]:
    found: dict[str, np.ndarray] = {}
    for part in read_file(file):
        if (part.source, part.page or 0) in wanted.values():
            try:
                found |= {
                    frame.particle_id: frame.levels for frame in part.frames() if frame.particle_id in wanted
                }
            except InputError:
                continue  # the page names every source that yields nothing
        if len(found) == len(wanted):
            break
    return found


def strip(pictures: list[np.ndarray], sides: np.ndarray) -> np.ndarray:
    """The pictures in a row, their longer sides in the proportions of `sides`, above room for a scale bar."""
    pitch = CELL_PX + GAP_PX
    paper = np.full((CELL_PX + BAR_PX, COLUMNS * pitch), 255, np.uint8)
    for k, (picture, side) in enumerate(zip(pictures, sides, strict=True)):
        zoom = CELL_PX * side / sides.max() / max(picture.shape)
        height, width = (max(round(zoom * length), 1) for length in picture.shape)
        method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_NEAREST
        scaled = cv2.resize(picture, (width, height), interpolation=method)
        left = GAP_PX + k * pitch
        paper[CELL_PX - height : CELL_PX, left : left + width] = scaled
    return paper


def _draw_strip(axes: Axes, pictures: list[np.ndarray], pixel_sizes_um: np.ndarray) -> None:
    sides_um = pixel_sizes_um * [max(picture.shape) for picture in pictures]
    to_scale = (sides_um > 0).all()
    paper = strip(pictures, sides_um if to_scale else np.ones(len(pictures)))
    axes.imshow(paper, cmap="gray", vmin=0, vmax=255, interpolation="none")
    axes.set_axis_off()
    end, level, label = 0, CELL_PX + BAR_PX / 2.5, "resized, so of unknown scale"
    if to_scale:
        bar_um = max(bar for bar in BARS_UM if bar <= max(sides_um.max(), 1))
        end, label = GAP_PX + CELL_PX * bar_um / sides_um.max(), f"{bar_um:,} µm"
        axes.hlines(level, GAP_PX, end, INK, linewidth=3)
    axes.text(end + GAP_PX, level, label, va="center", size=9)


def _chart(habit: str, rows: pd.DataFrame, pictures: list[np.ndarray], footer: str) -> Chart:
    starts = range(0, len(rows), COLUMNS)
    strip_in = WIDTH_IN * (CELL_PX + BAR_PX) / (COLUMNS * (CELL_PX + GAP_PX))
    height = TOP_IN + len(starts) * strip_in + BOTTOM_IN
    figure = canvas(height, f"Examples: {spoken(habit)}", footer)
    for k, start in enumerate(reversed(starts)):
        axes = figure.add_axes((0, (BOTTOM_IN + k * strip_in) / height, 1, strip_in / height))
        span = slice(start, start + COLUMNS)
        _draw_strip(axes, pictures[span], rows["pixel_size_um"].to_numpy()[span])
    caption = "" if rows["kept"].all() else "Left out of the statistics."
    numbers = rows[["particle_id", "d_max_um", "confidence", "source"]].dropna(axis="columns", how="all")
    return Chart(f"gallery_{habit}", spoken(habit).capitalize(), caption, figure, numbers)
