"""Pictures side by side, drawn to scale."""

from collections.abc import Sequence

import cv2
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from cloudhabit.core.figures import INK, WIDTH_IN, Drawing, canvas, drawable

CELL_PX, GAP_PX, LINE_PX = 160, 8, 28
PITCH_PX = CELL_PX + GAP_PX
PX_PER_IN = 4 * PITCH_PX / WIDTH_IN
BARS_UM = [factor * 10**power for power in range(6) for factor in (1, 2, 5)]


def draw_montage(
    pictures: Sequence[np.ndarray],
    frames: pd.DataFrame,
    columns: int,
    heading: str = "",
    notes: Sequence[str] = (),
    labels: Sequence[str] = (),
    same_scale: bool = False,
) -> Drawing:
    """Each row has a scale bar. Unless all have the `same_scale`, its longest picture fills a cell."""
    pixel_sizes_um = frames.reindex(columns=["pixel_size_um"]).to_numpy(float)[:, 0]
    sides_um = pixel_sizes_um * [max(picture.shape) for picture in pictures]
    rows = [slice(start, start + columns) for start in range(0, len(pictures), columns)]
    row_px = CELL_PX + LINE_PX * (2 if labels else 1)
    paper = np.full((len(rows) * row_px, max(columns, 2) * PITCH_PX + GAP_PX), 255, np.uint8)
    figure, body = canvas(len(paper) / PX_PER_IN, heading, notes, paper.shape[1] / PX_PER_IN)
    axes = body.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    for number, row in enumerate(rows):
        base = number * row_px + CELL_PX
        cell_um = np.nanmax(sides_um, initial=0) if same_scale else sides_um[row].max()
        to_scale = bool((sides_um[row] > 0).all())
        for place, (picture, side) in enumerate(zip(pictures[row], sides_um[row], strict=True)):
            _paste(paper, picture, side / cell_um if to_scale else 1, GAP_PX + place * PITCH_PX, base)
        for place, label in enumerate(labels[row]):
            left = GAP_PX + place * PITCH_PX
            axes.text(left, base + LINE_PX / 2, drawable(label, 22), va="center", size=7.5, parse_math=False)
        _scale_bar(axes, cell_um if to_scale else None, (number + 1) * row_px - 0.6 * LINE_PX)
    axes.imshow(paper, cmap="gray", vmin=0, vmax=255, interpolation="none")
    return figure


def _paste(paper: np.ndarray, picture: np.ndarray, share: float, left: int, base: int) -> None:
    """Its longer side takes this `share` of a cell."""
    zoom = CELL_PX * share / max(picture.shape)
    height, width = (max(round(zoom * length), 1) for length in picture.shape)
    method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_NEAREST
    paper[base - height : base, left : left + width] = cv2.resize(
        picture, (width, height), interpolation=method
    )


def _scale_bar(axes: Axes, cell_um: float | None, level: float) -> None:
    end, label = 0.0, "resized, so of unknown scale"
    if cell_um:
        bar_um = max(bar for bar in BARS_UM if bar <= max(cell_um, 1))
        end, label = GAP_PX + CELL_PX * bar_um / cell_um, f"{bar_um:,} µm"
        axes.hlines(level, GAP_PX, end, INK, linewidth=3)
    axes.text(end + GAP_PX, level, label, va="center", size=9)
