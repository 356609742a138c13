"""One offline page from a particle table."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from cloudhabit.core.figures import figure_bytes, save_figure
from cloudhabit.core.pages.page import write_page
from cloudhabit.particles.report import provenance as making_of
from cloudhabit.particles.report.chart import Chart
from cloudhabit.particles.report.counts import campaign_table, cuts_table, habit_table, legs_tables
from cloudhabit.particles.report.gallery import galleries
from cloudhabit.particles.report.habits import habit_charts
from cloudhabit.particles.report.track import track_chart
from cloudhabit.particles.report.views import View, views_of
from cloudhabit.particles.statistics.census import Census, take_census
from cloudhabit.particles.statistics.columns import ALTITUDES, TEXTS
from cloudhabit.particles.statistics.legs import CLOUD_GAP_S
from cloudhabit.particles.statistics.selection import Selection
from cloudhabit.particles.statistics.tally import COUNT, Weight
from cloudhabit.particles.tables.reading import open_table

DEFAULT_SELECTION = Selection()
MAX_NAME = 60
COLUMNS = (
    *(name for name in TEXTS if name != "model"),
    *("page", "pixel_size_um", "aspect_ratio", "area_um2", "mass", "confidence"),
    *("air_temperature_c", *ALTITUDES, "latitude_deg", "longitude_deg"),
)


def write_report(
    table: Path,
    output: Path,
    figures: Path | None = None,
    selection: Selection = DEFAULT_SELECTION,
    weight: Weight = COUNT,
) -> None:
    """With `figures`, every figure is also saved in that folder as PNG and SVG."""
    census = take_census(open_table(table), selection)
    frames, legs = census.frames(COLUMNS), census.legs
    views, remark = views_of(frames, legs, selection.leg)
    examples, lost = galleries(views, census)
    write_page(
        output,
        "particles/report/report.html",
        title=f"{views[0].name}: particle report",
        table_name=table.name,
        census=census,
        weight=weight,
        provenance=census.table.provenance,
        alerts=making_of.alerts(census),
        tiles=_tiles(frames, census),
        campaigns=campaign_table(frames, census),
        legs=legs_tables(frames, legs),
        cloud_gap_s=CLOUD_GAP_S,
        remark=remark,
        views=[_view(k, view, examples[k], census, weight, figures) for k, view in enumerate(views)],
        lost=lost,
        doubts=making_of.doubts(frames, census),
        max_listed=making_of.MAX_LISTED,
        making=making_of.making(frames, census),
    )


def _tiles(frames: pd.DataFrame, census: Census) -> dict[str, int]:
    kept = int(frames["kept"].sum())
    return {
        "frames": len(frames),
        f"{census.noun} counted": kept,
        "frames left out": len(frames) - kept,
        "source files": frames["source"].nunique(),
    }


def _view(
    number: int, view: View, examples: list[Chart], census: Census, weight: Weight, figures: Path | None
) -> dict[str, Any]:
    kept = view.frames[view.frames["kept"]]
    charts = [*habit_charts(view, census, weight), *filter(None, [track_chart(view, census)])]
    prefix = f"{number:02}_{_slug(view.name)}_" if number else ""  # two names can have one slug
    return {
        "name": view.name,
        "habits": None if kept.empty else habit_table(kept, census),
        "cuts": cuts_table(view.frames, census),
        "absent": _absent(view.frames),
        "charts": _drawn(charts, figures, prefix),
        "gallery": _drawn(examples, figures, prefix),
    }


def _absent(frames: pd.DataFrame) -> str:
    if frames["time"].isna().all():
        return "No frame has a time, so nothing is drawn against time or the aircraft's state."
    named = {"air_temperature_c": "temperature", "latitude_deg": "position"}
    lacking = " or ".join(name for column, name in named.items() if frames[column].isna().all())
    return lacking and f"No frame has a {lacking}. That needs the aircraft's files: classify with --state."


def _drawn(charts: Iterable[Chart], folder: Path | None, prefix: str) -> list[dict[str, Any]]:
    drawn: dict[str, dict[str, Any]] = {}
    for chart in charts:
        name = prefix + _slug(chart.name)
        while name in drawn:
            name += "_"
        if folder:
            for suffix in ("png", "svg"):
                save_figure(chart.figure, folder / f"{name}.{suffix}")
        words = {"name": name, "title": chart.title, "notes": " ".join(chart.notes), "numbers": chart.numbers}
        drawn[name] = words | {"svg": figure_bytes(chart.figure, "svg")}
    return list(drawn.values())


def _slug(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", name.lower())[:MAX_NAME].strip("_")
