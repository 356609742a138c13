"""A time for every frame, and where it came from."""

import re
from datetime import datetime, timedelta
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from cloudhabit.particles.frames import FrameTime
from cloudhabit.particles.probes.cpi.clock.text import (
    LONGEST_SECOND,
    SheetHeader,
    Stamp,
    page_of,
    read_header,
    read_stamps,
)
from cloudhabit.particles.probes.cpi.sheets import Box

DAY = timedelta(days=1)
# CP20151205_170534_70, 2002_0707_194848_345 and CPI_WB57_20110403190329_R0.
NAMED_TIME = re.compile(
    r"(?<!\d)((?:19|20)\d\d)_?(\d\d)(\d\d)"
    r"(?:_(\d{6})(?:_(10\d\d|\d{1,3}))?|(\d{6}))(?!\d)",
    re.ASCII,
)


def time_in_name(name: str) -> datetime | None:
    """The time in the name of a sheet, or of a crop from it.

    It is that of the first frame that did not fit: of the sheet's last exposure or of the next.
    """
    match = NAMED_TIME.search(PurePath(name).name)
    if match is None:
        return None
    year, month, day, clock, milliseconds, joined_clock = match.groups()
    clock = clock or joined_clock
    try:
        second = datetime(int(year), int(month), int(day), int(clock[:2]), int(clock[2:4]), int(clock[4:]))
    except ValueError:
        return None
    return second + timedelta(milliseconds=int(milliseconds or 0))


class SheetClock(NamedTuple):
    times: list[FrameTime]
    stamped: list[bool]  # legibly or not


def read_clock(sheet: np.ndarray, boxes: list[Box], name: str) -> SheetClock:
    """For each frame, of boxes in reading order."""
    page = page_of(sheet, boxes)
    header, stamps, named = read_header(page), read_stamps(page, boxes), time_in_name(name)
    stamped = [_dated(stamp, header, named) for stamp in stamps]
    last_stamp = max((at for at, stamp in enumerate(stamps) if stamp), default=None)

    times = []
    inherited = _opening_time(header, named, only_exposure=last_stamp is None)
    for at, (stamp, time) in enumerate(zip(stamps, stamped, strict=True)):
        if time:
            inherited = FrameTime(time, "exposure")
        elif at == last_stamp and stamp and named and stamp.could_be(named):
            inherited = FrameTime(named, "file_name")
        times.append(FrameTime(time, "stamp") if time else inherited)
    return SheetClock(times, [stamp is not None for stamp in stamps])


def _opening_time(header: SheetHeader, named: datetime | None, only_exposure: bool) -> FrameTime:
    """The time of the frames before the first stamp."""
    if header.first is None:
        return FrameTime(named, "file_name" if named else None)
    # A name outside the header's second is that of a later exposure.
    if only_exposure and named and (not header.has_seconds or _in_second(named, header.first)):
        return FrameTime(named, "file_name")
    return FrameTime(header.first, "header")


def _in_second(time: datetime, second: datetime) -> bool:
    return second <= time < second + LONGEST_SECOND


def _dated(stamp: Stamp | None, header: SheetHeader, named: datetime | None) -> datetime | None:
    """The stamp's time on the day that brings it nearest to the sheet's."""
    since_midnight = stamp.since_midnight if stamp else None
    if since_midnight is None:
        return None
    near = header.first or named
    if near is None:
        return header.midnight + since_midnight if header.midnight else None
    time = datetime(near.year, near.month, near.day) + since_midnight
    return time + round((near - time) / DAY) * DAY


def continue_exposure(previous: FrameTime, times: list[FrameTime]) -> list[FrameTime]:
    """Give the frames before a sheet's first stamp the time of the last frame of the sheet before.

    That happens only if this time lies in the second that the sheet starts in and not after the
    sheet's first exact time, so that a sheet from another stretch of flight lends nothing.
    """
    if not times or previous.time is None or previous.source not in ("stamp", "exposure"):
        return times
    opening = times[0]
    if opening.time is None or opening.source not in ("header", "file_name"):
        return times
    exact = next((time for time, source in times if time and source != "header"), datetime.max)
    if previous.time > exact or not _in_second(previous.time, opening.time.replace(microsecond=0)):
        return times
    leading = next((at for at, time in enumerate(times) if time != opening), len(times))
    return [FrameTime(previous.time, "exposure")] * leading + times[leading:]
