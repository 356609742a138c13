"""Times and durations as users type them."""

import math
import re
from collections.abc import Collection
from datetime import UTC, date, datetime, timedelta

from cloudhabit.errors import InputError

UNITS_S = {"": 1, "s": 1, "sec": 1, "second": 1, "min": 60, "minute": 60, "h": 3600, "hour": 3600}
UNITS_S |= {"d": 86400, "day": 86400}
TIME_OF_DAY = re.compile(r"(\d\d?)(:\d\d.*)")
DAY_ALONE = re.compile(r"\d{4}-?\d\d-?\d\d")


def parse_time(text: str, in_utc: bool, days: Collection[date] = (), closing: bool = False) -> datetime:
    """A time on the table's clock, with no zone.

    A time of day is on the only one of `days`. A date alone is its start or, if it is `closing`, its end.
    """
    typed = re.sub(r"\s*UTC$", "Z", text.strip().upper())
    if clock := TIME_OF_DAY.fullmatch(typed):
        if len(days) != 1:
            example = f"{min(days, default='2015-12-05')}T{typed}"
            raise InputError(f"'{text}' could be on more than one day; give the date too, as in {example}")
        typed = f"{min(days)}T{clock[1]:0>2}{clock[2]}"
    try:
        time = datetime.fromisoformat(typed)
        if time.tzinfo and not in_utc:
            raise InputError(
                f"'{text}' has a zone, but the table is on the probe's clock. "
                "Leave the zone out, or classify with --utc-offset."
            )
        time = time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time
        return time + timedelta(days=bool(closing and DAY_ALONE.fullmatch(typed)))
    except ValueError, OverflowError:
        raise InputError(f"'{text}' is no time; write it like 2015-12-05T17:05:30") from None


def parse_duration_s(text: str) -> float:
    """Such as `10`, `10s` or `5 min`."""
    number, unit = (re.findall(r"^(\d+\.?\d*|\.\d+)\s*([a-z]*)$", text.strip().lower()) or [("nan", "")])[0]
    seconds = float(number) * UNITS_S.get(unit, UNITS_S.get(unit.removesuffix("s"), math.nan))
    if unit == "ms" or not 1 <= seconds < 1e9 or seconds % 1:
        raise InputError(f"'{text}' will not do as a bin of time; give whole seconds, as in 1s, 30s or 5min")
    return seconds
