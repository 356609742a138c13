"""How figures look and are saved. Nothing here uses pyplot, or leaves matplotlib's settings changed."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matplotlib import colormaps, rc_context
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from cloudhabit.core.files import replacing

# Paul Tol's "muted" scheme, made to stay distinct under colour blindness. In this order the nine
# habits' faintest colours fall on fragments and spheres, which the ice statistics leave out.
MUTED = ("#332288", "#CC6677", "#882255", "#117733", "#999933", "#DDCC77", "#44AA99", "#AA4499", "#88CCEE")
MORE = ("#EE7733", "#0077BB", "#332211", "#CC3311")  # for a user's own classes, which follow those
INK, SOFT, GREY, GRID = "#1d2733", "#55616e", "#8a94a0", "#e4e8ec"
DPI = {"png": 300, "svg": 150}  # an SVG needs it only for what is rasterized
# Text stays text, and ids come out the same on every run. savefig takes neither as an argument.
SVG_SETTINGS: Any = {"svg.fonttype": "none", "svg.hashsalt": "cloudhabit"}


def class_colours(classes: Sequence[str]) -> dict[str, str]:
    """A colour for each class, by its place. More than thirteen are spread along viridis."""
    if len(classes) <= len(MUTED + MORE):
        return dict(zip(classes, MUTED + MORE, strict=False))
    return {name: to_hex(colormaps["viridis"](k / (len(classes) - 1))) for k, name in enumerate(classes)}


def tidy(axes: Axes) -> None:
    """A light grid and two spines."""
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(GREY)
    axes.tick_params(which="both", color=GREY, labelsize=9)
    axes.grid(color=GRID, linewidth=0.7)
    axes.set_axisbelow(True)


def figure_bytes(figure: Figure, kind: str) -> bytes:
    """The figure as `png` or `svg`, with no date in it."""
    buffer = io.BytesIO()
    with rc_context(SVG_SETTINGS):
        figure.savefig(buffer, format=kind, dpi=DPI[kind], metadata={"Date": None} if kind == "svg" else None)
    return buffer.getvalue()


def save_figure(figure: Figure, path: Path) -> None:
    """The suffix of `path` picks the format."""
    with replacing(path) as draft:
        draft.write_bytes(figure_bytes(figure, path.suffix.lower().removeprefix(".")))
