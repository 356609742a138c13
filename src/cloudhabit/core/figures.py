"""How figures look and are saved. Nothing here uses pyplot, or leaves matplotlib's settings changed."""

import io
from collections.abc import Sequence
from pathlib import Path
from textwrap import wrap
from typing import Any

from matplotlib import colormaps, rc_context
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure, SubFigure

from cloudhabit.core.files import replacing

# Paul Tol's "muted" scheme, made to stay distinct under colour blindness. In this order the nine
# habits' faintest colours fall on fragments and spheres, which the ice statistics leave out.
MUTED = ("#332288", "#CC6677", "#882255", "#117733", "#999933", "#DDCC77", "#44AA99", "#AA4499", "#88CCEE")
MORE = ("#EE7733", "#0077BB", "#332211", "#CC3311")  # for a user's own classes, which follow those
INK, SOFT, GREY, GRID = "#1d2733", "#55616e", "#8a94a0", "#e4e8ec"
WIDTH_IN = 5.2  # two fit side by side on a desktop, and one is still legible on a phone
DPI = {"png": 300, "svg": 150}  # an SVG needs it only for what is rasterized
# Text stays text, and ids come out the same on every run. savefig takes neither as an argument.
SVG_SETTINGS: Any = {"svg.fonttype": "none", "svg.hashsalt": "cloudhabit"}


def class_colours(classes: Sequence[str]) -> dict[str, str]:
    """A colour for each class, by its place. More than thirteen are spread along viridis."""
    if len(classes) <= len(MUTED + MORE):
        return dict(zip(classes, MUTED + MORE, strict=False))
    return {name: to_hex(colormaps["viridis"](k / (len(classes) - 1))) for k, name in enumerate(classes)}


class Drawing(Figure):
    """A figure that a notebook shows, although pyplot does not know it."""

    def _repr_png_(self) -> bytes:
        self.savefig(buffer := io.BytesIO(), format="png", dpi=DPI["svg"])
        return buffer.getvalue()


def canvas(
    height_in: float, heading: str, notes: Sequence[str], width_in: float = WIDTH_IN
) -> tuple[Drawing, SubFigure]:
    """A figure that says what it shows wherever it is pasted, and the part of it to draw in.

    Its parts are placed by hand, for a layout engine would double a report's time.
    """
    above = wrap(drawable(heading, 200), int(12.5 * width_in))
    below = [line for note in notes for line in wrap(drawable(note, 1500), int(17.5 * width_in))]
    heights = [0.08 + 0.165 * len(above), height_in, 0.08 + 0.122 * len(below)]
    figure, total = Drawing((width_in, sum(heights))), sum(heights)
    style: dict[str, Any] = {"parse_math": False, "linespacing": 1.25}
    figure.text(0.01, 1 - 0.06 / total, "\n".join(above), va="top", size=9.5, color=INK, **style)
    figure.text(0.01, 0.05 / total, "\n".join(below), va="bottom", size=7, color=SOFT, **style)
    return figure, figure.add_subfigure(figure.add_gridspec(3, height_ratios=heights)[1], frameon=False)


def drawable(text: str, most: int) -> str:
    """A name can be long, or hold control characters, which SVG forbids."""
    text = "".join(each if each.isprintable() else "?" for each in text)
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"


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
