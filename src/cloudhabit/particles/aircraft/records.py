"""What every reader makes of an aircraft file."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from cloudhabit.errors import InputError

DAY_S = 86_400
# A clock that falls by this much has passed midnight; a smaller fall is a row out of order.
MIDNIGHT_FALL_S = 20 * 3600
MAX_UNIT_LENGTH = 24


@dataclass(frozen=True)
class Variable:
    name: str
    unit: str  # as the file spells it
    description: str
    read: Callable[[], np.ndarray]  # called only if wanted, so a column of remarks does no harm


@dataclass(frozen=True)
class AircraftFile:
    times_s: np.ndarray  # since 1970, UTC
    variables: list[Variable]


def squashed(text: str) -> str:
    """Lower-case letters and digits alone."""
    return re.sub(r"[^a-z0-9]", "", text.lower())


def split_unit(label: str) -> tuple[str, str]:
    """The name and the unit of `name [unit]`, `name (unit)` or `name, unit`."""
    for pattern in (r"(.*)\[(.*?)\].*", r"(.*)\((.*?)\)[^(]*", r"(.*),(.*)"):
        if (match := re.fullmatch(pattern, label, re.DOTALL)) and len(match[2]) <= MAX_UNIT_LENGTH:
            return match[1].strip(), match[2].strip()
    return label.strip(), ""


def past_midnight(seconds: np.ndarray) -> np.ndarray:
    """Seconds from midnight, counting on where the file starts again from 0."""
    steps = (np.diff(seconds) + DAY_S / 2) % DAY_S - DAY_S / 2
    direction = -1 if np.sign(steps).sum() < 0 else 1  # a spreadsheet may have the newest row first
    forward = seconds[::direction]
    days = np.cumsum(np.diff(forward, prepend=forward[0]) < -MIDNIGHT_FALL_S)
    if days[-1] > 1:
        raise InputError("the times pass midnight more than once; sort the rows, or give each its date")
    return seconds + days[::direction] * DAY_S
