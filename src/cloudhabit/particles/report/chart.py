"""One of the report's figures, with its words and numbers."""

from dataclasses import dataclass

import pandas as pd
from matplotlib.figure import Figure


@dataclass(frozen=True)
class Chart:
    name: str  # of its files
    title: str
    notes: list[str]  # as they stand in the figure
    figure: Figure
    numbers: pd.DataFrame | None = None
