"""The header and the stamps of a sheet, as printed."""

from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np

from cloudhabit.particles.probes.cpi.clock.fonts import STAMP_LINE_PITCH, Font, fonts
from cloudhabit.particles.probes.cpi.clock.lines import (
    DOUBT,
    HIDDEN,
    INKED,
    Placed,
    Reading,
    line_of,
    read,
    untangle,
)
from cloudhabit.particles.probes.cpi.palette import INK
from cloudhabit.particles.probes.cpi.sheets import Box

DATES = tuple(f"{month}/{day}/2999" for month in (" 9", "19") for day in (" 9", "39"))
DATE_LENGTH = len(DATES[0])
UPPER_LINES = tuple(f"{hour}:{minute}:" for hour in (" 9", "29") for minute in (" 9", "59"))
LOWER_LINES = tuple(f"{second}:{ms}" for second in (" 9", "59") for ms in ("  9", " 99", "999", "***"))
NARROWEST_LINE = 24
# The probe's milliseconds run past 999, to 1022 in the file names seen.
LONGEST_SECOND = timedelta(milliseconds=1024)
# A line with more wrong pixels than this may lie under another.
CLEAN_PIXELS = 2
# Room for any line of text that runs off the sheet.
MARGIN_BELOW, MARGIN_RIGHT = 32, 200


class SheetHeader(NamedTuple):
    midnight: datetime | None  # the start of the printed date
    first: datetime | None  # the first frame's time, cut to the second or to the minute
    has_seconds: bool = False


class Stamp(NamedTuple):
    text: str  # "HH:MM:SS:mmm", padded with spaces, with DOUBT for each illegible character

    @property
    def since_midnight(self) -> timedelta | None:
        """None if the stamp is illegible, or has asterisks for milliseconds past 999."""
        if DOUBT in self.text or "*" in self.text:
            return None
        hours, minutes, seconds, milliseconds = map(int, self.text.split(":"))
        return timedelta(seconds=(hours * 60 + minutes) * 60 + seconds, milliseconds=milliseconds)

    def could_be(self, time: datetime) -> bool:
        """Whether every legible character is as this time would print."""
        spellings = [f"{time.hour:2}:{time.minute:2}:{time.second:2}:{time.microsecond // 1000:3}"]
        second = (time - timedelta(seconds=1)).replace(microsecond=0)
        if time - second < LONGEST_SECOND:
            spellings.append(f"{second.hour:2}:{second.minute:2}:{second.second:2}:***")
        return any(
            all(seen in (DOUBT, printed) for seen, printed in zip(self.text, spelling, strict=True))
            for spelling in spellings
        )


def page_of(sheet: np.ndarray, boxes: list[Box]) -> np.ndarray:
    """Where a sheet shows ink, shows paper, or hides both: under a frame and past its edge."""
    height, width = sheet.shape
    page = np.empty((height + MARGIN_BELOW, width + MARGIN_RIGHT), np.uint8)
    page[height:] = page[:, width:] = HIDDEN
    np.not_equal(sheet, INK, out=page[:height, :width].view(bool))  # 0 is INKED and 1 is BLANK
    for box in boxes:
        box.of(page).fill(HIDDEN)
    return page


def read_header(page: np.ndarray) -> SheetHeader:
    """The header, in the font that leaves the least in doubt."""
    texts = []
    for font in fonts("header"):
        texts.append(_header_text(page, font))
        if DOUBT not in texts[-1]:
            break
    text = min(texts, key=lambda text: text.count(DOUBT))
    try:
        month, day, year = map(int, text[:DATE_LENGTH].split("/"))
        midnight = datetime(year, month, day)
    except ValueError:
        return SheetHeader(None, None)
    clock = text[DATE_LENGTH + 1 :]
    return SheetHeader(midnight, _first_time(midnight, clock), has_seconds=len(clock) == len("HHMMSS"))


def _header_text(page: np.ndarray, font: Font) -> str:
    corner = np.zeros(1, int)
    clock = "295959" if font.last_time_left is None else "29:59"
    first = Placed(line_of(font, tuple(f"{date} {clock}" for date in DATES), font.left), corner, corner)
    readings = read(page, first)
    date = readings[0].text[:DATE_LENGTH]
    if font.last_time_left is None or DOUBT in date:
        return readings[0].text
    last = Placed(line_of(font, (clock,), font.last_time_left), corner, corner)
    (under,), (over,) = untangle(page, [first, last], [readings, read(page, last)])
    # The last hour lies on the first minute, and they can be read swapped. The two hours then differ.
    same_hour = under.text[DATE_LENGTH + 1 :].startswith(over.likeliest[:2])
    return under.text if same_hour else f"{date} {DOUBT * len(clock)}"


def _first_time(midnight: datetime, clock: str) -> datetime | None:
    digits = clock.replace(":", "").ljust(6, "0")
    if not digits.isdigit():
        return None
    return midnight + timedelta(hours=int(digits[:2]), minutes=int(digits[2:4]), seconds=int(digits[4:]))


def read_stamps(page: np.ndarray, boxes: list[Box]) -> list[Stamp | None]:
    """The stamp under each frame, or None where there is none."""
    inked = [box for box in boxes if _ink_below(page, box)]
    stamps = dict(zip(inked, _stamps_below(page, inked), strict=True)) if inked else {}
    return [stamps.get(box) for box in boxes]


def _ink_below(page: np.ndarray, box: Box) -> bool:
    bottom = box.y + box.height
    return INKED in page[bottom : bottom + STAMP_LINE_PITCH, box.x : box.x + NARROWEST_LINE].tobytes()


def _stamps_below(page: np.ndarray, boxes: list[Box]) -> list[Stamp | None]:
    x, y = np.array([(box.x, box.y + box.height) for box in boxes]).T
    upper, uppers = _in_best_font(page, x, y)
    font = upper.line.font
    lower = Placed(line_of(font, LOWER_LINES, font.left), x, y + STAMP_LINE_PITCH)
    lowers = read(page, lower)
    if any(reading.printed and reading.wrong_pixels > CLEAN_PIXELS for reading in uppers + lowers):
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
