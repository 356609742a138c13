"""One offline page from a particle table."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from cloudhabit.core.figures import figure_bytes, save_figure
from cloudhabit.core.pages.page import write_page
from cloudhabit.errors import InputError
from cloudhabit.particles.probes.known import probe_of
from cloudhabit.particles.report import provenance as making_of
from cloudhabit.particles.report.canvas import Chart
from cloudhabit.particles.report.census import Census, Selection, take_census
from cloudhabit.particles.report.counts import campaign_table, cuts_table, habit_table
from cloudhabit.particles.report.gallery import gallery
from cloudhabit.particles.report.habits import habit_charts
from cloudhabit.particles.report.track import track_chart
from cloudhabit.particles.report.views import View, views_of
from cloudhabit.particles.tables.reading import read_table

DEFAULT_SELECTION = Selection()
MAX_NAME = 60
ABSENT = {
    "time": "No frame has a time, so nothing is drawn against time.",
    "air_temperature_c": "No frame has a temperature. Classify with --state to join one.",
    "latitude_deg": "No frame has a position, so there is no flight track.",
}


def write_report(
    table: Path, output: Path, figures: Path | None = None, selection: Selection = DEFAULT_SELECTION
) -> None:
    """With `figures`, every figure is also saved in that folder as PNG and SVG."""
    rows, provenance = read_table(table)
    if rows.empty:
        raise InputError(f"{table} has no rows")
    parents = (provenance.get("model") or {}).get("parents")
    census = take_census(
        rows, selection, probe_of(provenance), making_of.real_test(rows, provenance), parents
    )
    del rows  # the census holds the few columns that are needed
    footer = f"Habits by {making_of.model_names(census, provenance)}" if census.classified else ""
    views, remark = views_of(census.frames)
    examples, lost = gallery(census, footer)
    write_page(
        output,
        "particles/report/report.html",
        title=f"{views[0].name}: particle report",
        table_name=table.name,
        census=census,
        provenance=provenance,
        footer=footer,
        alerts=making_of.alerts(census, provenance),
        tiles=_tiles(census),
        campaigns=campaign_table(census),
        remark=remark,
        intervals=making_of.intervals(census),
        views=[_view(number, view, census, footer, figures) for number, view in enumerate(views)],
        gallery=_drawn(examples, figures),
        lost=lost,
        doubts=making_of.doubts(census, provenance),
        max_listed=making_of.MAX_LISTED,
        making=making_of.making(census, provenance),
    )


def _tiles(census: Census) -> dict[str, int]:
    frames, kept = census.frames, int(census.frames["kept"].sum())
    return {
        "frames": len(frames),
        f"{census.noun} counted": kept,
        "frames left out": len(frames) - kept,
        "source files": frames["source"].nunique(),
    }


def _view(number: int, view: View, census: Census, footer: str, figures: Path | None) -> dict[str, Any]:
    kept = view.frames[view.frames["kept"]]
    charts = [*habit_charts(view, census, footer), *filter(None, [track_chart(view)])]
    prefix = (
        f"{number:02}_{_slug(view.name)}_" if number else ""
    )  # numbered, since two names can have one slug
    return {
        "name": view.name,
        "habits": None if kept.empty else habit_table(kept, census),
        "cuts": cuts_table(view.frames, census),
        "absent": [text for column, text in ABSENT.items() if view.frames[column].isna().all()],
        "charts": _drawn(charts, figures, prefix),
    }


def _drawn(charts: Iterable[Chart], folder: Path | None, prefix: str = "") -> list[dict[str, Any]]:
    drawn: dict[str, dict[str, Any]] = {}
    for chart in charts:
        name = prefix + _slug(chart.name)
        while name in drawn:
            name += "_"
        if folder:
            for suffix in ("png", "svg"):
                save_figure(chart.figure, folder / f"{name}.{suffix}")
        words = {"name": name, "title": chart.title, "caption": chart.caption, "numbers": chart.numbers}
        drawn[name] = words | {"svg": figure_bytes(chart.figure, "svg")}
    return list(drawn.values())


def _slug(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", name.lower())[:MAX_NAME].strip("_")
