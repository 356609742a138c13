"""The fonts that CPIview prints in, and printing in them."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from importlib.resources import files
from itertools import accumulate

import numpy as np

from cloudhabit.particles.probes.cpi.palette import INK
from cloudhabit.particles.probes.cpi.sheets import Box

SAMPLES_PER_PIXEL = 4
STAMP_LINE_PITCH = 12
# How likely each mark of glyphs.txt makes ink.
INK_CHANCES = {".": 0.02, "-": 0.2, "o": 0.5, "+": 0.8, "#": 0.98}
# In digit widths, fitted to real sheets.
ADVANCES = {" ": 0.504, "/": 0.55, ":": 0.532, "*": 0.86}


@dataclass(frozen=True, eq=False)
class Font:
    """One size of type and its place: from a sheet's top left, or from a frame's bottom left."""

    kind: str
    name: str
    glyphs: dict[str, np.ndarray] = field(repr=False)  # the chance of ink, by row and by sample from the pen
    digit_width: float
    left: float
    top: int
    last_time_left: float | None = None  # where headers print HH:MM, the last time lies over the first

    @property
    def height(self) -> int:
        return len(self.glyphs["0"])

    @property
    def glyph_width(self) -> int:
        return math.ceil(self.digit_width) + 1

    def advance(self, character: str) -> float:
        return self.digit_width * ADVANCES.get(character, 1)

    def pens(self, text: str, left: float) -> list[float]:
        """Where each character starts, and last where the text ends."""
        return list(accumulate(map(self.advance, text), initial=left))

    def glyph(self, character: str, pen: float, nudge: float = 0) -> np.ndarray:
        """The chance of ink in the pixels from column floor(pen) on; 0 beyond the character's advance."""
        from_pen = np.arange(self.glyph_width) + 0.5 - pen % 1
        inside = (from_pen >= 0) & (from_pen < self.advance(character))
        if character == " ":
            return np.full((self.height, 1), INK_CHANCES["."]) * inside
        samples = ((from_pen - nudge) * SAMPLES_PER_PIXEL).astype(int)
        return self.glyphs[character].take(samples, axis=1, mode="clip") * inside

    def picture(self, text: str, left: float) -> np.ndarray:
        """The chance of ink for a line of text, from column 0 on."""
        *pens, end = self.pens(text, left)
        chances = np.zeros((self.height, int(end) + self.glyph_width))
        for character, pen in zip(text, pens, strict=True):
            chances[:, int(pen) : int(pen) + self.glyph_width] += self.glyph(character, pen)
        return chances


@cache
def fonts(kind: str) -> tuple[Font, ...]:
    """The "header" or the "stamp" fonts, IPHEx's first."""
    table = files(__package__).joinpath("glyphs.txt").read_text(encoding="ascii")
    sections = re.split(r"^type ", table, flags=re.MULTILINE)[1:]
    return tuple(font for section in sections for font in _parse_type(section) if font.kind == kind)


def _parse_type(section: str) -> Iterator[Font]:
    """One font for each place at which a size of type is printed."""
    head, *blocks = section.strip().split("\n\n")
    title, *places = head.splitlines()
    kind, *size = title.split()
    glyphs = {}
    for block in blocks:
        for character, *rows in zip(*(row.split() for row in block.splitlines()), strict=True):
            glyphs[character] = np.array([[INK_CHANCES[mark] for mark in row] for row in rows])
    for place in places:
        name, *offsets = place.split()
        numbers = {key: float(value) for key, value in (setting.split("=") for setting in size + offsets)}
        yield Font(kind, name, glyphs, top=int(numbers.pop("top")), **numbers)


def print_text(sheet: np.ndarray, font: Font, text: str, x: int = 0, y: int = 0) -> None:
    """Draw a line in place, at the font's offset from (x, y). What passes the sheet's edge is lost."""
    inked = font.picture(text, font.left) >= 0.5
    area = sheet[y + font.top :, x:][: inked.shape[0], : inked.shape[1]]
    area[inked[: area.shape[0], : area.shape[1]]] = INK


def print_header(sheet: np.ndarray, first: datetime) -> None:
    """Draw the date and the first frame's time as on an IPHEx sheet."""
    print_text(sheet, fonts("header")[0], f"{first.month:2}/{first.day:2}/{first:%Y %H%M%S}")


def print_stamp(sheet: np.ndarray, box: Box, time: datetime) -> None:
    """Draw a time under a frame as on an IPHEx sheet."""
    font, bottom = fonts("stamp")[0], box.y + box.height
    print_text(sheet, font, f"{time.hour:2}:{time.minute:2}:", box.x, bottom)
    print_text(sheet, font, f"{time.second:2}:{time.microsecond // 1000:3}", box.x, bottom + STAMP_LINE_PITCH)
