"""What all of the report's figures share."""

from dataclasses import dataclass

import pandas as pd
from matplotlib.figure import Figure

from cloudhabit.core.figures import INK, SOFT

# Two fit side by side on a desktop, and one is still legible on a phone.
WIDTH_IN = 5.2


@dataclass(frozen=True)
class Chart:
    name: str  # of its files
    title: str
    caption: str
    figure: Figure
    numbers: pd.DataFrame | None = None


def canvas(height_in: float, heading: str, footer: str) -> Figure:
    """A figure that says what it shows and which model made it, wherever it is pasted.

    Its parts are placed by hand, for a layout engine would double the report's time.
    """
    figure = Figure((WIDTH_IN, height_in))
    figure.text(
        0.01, 1 - 0.06 / height_in, drawable(heading, 64), va="top", size=9.5, color=INK, parse_math=False
    )
    figure.text(0.01, 0.05 / height_in, drawable(footer, 90), size=7, color=SOFT, parse_math=False)
    return figure


def drawable(text: str, most: int) -> str:
    """A name can be long, or hold control characters, which SVG forbids."""
    text = "".join(each if each.isprintable() else "?" for each in text)
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"
