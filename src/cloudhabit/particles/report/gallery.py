"""A few frames of each habit, read again from their sources and drawn to scale."""

import numpy as np
import pandas as pd

from cloudhabit.particles.browsing.montage import draw_montage
from cloudhabit.particles.browsing.pictures import Sources
from cloudhabit.particles.report.chart import Chart
from cloudhabit.particles.report.views import View
from cloudhabit.particles.statistics.census import Census, spoken

COLUMNS = 4
# A raw file can only be read from its start, so frames deep in a long one are passed over.
MAX_DEPTH = 2000


def galleries(views: list[View], census: Census) -> tuple[list[list[Chart]], list[str]]:
    """For each view, a chart of each habit with frames to show; and the sources that are lost."""
    shallow = views[0].frames.groupby("source").cumcount() < MAX_DEPTH
    # Two rows for the whole, and one for each part, lest the page grow too large.
    chosen = [
        choose(view.frames, shallow, COLUMNS * (1 if number else 2)) for number, view in enumerate(views)
    ]
    every = pd.concat(chosen)
    found = Sources.of(census.table).frames(every)
    charts = [
        [
            _chart(str(habit), rows, [found[name] for name in rows["particle_id"]], view, census)
            for habit, rows in own[own["particle_id"].isin(found)].groupby("habit", observed=True)
        ]
        for view, own in zip(views, chosen, strict=True)
    ]
    return charts, list(every.loc[~every["particle_id"].isin(found), "source"].unique())


def choose(frames: pd.DataFrame, shallow: pd.Series, most: int) -> pd.DataFrame:
    """Evenly through each habit's sizes, and blind to confidence, so that the model's mistakes show too."""
    named = frames["particle_id"].notna() & frames["source"].notna()
    marks = frames[["habit", "d_max_um", "kept"]].assign(
        scaled=frames["pixel_size_um"].notna(), shallow=shallow
    )
    chosen = []
    for _, rows in marks[named].groupby("habit", observed=True):
        for better in ("kept", "scaled", "shallow"):
            rows = rows[rows[better]] if rows[better].any() else rows
        wanted = min(len(rows), most)
        places = ((np.arange(wanted) + 0.5) * len(rows) / wanted).astype(int)
        chosen += list(rows["d_max_um"].sort_values(kind="stable").index[places])
    return frames.loc[chosen]


def _chart(habit: str, rows: pd.DataFrame, pictures: list[np.ndarray], view: View, census: Census) -> Chart:
    notes = [*([] if rows["kept"].all() else ["Left out of the statistics."]), *census.origin]
    heading = f"{view.scope(sorted(rows['campaign'].unique()))}: examples of {spoken(habit)}"
    figure = draw_montage(pictures, rows, COLUMNS, heading, notes)
    numbers = rows[["particle_id", "d_max_um", "confidence", "source"]].dropna(axis="columns", how="all")
    return Chart(f"gallery_{habit}", spoken(habit).capitalize(), notes, figure, numbers)
