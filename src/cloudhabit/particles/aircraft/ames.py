"""NASA Ames files of format index 1001, and ICARTT files, which are the same with commas."""

import re
from array import array
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

import numpy as np

from cloudhabit.errors import InputError
from cloudhabit.particles.aircraft.records import (
    DAY_S,
    AircraftFile,
    Variable,
    past_midnight,
    split_unit,
    squashed,
)

FIRST_LINE = re.compile(rb"(?:\xef\xbb\xbf)?\s*\d{1,4}[ \t,]+(1001|10[12]0|2[013]10|2160|[34]010)(?![\d.])")
# The lines of the header that are at a fixed place, counted from 0.
DATE_LINE, TIME_LINE, COUNT_LINE = 6, 8, 9
LIMIT_FLAG = re.compile(r"\s*[UL]LOD_FLAG\s*:(.*)", re.IGNORECASE)
TIME_NAME = re.compile(r"time|^ut|utc|gmt|start|sfm", re.IGNORECASE)
STOP_NAME = re.compile(r"(time|utc)(stop|end)(utc)?|(stop|end)(time|utc)(utc)?")
SECONDS_IN = {r"\bsec|\bs\b": 1, r"\bmin": 60, r"\bhour|\bhrs?\b|\bh\b": 3600}


@dataclass(frozen=True)
class AmesHeader:
    length: int
    commas: bool
    midnight_s: float
    time_unit_s: int
    scales: list[float]
    missing: list[list[float]]  # for each variable, the codes that stand for no value
    labels: list[tuple[str, str, str]]  # name, unit and description


def looks_like_ames(head: bytes) -> bool:
    return FIRST_LINE.match(head) is not None


def read_ames(data: bytes) -> AircraftFile:
    lines = [line.decode("utf-8-sig", errors="replace") for line in data.splitlines()]
    header = _header(lines)
    table = _table(lines, header)
    variables = [
        Variable(*label, partial(_scaled, column, scale, missing))
        for label, column, scale, missing in zip(
            header.labels, table.T[1:], header.scales, header.missing, strict=True
        )
    ]
    seconds = _middles(table[:, 0], variables) * header.time_unit_s
    if not np.all((seconds > -DAY_S) & (seconds < 31 * DAY_S)):
        raise InputError(f"the first column must count from midnight of the date on line {DATE_LINE + 1}")
    return AircraftFile(header.midnight_s + past_midnight(seconds), variables)


def _scaled(column: np.ndarray, scale: float, missing: list[float]) -> np.ndarray:
    return np.where(np.isin(column, missing), np.nan, column * scale)


def _middles(starts: np.ndarray, variables: list[Variable]) -> np.ndarray:
    """A mean over an interval belongs to the interval's middle."""
    for variable in variables:
        if STOP_NAME.fullmatch(squashed(variable.name)):
            stops = variable.read()
            return np.where(stops >= starts, (starts + stops) / 2, starts)
    return starts


def _header(lines: list[str]) -> AmesHeader:
    length, index = _counts(lines, 0, 2)
    if index != 1001:
        raise InputError(f"its format index is {index}; only time series of format 1001 are read")
    if not COUNT_LINE < length <= len(lines):
        raise InputError(f"line 1 announces {length} header lines, and the file has {len(lines)} lines")
    commas, lines = "," in lines[0], lines[:length]
    (count,) = _counts(lines, COUNT_LINE, 1)
    scales, at = _numbers(lines, COUNT_LINE + 1, count)
    missing, at = _numbers(lines, at, count)
    described, comments = lines[at : at + count], lines[at + count :]
    if len(described) < count:
        raise InputError(f"the header ends at line {length}, before it has named its {count} variables")
    labels = [_icartt_label(line) for line in described] if commas else _ames_labels(described, comments)
    flags = _limit_flags(comments)
    codes = [[code, *flags] for code in missing]
    return AmesHeader(
        length, commas, _midnight_s(lines), _time_unit_s(lines[TIME_LINE]), scales, codes, labels
    )


def _words(line: str) -> list[str]:
    return line.replace(",", " ").split()


def _numbers(lines: list[str], at: int, count: int) -> tuple[list[float], int]:
    """`count` numbers, which may run over several lines and be followed by a remark, and the next line."""
    found: list[float] = []
    while len(found) < count:
        try:
            found += map(float, _words(lines[at])[: count - len(found)])
        except ValueError, IndexError:
            raise InputError(f"the header lacks a number at line {at + 1}; correct it") from None
        at += 1
    return found, at


def _counts(lines: list[str], at: int, count: int) -> list[int]:
    found, _ = _numbers(lines, at, count)
    if not all(0 < value < 1e6 and value.is_integer() for value in found):
        raise InputError(f"line {at + 1} must hold whole numbers above 0; correct it")
    return [int(value) for value in found]


def _midnight_s(lines: list[str]) -> float:
    year, month, day = _counts(lines, DATE_LINE, 3)
    try:
        return datetime.strptime(f"{year} {month} {day}", "%Y %m %d").replace(tzinfo=UTC).timestamp()
    except ValueError:
        raise InputError(f"line {DATE_LINE + 1} must begin with the flight's year, month and day") from None


def _time_unit_s(line: str) -> int:
    text = line.lower().replace("_", " ")
    if not re.search(r"local|take.?off|launch", text):
        # The first unit named counts: "seconds from 0 hours".
        named = [
            (match.start(), unit) for word, unit in SECONDS_IN.items() if (match := re.search(word, text))
        ]
        if named:
            return min(named)[1]
        if TIME_NAME.search(text) and not re.search(r"\bdays\b|day of|julian|hhmm", text):
            return 1
    raise InputError(f"line {TIME_LINE + 1} says '{line.strip()}'; it must be seconds from midnight UTC")


def _icartt_label(line: str) -> tuple[str, str, str]:
    name, unit, *rest = (field.strip() for field in f"{line},".split(","))
    return name, unit, ", ".join(field for field in rest if field.lower() not in ("", "none"))


def _ames_labels(described: list[str], comments: list[str]) -> list[tuple[str, str, str]]:
    """Ames has no short names, but many files end their header with a row of them, and one of units."""
    names = [split_unit(line)[0] for line in described]
    for words in map(_words, comments[-2:]):
        if len(words) == len(described) + 1 and TIME_NAME.search(words[0]):
            names = words[1:]
            break
    return [(name, split_unit(line)[1], line.strip()) for name, line in zip(names, described, strict=True)]


def _limit_flags(comments: list[str]) -> list[float]:
    """ICARTT's codes for a value above or below what the instrument detects."""
    stated = " ".join(match[1] for line in comments if (match := LIMIT_FLAG.match(line)))
    return [float(code) for code in re.findall(r"-\d+\.?\d*", stated)]


def _table(lines: list[str], header: AmesHeader) -> np.ndarray:
    """One row for each record. In an Ames file a record may run over several lines."""
    width, values, held = len(header.labels) + 1, array("d"), 0
    for at, line in enumerate(lines[header.length :], header.length + 1):
        words = _words(line)
        held += len(words)
        if held > width or (header.commas and 0 < held < width):
            raise InputError(f"line {at} brings a record to {held} values, not {width}; correct or delete it")
        held %= width
        try:
            values.extend(map(float, words))
        except ValueError:
            raise InputError(
                f"line {at} holds something other than numbers; correct it, or the header's length on line 1"
            ) from None
    if held:
        raise InputError(f"the file is cut short at line {len(lines)}; fetch it again, or delete that record")
    if not values:
        raise InputError("the file has a header but no data")
    return np.frombuffer(values).reshape(-1, width)
