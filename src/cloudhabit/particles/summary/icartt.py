"""A summary by time as ICARTT 2.0, format 1001: one line for each bin, with columns for each habit."""

import re
import unicodedata
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from cloudhabit import __version__
from cloudhabit.core.files import replacing
from cloudhabit.errors import InputError, nearest
from cloudhabit.particles.statistics.bins import DAY, TIME
from cloudhabit.particles.summary.summary import Summary

MISSING = -9999
MAX_NAME = 31
LINES = ("PI_NAME", "ORGANIZATION", "DATA_SOURCE", "MISSION")  # the header's second to fifth
# The standard asks for all of these, in this order.
KEYWORDS = (
    "PI_CONTACT_INFO",
    "PLATFORM",
    "LOCATION",
    "ASSOCIATED_DATA",
    "INSTRUMENT_INFO",
    "DATA_INFO",
    "UNCERTAINTY",
    "ULOD_FLAG",
    "ULOD_VALUE",
    "LLOD_FLAG",
    "LLOD_VALUE",
    "DM_CONTACT_INFO",
    "PROJECT_INFO",
    "STIPULATIONS_ON_USE",
    "OTHER_COMMENTS",
)
TIMES = {"Time_Start": "the start", "Time_Stop": "the end", "Time_Mid": "the middle"}


def write_icartt(summary: Summary, path: Path, given: Mapping[str, str]) -> None:
    """`given` fills the `LINES` and `KEYWORDS` that only the user knows."""
    tally = summary.tally
    if tally.axis is not TIME:
        raise InputError("An ICARTT file is a time series; use --by time, or write .csv, .parquet or .nc")
    if not summary.census.survey.in_utc:
        raise InputError(
            "An ICARTT file is in UTC, but the table is on the probe's clock; classify with --utc-offset"
        )
    midnight = tally.starts[0] // DAY * DAY
    starts, ends = tally.starts - midnight, tally.ends - midnight
    times = np.column_stack([starts, ends, (starts + ends) / 2])
    header = _header(summary, datetime.fromtimestamp(midnight, UTC), _revision(path), given)
    with replacing(path) as draft, draft.open("w", encoding="ascii", newline="\n") as file:
        file.writelines(f"{line}\n" for line in (f"{len(header) + 1}, 1001, V02_2016", *header))
        for run, values in summary.runs():
            cells = np.hstack([times[run], *values.values()])
            forms = ["%.12g"] * (3 + values["count"].shape[1])
            np.savetxt(file, cells, forms + ["%.6g"] * (cells.shape[1] - len(forms)), ", ")


def _header(summary: Summary, day: datetime, revision: str, given: Mapping[str, str]) -> list[str]:
    facts, variables = _facts(summary, given), _variables(summary)
    comments = [
        *(f"{keyword}: {facts.get(keyword, 'N/A')}" for keyword in KEYWORDS),
        f"REVISION: {revision}",
        f"{revision}: written by cloudhabit {__version__}",
        ", ".join(variables),
    ]
    independent, *dependent = (f"{name}, {described}" for name, described in variables.items())
    lines = [
        *(facts.get(name, "N/A") for name in LINES),
        "1, 1",
        f"{day:%Y, %m, %d}, {datetime.now(UTC):%Y, %m, %d}",
        "0",  # the interval of lines that have a start and a stop
        independent,
        str(len(dependent)),
        ", ".join(["1"] * len(dependent)),
        ", ".join([str(MISSING)] * len(dependent)),
        *dependent,
        "0",
        str(len(comments)),
        *comments,
    ]
    return [_ascii(line) for line in lines]


def _facts(summary: Summary, given: Mapping[str, str]) -> dict[str, str]:
    own = {key.strip().upper(): value for key, value in given.items()}
    for key in own.keys() - {*LINES, *KEYWORDS}:
        raise InputError(f"An ICARTT header has no '{key}'. {nearest(key, [*LINES, *KEYWORDS])}")
    probe = summary.census.probe.title
    return {
        "DATA_SOURCE": f"{probe}: {summary.title.lower()}",
        "MISSION": ", ".join(summary.tally.campaigns),
        "INSTRUMENT_INFO": probe,
        "DATA_INFO": " ".join([*summary.notes, "A bin without particles has no line."]),
        "UNCERTAINTY": " ".join(summary.census.confusion.caveats),
        "ULOD_FLAG": "-7777",
        "LLOD_FLAG": "-8888",
    } | {key: value for key, value in own.items() if value.strip()}


def _variables(summary: Summary) -> dict[str, str]:
    """Each variable's unit, standard name and long name."""
    variables = {
        name: f"seconds, {name}, {when} of the bin from midnight UTC" for name, when in TIMES.items()
    }
    for column in summary.measures:
        for habit in summary.census.counted:
            name = re.sub(r"\W", "_", _ascii(f"{column.name}_{habit}"))[:MAX_NAME]
            if name in variables:
                name = f"{name[: MAX_NAME - 4]}_{len(variables)}"
            meaning = f"{habit}: {column.meaning}".replace(",", "")
            variables[name] = f"{'none' if column.unit == '1' else column.unit}, {name}, {meaning}"
    return variables


def _revision(path: Path) -> str:
    """An archive wants the name to end in it, as in `CPI-HABITS_Citation_20151205_R0.ict`."""
    return (re.findall(r"_\d{8,14}_(R[0-9A-Z]{1,2})(?:_|$)", path.stem) or ["R0"])[0]


def _ascii(text: str) -> str:
    """One line, as the standard wants it."""
    letters = "".join(each for each in unicodedata.normalize("NFKD", text) if not unicodedata.combining(each))
    return " ".join(letters.encode("ascii", "replace").decode().split())
