"""One offline page from a particle table."""

import re
from collections.abc import Iterable
from html import escape
from pathlib import Path

from cloudhabit.errors import InputError
from cloudhabit.files import write_text
from cloudhabit.particles.tables.reading import read_table
from cloudhabit.reports.campaign import record
from cloudhabit.reports.campaign.canvas import Chart
from cloudhabit.reports.campaign.census import Census, Selection, campaign_table, habit_table, take_census
from cloudhabit.reports.campaign.gallery import gallery
from cloudhabit.reports.campaign.habits import habit_charts
from cloudhabit.reports.campaign.track import track_chart
from cloudhabit.reports.campaign.views import View, views_of
from cloudhabit.reports.page import html_figure, html_table, page, paragraph
from cloudhabit.reports.style import figure_bytes, save_figure

AS_IN_THE_PAPER = Selection()
MAX_NAME = 60
ABSENT = {
    "time": "No frame has a time, so nothing is drawn against time.",
    "air_temperature_c": "No frame has a temperature. Classify with --state to join one.",
    "latitude_deg": "No frame has a position, so there is no flight track.",
}
COUNTS = "These are counts of imaged particles, not adjusted for the probe's sample volume or dead time."
INTERVALS = " The Wilson intervals take the particles as independent, and leave out the model's mistakes."


def write_report(
    table: Path, output: Path, figures: Path | None = None, selection: Selection = AS_IN_THE_PAPER
) -> None:
    """With `figures`, every figure is also saved in that folder as PNG and SVG."""
    rows, provenance = read_table(table)
    if rows.empty:
        raise InputError(f"{table} has no rows")
    census = take_census(rows, selection)
    del rows  # the census holds the few columns that are needed
    footer = f"Habits by {record.model_names(census, provenance)}" if census.classified else ""
    views, remark = views_of(census.frames)
    sections = {
        "What was counted": _counted(census),
        "Habits" if census.classified else "Particles": _views(views, remark, census, footer, figures),
        "Gallery": _gallery(census, footer, figures),
        "Skipped and doubtful": record.skipped(census, provenance),
        "How it was made": record.making(census, provenance),
    }
    links = "".join(f'<a href="#{_slug(name)}">{name}</a>' for name in sections)
    body = [
        paragraph(f"{table.name}. {footer or 'No habits; cloudhabit classify adds them'}.", "note"),
        record.alerts(census, provenance),
        _tiles(census),
        f"<nav>{links}</nav>",
        *(f'<section id="{_slug(name)}"><h2>{name}</h2>{html}</section>' for name, html in sections.items()),
    ]
    write_text(output, page(f"{views[0].name}: particle report", "\n".join(body)))


def _tiles(census: Census) -> str:
    frames, kept = census.frames, int(census.frames["kept"].sum())
    counts = {
        "frames": len(frames),
        f"{census.noun} counted": kept,
        "frames left out": len(frames) - kept,
        "source files": frames["source"].nunique(),
    }
    return (
        '<div class="tiles">'
        + "".join(f"<div><b>{n:,}</b>{name}</div>" for name, n in counts.items())
        + "</div>"
    )


def _counted(census: Census) -> str:
    note = (
        "After Table 4 of Przybylo et al. (2022). Each frame stands in one column. Shares are of all frames, "
        "but the share that is cut off is of those that the columns before it leave."
    )
    return (
        paragraph(f"The statistics leave out {census.rule}.")
        + html_table(campaign_table(census))
        + paragraph(note, "note")
    )


def _views(views: list[View], remark: str, census: Census, footer: str, figures: Path | None) -> str:
    html = paragraph(COUNTS + (INTERVALS if census.classified else "")) + (
        paragraph(remark, "note") if remark else ""
    )
    if len(views) > 1:
        options = "".join(
            f'<option value="view-{k}">{escape(view.name)}</option>' for k, view in enumerate(views)
        )
        html += f'<label class="chooser">Show <select>{options}</select></label>'
    for k, view in enumerate(views):
        # Numbered, since two names can have one slug.
        prefix = f"{k:02}_{_slug(view.name)}_" if k else ""
        html += f'<div id="view-{k}">{_view(view, census, footer, figures, prefix)}</div>'
    return html


def _view(view: View, census: Census, footer: str, figures: Path | None, prefix: str) -> str:
    kept = view.frames[view.frames["kept"]]
    html = ""
    if kept.empty:
        html = paragraph(f"{view.name} has no {census.noun} to count: every frame is left out.", "warning")
    elif census.classified:
        html = html_table(habit_table(kept, census.counted))
    charts = [*habit_charts(view, census, footer), *filter(None, [track_chart(view)])]
    absent = [text for column, text in ABSENT.items() if view.frames[column].isna().all()]
    return html + (paragraph(" ".join(absent), "note") if absent else "") + _figures(charts, figures, prefix)


def _gallery(census: Census, footer: str, figures: Path | None) -> str:
    charts, lost = gallery(census, footer)
    html = paragraph(
        "Frames spread evenly over each habit's sizes, whatever the model's confidence. "
        "Each row has its own scale."
        if charts
        else "There are no frames to show."
    )
    if lost:
        html += paragraph(
            f"Frames are missing, since their files have moved or changed: {lost[0]}"
            + (f" and {len(lost) - 1:,} more" if len(lost) > 1 else "")
            + ". Run the report in the folder where the table was made, with the files in their places.",
            "warning",
        )
    return html + _figures(charts, figures)


def _figures(charts: Iterable[Chart], folder: Path | None, prefix: str = "") -> str:
    html, names = "", set()
    for chart in charts:
        name = prefix + _slug(chart.name)
        while name in names:
            name += "_"
        names.add(name)
        if folder:
            for suffix in ("png", "svg"):
                save_figure(chart.figure, folder / f"{name}.{suffix}")
        html += html_figure(
            figure_bytes(chart.figure, "svg"), name, chart.title, chart.caption, chart.numbers
        )
    return f'<div class="figures">{html}</div>'


def _slug(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", name.lower())[:MAX_NAME].strip("_")
