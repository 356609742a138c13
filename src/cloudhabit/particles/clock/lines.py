"""Reading lines of text whose font and place are known.

A line has a few layouts, since a space is narrower than a digit. Each character of each layout is a
slot, and each character that a slot may hold is scored by its log-likelihood against blank paper.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cloudhabit.particles.clock.fonts import INK_CHANCES, Font

# A page is a sheet reduced to these three values.
HIDDEN, INKED, BLANK = 0, 1, 2
DOUBT = "?"
CHOICES = 10
IMPOSSIBLE = -1e6
# A sure pixel is worth 3.9, so no single pixel decides a character.
MIN_MARGIN = 4.5
# The share of a digit's cell in which sure pixels may be wrong.
MAX_MISFIT = 0.05


@dataclass(frozen=True, eq=False)
class Line:
    font: Font
    left: float
    layouts: np.ndarray  # (layout, place): the slot
    characters: np.ndarray  # (slot, choice)
    columns: np.ndarray  # (slot, column of its cell)
    weights: np.ndarray  # (slot, pixel as ink or paper, each choice's score and then its wrong pixels)
    barred: np.ndarray  # (slot, choice): IMPOSSIBLE where the slot has no such choice

    @property
    def width(self) -> int:
        return int(self.columns.max()) + 1


class Placed(NamedTuple):
    """A line and the points of a page from which it may be printed."""

    line: Line
    x: np.ndarray
    y: np.ndarray


class Reading(NamedTuple):
    text: str  # with DOUBT for each character that the pixels do not decide
    likeliest: str
    printed: bool  # it looks more like this line than like blank paper
    wrong_pixels: int


@cache
def line_of(font: Font, patterns: tuple[str, ...], left: float) -> Line:
    """Prepare to read any of some equally long patterns, in which a digit is the highest one allowed."""
    slots: dict[tuple[str, float], int] = {}
    layouts = [
        [
            slots.setdefault((symbol, round(pen, 3)), len(slots))
            for symbol, pen in zip(pattern, font.pens(pattern, left), strict=False)
        ]
        for pattern in patterns
    ]
    characters = np.full((len(slots), CHOICES), "")
    chances = np.zeros((len(slots), CHOICES, font.height, font.glyph_width))
    for slot, (symbol, pen) in enumerate(slots):
        for choice, character in enumerate("0123456789"[: int(symbol) + 1] if symbol.isdigit() else symbol):
            characters[slot, choice], chances[slot, choice] = character, font.glyph(character, pen)
    columns = np.add.outer([int(pen) for _, pen in slots], np.arange(font.glyph_width))
    barred = np.where(characters == "", IMPOSSIBLE, 0).astype(np.float32)
    return Line(font, left, np.array(layouts), characters, columns, _weights(chances), barred)


def _weights(chances: np.ndarray) -> np.ndarray:
    stray, sure = INK_CHANCES["."], INK_CHANCES["#"]
    floored = chances.clip(min=stray)
    if_inked = np.concatenate([np.log(floored / stray), chances == stray], axis=1)
    if_blank = np.concatenate([np.log((1 - floored) / (1 - stray)), chances == sure], axis=1)
    by_column = np.concatenate([if_inked, if_blank], axis=2).transpose(0, 3, 2, 1)
    return np.ascontiguousarray(by_column, np.float32).reshape(len(chances), -1, 2 * CHOICES)


def read(page: np.ndarray, placed: Placed) -> list[Reading]:
    """Read a line at each of its points, taking all ink there for its own."""
    return _decide(placed.line, _cells(page, placed))


def untangle(
    page: np.ndarray, texts: Sequence[Placed], readings: Sequence[list[Reading]]
) -> list[list[Reading]]:
    """Read lines that overlap again. Ink that another line accounts for is no evidence."""
    claims = np.zeros(page.shape, np.uint8)
    own_claims = [_claims(placed.line, found) for placed, found in zip(texts, readings, strict=True)]
    for (line, xs, ys), own in zip(texts, own_claims, strict=True):
        for x, y, claim in zip(xs, ys + line.font.top, own, strict=True):
            claims[y : y + line.font.height, x : x + line.width] += claim
    again = []
    for placed, own in zip(texts, own_claims, strict=True):
        cells = _cells(page, placed)
        cells[(cells == INKED) & (_cells(claims, placed) > own)] = HIDDEN
        again.append(_decide(placed.line, cells))
    return again


def _claims(line: Line, readings: list[Reading]) -> np.ndarray:
    """The pixels that each reading may have inked."""
    claims = np.zeros((len(readings), line.font.height, line.width), np.uint8)
    for claim, reading in zip(claims, readings, strict=True):
        if reading.printed:
            chances = line.font.picture(reading.likeliest, line.left)[:, : line.width]
            claim[:, : chances.shape[1]] = chances > INK_CHANCES["."]
    return claims


def _cells(page: np.ndarray, placed: Placed) -> np.ndarray:
    line, x, y = placed
    return sliding_window_view(page, (line.font.height, line.width))[y + line.font.top, x]


def _decide(line: Line, cells: np.ndarray) -> list[Reading]:
    scores, wrong = _score(line, cells)
    ranked = np.sort(scores, axis=2)
    totals = ranked[:, line.layouts, -1].sum(axis=2)
    slots, each = line.layouts[totals.argmax(axis=1)], np.arange(len(cells))[:, None]
    choices = scores[each, slots].argmax(axis=2)
    wrong = wrong[each, slots, choices]

    decided = ranked[each, slots, -1] - ranked[each, slots, -2] >= MIN_MARGIN
    decided &= wrong <= MAX_MISFIT * line.font.height * line.font.digit_width
    rivals = totals > totals.max(axis=1, keepdims=True) - MIN_MARGIN
    decided &= ~(rivals[:, :, None] & (line.layouts != slots[:, None])).any(axis=1)

    likeliest = line.characters[slots, choices]
    texts = _joined(np.where(decided, likeliest, DOUBT))
    printed = (totals.max(axis=1) > line.font.height * line.font.digit_width).tolist()
    return list(map(Reading, texts, _joined(likeliest), printed, wrong.sum(axis=1).astype(int).tolist()))


def _score(line: Line, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Scores and counts of wrong pixels, each by cell, slot and choice."""
    by_column = np.concatenate([cells == INKED, cells == BLANK], axis=1).transpose(0, 2, 1)
    pixels = by_column.astype(np.float32, order="C").take(line.columns, axis=1)
    sums = (pixels.reshape(len(cells), len(line.columns), -1).swapaxes(0, 1) @ line.weights).swapaxes(0, 1)
    return sums[..., :CHOICES] + line.barred, sums[..., CHOICES:]


def _joined(characters: np.ndarray) -> list[str]:
    return np.ascontiguousarray(characters).view(f"U{characters.shape[1]}").ravel().tolist()
