"""The header and the stamps of a sheet, as printed."""

from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np

from cloudhabit.particles.clock.fonts import STAMP_LINE_PITCH, Font, fonts
from cloudhabit.particles.clock.lines import (
    BLANK,
    DOUBT,
    HIDDEN,
    INKED,
    Placed,
    Reading,
    line_of,
    read,
    untangle,
)
from cloudhabit.particles.palette import INK
from cloudhabit.particles.sheets import Box

DATES = tuple(f"{month}/{day}/2999" for month in (" 9", "19") for day in (" 9", "39"))
DATE_LENGTH = len(DATES[0])
UPPER_LINES = tuple(f"{hour}:{minute}:" for hour in (" 9", "29") for minute in (" 9", "59"))
LOWER_LINES = tuple(f"{second}:{ms}" for second in (" 9", "59") for ms in ("  9", " 99", "999", "***"))
# Room for any line of text that runs off the sheet.
MARGIN_BELOW, MARGIN_RIGHT = 32, 200


class Header(NamedTuple):
    midnight: datetime | None  # the start of the printed date
    first: datetime | None  # the first frame's time, cut to the second or to the minute


class Stamp(NamedTuple):
    text: str  # "HH:MM:SS:mmm", padded with spaces, with DOUBT for each illegible character

    @property
    def since_midnight(self) -> timedelta | None:
        """None if the stamp is illegible, or has asterisks for milliseconds past 999."""
        if DOUBT in self.text or "*" in self.text:
            return None
        hours, minutes, seconds, milliseconds = map(int, self.text.split(":"))
        return timedelta(seconds=(hours * 60 + minutes) * 60 + seconds, milliseconds=milliseconds)


def page_of(sheet: np.ndarray, boxes: list[Box]) -> np.ndarray:
    """Where a sheet shows ink, shows paper, or hides both: under a frame and past its edge."""
    height, width = sheet.shape
    page = np.full((height + MARGIN_BELOW, width + MARGIN_RIGHT), HIDDEN, np.uint8)
    np.add((sheet != INK).view(np.uint8) * np.uint8(BLANK - INKED), INKED, out=page[:height, :width])
    for box in boxes:
        box.of(page).fill(HIDDEN)
    return page


def read_header(page: np.ndarray) -> Header:
    for font in fonts("header"):
        text = _header_text(page, font)
        try:
            month, day, year = map(int, text[:DATE_LENGTH].split("/"))
            midnight = datetime(year, month, day)
        except ValueError:
            continue
        return Header(midnight, _first_time(midnight, text[DATE_LENGTH + 1 :]))
    return Header(None, None)


def _header_text(page: np.ndarray, font: Font) -> str:
    corner = np.zeros(1, int)
    clock = "295959" if font.last_time_left is None else "29:59"
    first = Placed(line_of(font, tuple(f"{date} {clock}" for date in DATES), font.left), corner, corner)
    readings = read(page, first)
    if font.last_time_left is not None and DOUBT not in readings[0].text[:DATE_LENGTH]:
        last = Placed(line_of(font, (clock,), font.last_time_left), corner, corner)
        readings, _ = untangle(page, [first, last], [readings, read(page, last)])
    return readings[0].text


def _first_time(midnight: datetime, clock: str) -> datetime | None:
    digits = clock.replace(":", "").ljust(6, "0")
    if not digits.isdigit():
        return None
    return midnight + timedelta(hours=int(digits[:2]), minutes=int(digits[2:4]), seconds=int(digits[4:]))


def read_stamps(page: np.ndarray, boxes: list[Box]) -> list[Stamp | None]:
    """The stamp under each frame, or None where there is none."""
    if not boxes:
        return []
    x, y, _, height = np.array(boxes).T
    upper, uppers = _in_best_font(page, x, y + height)
    font = upper.line.font
    lower = Placed(line_of(font, LOWER_LINES, font.left), x, upper.y + STAMP_LINE_PITCH)
    lowers = read(page, lower)
    # The second round repairs what the first took from a neighbour that was itself misread.
    for _ in range(2):
        if any(reading.printed and reading.wrong_pixels for reading in uppers + lowers):
            uppers, lowers = untangle(page, [upper, lower], [uppers, lowers])
    return [
        Stamp(above.text + below.text) if above.printed else None
        for above, below in zip(uppers, lowers, strict=True)
    ]


def _in_best_font(page: np.ndarray, x: np.ndarray, y: np.ndarray) -> tuple[Placed, list[Reading]]:
    """The stamps' upper lines, in the font that makes the most of them legible."""
    trials = []
    for font in fonts("stamp"):
        placed = Placed(line_of(font, UPPER_LINES, font.left), x, y)
        readings = read(page, placed)
        legible = sum(DOUBT not in reading.text for reading in readings)
        trials.append((legible, placed, readings))
        if 2 * legible > sum(reading.printed for reading in readings):
            break
    return max(trials, key=lambda trial: trial[0])[1:]
