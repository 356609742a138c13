"""Times and dates as CSV files spell them."""

import re
from contextlib import suppress
from datetime import UTC, datetime

import numpy as np

from cloudhabit.errors import InputError
from cloudhabit.particles.aircraft.records import DAY_S, squashed

Cells = list[tuple[int, str]]  # line number and text

STAMP = re.compile(
    r"(?:(?P<date>.*?\d),?[T\s_]+)??(?P<hour>[0-4]?\d):(?P<minute>[0-5]\d)"
    r"(?::(?P<second>[0-6]\d(?:[.,]\d+)?))?\s*(?P<half>[AP]M)?\s*(?:Z|UTC|GMT)?"
    r"(?:(?P<sign>[+-])(?P<zone_hour>[01]\d):?(?P<zone_minute>[0-5]\d)?)?",
    re.IGNORECASE,
)
NAMED_DATE = re.compile(r"(?<!\d)((?:19|20)\d\d)[-_. ]?([01]\d)[-_. ]?([0-3]\d)(?=\D|$|\d{4}(?:\d\d)?(?!\d))")
DATE_ORDERS = (
    *("%Y %m %d", "%Y%m%d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%y %m %d"),
    *("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y", "%Y %b %d"),
)
SECONDS_IN = {"ms": 0.001, "min": 60, "minutes": 60, "h": 3600, "hr": 3600, "hours": 3600}
UNIX_RANGE_S = (6e8, 4.2e9)  # 1989 to 2103
# No aircraft logs faster; smaller steps are days or hours under a heading that does not say so.
MIN_STEP_S = 0.001
ISO_EXAMPLE = "2011-05-23 21:43:23"


def check_utc(name: str, unit: str) -> None:
    if re.search(r"local|\bl?[a-z]{1,2}[sd]t\b|\b(lt|cet)\b|(utc|gmt)\s*[-+−]\s*0?[1-9]", unit.lower()):
        raise InputError(f"the column '{name}' is in '{unit}'; convert it to UTC")


def is_unix_time(seconds: np.ndarray) -> bool:
    return bool(np.all((seconds > UNIX_RANGE_S[0]) & (seconds < UNIX_RANGE_S[1])))


def counted_seconds(values: np.ndarray, name: str, unit: str) -> np.ndarray:
    """Seconds from midnight, or since 1970, from a column of numbers."""
    if "hhmmss" in squashed(name + unit):
        return values // 10_000 * 3600 + values // 100 % 100 * 60 + values % 100
    seconds = values * SECONDS_IN.get(squashed(unit), 1)
    if np.isnan(seconds).any() or is_unix_time(seconds):
        return seconds
    if "since" in unit.lower() and re.search(r"\d{4}", unit):
        raise InputError(f"the column '{name}' counts '{unit}'; write its times as {ISO_EXAMPLE}")
    steps = np.abs(np.diff(seconds))
    too_fine = steps.any() and np.median(steps[steps > 0]) < MIN_STEP_S * 0.9
    # Written as HHMMSS, a time jumps from 59 to 100 each minute.
    skips = np.all(seconds % 100 < 60) and np.any((steps > 40) & (steps <= 50)) and np.median(steps) <= 10
    if too_fine or skips or not 0 <= seconds.min() < 1.5 * DAY_S or seconds.max() > 31 * DAY_S:
        raise InputError(
            f"the column '{name}', which starts at {values[0]:.10g}, is not in seconds from midnight; "
            f"head it 'Time [hhmmss]' or 'Time [h]' if it is that, or write its times as {ISO_EXAMPLE}"
        )
    return seconds


def split_stamps(cells: Cells) -> tuple[np.ndarray, Cells]:
    """Seconds from midnight UTC, and the dates if there are any, from text such as `21:43:23`."""
    seconds, dates, minutes_only = [], [], True
    for line, text in cells:
        if not (stamp := STAMP.fullmatch(text)):
            raise InputError(f"line {line}: '{text}' is not a time; write it as {ISO_EXAMPLE}")
        seconds.append(_seconds(stamp))
        dates.append((line, stamp["date"] or ""))
        minutes_only &= stamp["second"] is None
    if minutes_only and len({text for _, text in cells}) < len(cells):
        raise InputError(f"times such as '{cells[0][1]}' have lost their seconds; save them as {ISO_EXAMPLE}")
    return np.array(seconds), dates if any(text for _, text in dates) else []


def _seconds(stamp: re.Match[str]) -> float:
    hour = int(stamp["hour"])
    if stamp["half"]:
        hour = hour % 12 + 12 * (stamp["half"].upper() == "PM")
    zone_s = int(stamp["zone_hour"] or 0) * 3600 + int(stamp["zone_minute"] or 0) * 60
    clock_s = hour * 3600 + int(stamp["minute"]) * 60 + float((stamp["second"] or "0").replace(",", "."))
    return clock_s + (zone_s if stamp["sign"] == "-" else -zone_s)


def midnights(dates: Cells, file_name: str) -> np.ndarray:
    """Each date in seconds since 1970. One order of day, month and year must fit them all."""
    lines = {text: line for line, text in reversed(dates)}
    readings = {tuple(_midnight(text, order) for text in lines) for order in _orders(dates[0][1])}
    whole = [reading for reading in readings if None not in reading]
    if not whole:
        best = min(readings, key=lambda reading: reading.count(None))
        line, text = min((lines[text], text) for text, day in zip(lines, best, strict=True) if day is None)
        raise InputError(
            f"line {line}: '{text}' is not a date, or not like the others; write it as 2011-05-23"
        )
    if len(whole) > 1:
        whole = [reading for reading in whole if _named_midnights(file_name).intersection(reading)]
    if len(whole) != 1:
        raise InputError(
            f"line {dates[0][0]}: in '{dates[0][1]}' the day and the month could be either way round; "
            "write dates as 2011-05-23, or put the flight's date in the file's name in that form"
        )
    midnight_of = dict(zip(lines, whole[0], strict=True))
    return np.array([midnight_of[text] for _, text in dates])


def _orders(text: str) -> tuple[str, ...]:
    if re.fullmatch(r"\d\d?\.\d\d?\.\d{4}", text):
        return ("%d %m %Y",)  # nobody puts the month first between dots
    if re.fullmatch(r"\d{6}", text):
        return ("%y%m%d", "%d%m%y", "%m%d%y")
    return DATE_ORDERS


def _midnight(text: str, order: str) -> float | None:
    with suppress(ValueError):
        return datetime.strptime(re.sub(r"[-/.,_\s]+", " ", text), order).replace(tzinfo=UTC).timestamp()
    return None


def _named_midnights(file_name: str) -> set[float]:
    days = (_midnight(" ".join(parts), "%Y %m %d") for parts in NAMED_DATE.findall(file_name))
    return {day for day in days if day is not None}


def midnight_in_name(file_name: str) -> float:
    days = _named_midnights(file_name)
    if len(days) != 1:
        raise InputError(
            f"the times have no date, and the file's name holds {len(days) or 'none'}; add a Date column, "
            "or put the flight's UTC date alone in the name, as in 2011-05-23.csv"
        )
    return days.pop()
