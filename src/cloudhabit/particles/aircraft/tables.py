"""Aircraft data in CSV files."""

import re
from dataclasses import dataclass
from functools import partial

import numpy as np

from cloudhabit.core.spreadsheets import Spreadsheet, decimal_mark, number, read_spreadsheet
from cloudhabit.errors import InputError
from cloudhabit.particles.aircraft import times
from cloudhabit.particles.aircraft.records import (
    DAY_S,
    AircraftFile,
    Variable,
    past_midnight,
    split_unit,
    squashed,
)

TIME = re.compile(
    r"(utc|gmt)?(date)?(start|mid)?(time|timestamp|utc|gmt|seconds|sfm)(start|mid)?(utc|gmt)?"
    r"(s|secs?|seconds|hhmmss)?"
)
DATE = re.compile(r"(utc|flight)?date(utc)?")
CLOCK_PARTS = [re.compile(name) for name in ("hours?|hh", "min(ute)?s?|mm", "sec(ond)?s?|ss")]
DATE_PARTS = [re.compile(name) for name in ("year", "month", "day")]
# CSV cannot declare its codes for a missing value. 1e6 is 999999.9999, rounded on export.
MISSING_CODES = (
    *(-999, -999.9, -999.99, -9999, -9999.9, -9999.99, -99999, -999999, -7777, -8888, -32767, -32768),
    *(999.9999999, 9999.999999, 99999.99999, 999999.9999, 99999, 999999, 1e6),
)


@dataclass(frozen=True)
class Table:
    labels: list[tuple[str, str]]  # name and unit
    rows: list[tuple[int, list[str]]]
    mark: str | None

    def find(self, pattern: re.Pattern[str]) -> int | None:
        return next(
            (at for at, (name, _) in enumerate(self.labels) if pattern.fullmatch(squashed(name))), None
        )

    def find_all(self, patterns: list[re.Pattern[str]]) -> list[int]:
        """A column for each pattern, or none at all."""
        found = [at for at in map(self.find, patterns) if at is not None]
        return found if len(found) == len(patterns) else []

    def cells(self, at: int) -> times.Cells:
        return [(line, cells[at]) for line, cells in self.rows]

    def numbers(self, at: int) -> np.ndarray:
        values = np.empty(len(self.rows))
        for row, (line, cells) in enumerate(self.rows):
            try:
                values[row] = number(cells[at], self.mark)
            except InputError as error:
                raise InputError(f"line {line}, column '{self.labels[at][0]}': {error}") from None
        return np.where(np.isin(values, MISSING_CODES), np.nan, values)


def read_table(data: bytes, file_name: str) -> AircraftFile:
    sheet = read_spreadsheet(data, _is_header, "a column named Time, UTC or Timestamp beside the variables")
    table = _with_units(sheet)
    variables = [
        Variable(name, unit, heading, partial(table.numbers, at))
        for at, ((name, unit), heading) in enumerate(zip(table.labels, sheet.header, strict=True))
        if name
    ]
    return AircraftFile(_times_s(table, file_name), variables)


def _is_header(cells: list[str]) -> bool:
    """A title such as `Date,2011-05-23` names a time too, but has a cell without letters."""
    names = [squashed(split_unit(cell)[0]) for cell in cells if cell]
    patterns = (TIME, DATE, CLOCK_PARTS[0])
    timed = any(pattern.fullmatch(name) for name in names for pattern in patterns)
    return timed and len(names) > 1 and not any(name.isdigit() for name in names)


def _with_units(sheet: Spreadsheet) -> Table:
    """Units stand in the headings, or in a row of their own below them."""
    labels, rows = [split_unit(heading) for heading in sheet.header], sheet.rows
    if rows and _holds_units(rows[0][1]):
        labels = [
            (name, unit or cell.strip("[]()-")) for (name, unit), cell in zip(labels, rows[0][1], strict=True)
        ]
        rows = rows[1:]
    if not rows:
        raise InputError("the file has a header but no data")
    return Table(labels, rows, decimal_mark(sheet))


def _holds_units(cells: list[str]) -> bool:
    """No numbers, but for a 1 among words, which marks a pure number."""
    numbers = {cell for cell in cells if re.match(r"[+-]?\d[\d.,]*([-/:\s]\d|$)", cell)}
    return not numbers or (numbers == {"1"} and any(cell.isalpha() for cell in cells))


def _times_s(table: Table, file_name: str) -> np.ndarray:
    seconds, dates = _clock(table)
    if np.isnan(seconds).any():
        raise InputError(
            f"line {table.rows[np.isnan(seconds).argmax()][0]} has no time; add it or delete the line"
        )
    if times.is_unix_time(seconds):
        return seconds
    dates = dates or _dates(table)
    if not dates:
        return times.midnight_in_name(file_name) + past_midnight(seconds)
    midnights = times.midnights(dates, file_name)
    # Seconds that count on past midnight belong to the day they began on, whether or not the date turns.
    began = np.maximum.accumulate(np.where(seconds < DAY_S, np.arange(len(seconds)), 0))
    counted_on = np.abs(seconds - seconds[began]) < DAY_S / 2
    midnights = np.where(counted_on, midnights[began], midnights)
    return midnights + (seconds if np.ptp(midnights) else past_midnight(seconds))


def _clock(table: Table) -> tuple[np.ndarray, times.Cells]:
    """Seconds from midnight UTC, and the dates if the same cells hold them."""
    at = table.find(TIME)
    if at is None and (parts := table.find_all(CLOCK_PARTS)):
        return np.dot([3600, 60, 1], [table.numbers(part) for part in parts]), []
    at = table.find(DATE) if at is None else at
    if at is None:
        raise InputError("found no time; add a column named Time, or Hour, Minute and Second")
    name, unit = table.labels[at]
    times.check_utc(name, unit)
    if ":" in table.rows[0][1][at] or DATE.fullmatch(squashed(name)):
        return times.split_stamps(table.cells(at))
    return times.counted_seconds(table.numbers(at), name, unit), []


def _dates(table: Table) -> times.Cells:
    if (at := table.find(DATE)) is not None:
        return table.cells(at)
    if parts := table.find_all(DATE_PARTS):
        return [(line, "-".join(cells[part] for part in parts)) for line, cells in table.rows]
    return []
