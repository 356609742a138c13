"""Reading lines of text whose font and place are known.

A line has a few layouts, since a space is narrower than a digit. Each character of each layout is a
slot, and each character that a slot may hold is scored by its log-likelihood against blank paper.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, reduce
from typing import NamedTuple

import numpy as np

from cloudhabit.particles.probes.cpi.clock.fonts import INK_CHANCES, Font

# A page is a sheet reduced to these three values.
INKED, BLANK, HIDDEN = 0, 1, 2
DOUBT = "?"
CHOICES = 10
IMPOSSIBLE = -1e6
STRAY, SURE = INK_CHANCES["."], INK_CHANCES["#"]
# A sure pixel is worth 3.9, so no single pixel decides a character.
MIN_MARGIN = 4.5
# The share of a digit's cell in which sure pixels may be wrong.
MAX_MISFIT = 0.05
# Per pixel of its cell. A digit must show ink of its own: paper alone would favour the thin ones.
MIN_DIGIT_SCORE = 0.3
# In pixels. A header is long enough for its glyphs to drift from their places.
NUDGES = {"header": (-0.3, 0, 0.3), "stamp": (0,)}


@dataclass(frozen=True, eq=False)
class Line:
    font: Font
    left: float
    layouts: np.ndarray  # (layout, place): the slot
    characters: np.ndarray  # (slot, choice)
    columns: np.ndarray  # (slot, column of its cell)
    weights: np.ndarray  # (slot, pixel as ink or paper, score of each choice at each nudge)
    mistakes: np.ndarray  # (slot, choice at each nudge, pixel as ink or paper): whether it is surely wrong
    barred: np.ndarray  # (slot, choice): IMPOSSIBLE where the slot has no such choice

    @cached_property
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
    nudges = NUDGES[font.kind]
    chances = np.zeros((len(slots), len(nudges), CHOICES, font.height, font.glyph_width), np.float32)
    for slot, (symbol, pen) in enumerate(slots):
        for choice, character in enumerate("0123456789"[: int(symbol) + 1] if symbol.isdigit() else symbol):
            characters[slot, choice] = character
            chances[slot, :, choice] = [font.glyph(character, pen, nudge) for nudge in nudges]
    columns = np.add.outer([int(pen) for _, pen in slots], np.arange(font.glyph_width))
    barred = np.where(characters == "", IMPOSSIBLE, 0).astype(np.float32)
    return Line(
        font, left, np.array(layouts), characters, columns, _weights(chances), _mistakes(chances), barred
    )


def _weights(chances: np.ndarray) -> np.ndarray:
    floored = chances.clip(min=STRAY)
    ratios = _by_pixel(floored / STRAY, (1 - floored) / (1 - STRAY))
    return np.ascontiguousarray(np.log(ratios).swapaxes(1, 2))


def _mistakes(chances: np.ndarray) -> np.ndarray:
    return _by_pixel(chances == STRAY, chances == SURE)


def _by_pixel(if_inked: np.ndarray, if_blank: np.ndarray) -> np.ndarray:
    """Flatten the last two axes, row and column, of two arrays into one."""
    joined = np.concatenate([if_inked, if_blank], axis=-2).swapaxes(-1, -2)
    return joined.reshape(len(joined), -1, joined.shape[-2] * joined.shape[-1])


def read(page: np.ndarray, placed: Placed) -> list[Reading]:
    """Read a line at each of its points, taking all ink there for its own."""
    return _decide(placed.line, _cells(page, placed))


def untangle(
    page: np.ndarray, texts: Sequence[Placed], readings: Sequence[list[Reading]]
) -> list[list[Reading]]:
    """Read overlapping lines twice more, since a misread neighbour can mislead the first round."""
    earlier = _read_apart(page, texts, readings)
    later = _read_apart(page, texts, earlier)
    return [list(map(_settled, *pair, strict=True)) for pair in zip(earlier, later, strict=True)]


def _settled(earlier: Reading, later: Reading) -> Reading:
    """Doubt what still changes: two digits printed in one place swap from round to round."""
    pairs = zip(earlier.likeliest, later.text, strict=True)
    return later._replace(text="".join(after if after == before else DOUBT for before, after in pairs))


def _read_apart(
    page: np.ndarray, texts: Sequence[Placed], readings: Sequence[list[Reading]]
) -> list[list[Reading]]:
    """Read each line, taking ink that another accounts for as no evidence."""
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
            claim[:, : chances.shape[1]] = chances > STRAY
    return claims


def _cells(page: np.ndarray, placed: Placed) -> np.ndarray:
    line, x, y = placed
    height, width = line.font.height, line.width
    corners = zip(x.tolist(), (y + line.font.top).tolist(), strict=True)
    return np.array([page[top : top + height, left : left + width] for left, top in corners])


def _decide(line: Line, cells: np.ndarray) -> list[Reading]:
    pixels = _slot_pixels(line, cells)
    nudged = (pixels.astype(np.float32).swapaxes(0, 1) @ line.weights).swapaxes(0, 1)
    nudged = nudged.reshape(*pixels.shape[:2], -1, CHOICES) + line.barred[:, None]
    ranked = np.sort(reduce(np.maximum, np.moveaxis(nudged, 2, 0)))

    totals = ranked[:, line.layouts, -1].sum(axis=2)
    slots, each = line.layouts[totals.argmax(axis=1)], np.arange(len(cells))[:, None]
    best = nudged[each, slots].reshape(*slots.shape, -1).argmax(axis=2)
    wrong = (pixels[each, slots] & line.mistakes[slots, best]).sum(axis=2)
    likeliest = line.characters[slots, best % CHOICES]

    digit_area = line.font.height * line.font.digit_width
    score, runner_up = ranked[each, slots, -1], ranked[each, slots, -2]
    decided = (score - runner_up >= MIN_MARGIN) & (wrong <= MAX_MISFIT * digit_area)
    decided &= (score >= MIN_DIGIT_SCORE * digit_area) | ~np.strings.isdigit(likeliest)
    decided &= ~_disputed(line, totals, slots)

    texts = _joined(np.where(decided, likeliest, DOUBT))
    printed = (totals.max(axis=1) > digit_area).tolist()
    return list(map(Reading, texts, _joined(likeliest), printed, wrong.sum(axis=1).tolist(), strict=True))


def _slot_pixels(line: Line, cells: np.ndarray) -> np.ndarray:
    """Which pixels show ink and which paper, by cell and slot, in the order of the line's weights."""
    by_column = np.concatenate([cells == INKED, cells == BLANK], axis=1).swapaxes(1, 2)
    pixels = np.ascontiguousarray(by_column).take(line.columns, axis=1)
    return pixels.reshape(len(cells), len(line.columns), -1)


def _disputed(line: Line, totals: np.ndarray, slots: np.ndarray) -> np.ndarray:
    """The places at which a layout nearly as good as the best has another slot."""
    rivals = totals > totals.max(axis=1, keepdims=True) - MIN_MARGIN
    return (rivals[:, :, None] & (line.layouts != slots[:, None])).any(axis=1)


def _joined(characters: np.ndarray) -> list[str]:
    return np.ascontiguousarray(characters).view(f"U{characters.shape[1]}").ravel().tolist()
