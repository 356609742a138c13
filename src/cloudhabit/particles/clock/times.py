"""A time for every frame, and where it came from."""

import re
from datetime import datetime, timedelta
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from cloudhabit.particles.clock.text import Header, Stamp, page_of, read_header, read_stamps
from cloudhabit.particles.sheets import Box

DAY = timedelta(days=1)
# CP20151205_170534_70, 2002_0707_194848_345 and CPI_WB57_20110403190329_R0.
NAMED_TIME = re.compile(
    r"(?<!\d)((?:19|20)\d\d)_?(\d\d)(\d\d)"
    r"(?:_(\d{6})(?:_(10\d\d|\d{1,3}))?|(\d{6}))(?!\d)",
    re.ASCII,
)


class FrameTime(NamedTuple):
    time: datetime | None  # on the probe's clock, whose zone no sheet gives
    source: str | None  # "stamp", "exposure", "file_name" or "header"


def time_in_name(name: str) -> datetime | None:
    """The time in the name of a sheet or of a crop from it: that of the sheet's last frame."""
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


def frame_times(sheet: np.ndarray, boxes: list[Box], name: str) -> list[FrameTime]:
    """The time of each frame, for boxes in reading order."""
    page = page_of(sheet, boxes)
    header, stamps, named = read_header(page), read_stamps(page, boxes), time_in_name(name)
    stamped = [_dated(stamp, header, named) for stamp in stamps]
    # The name has the time of the last exposure, which starts at the last stamp, legible or not.
    last_exposure = max((at for at, stamp in enumerate(stamps) if stamp), default=0)

    times = []
    inherited = _opening_time(header, named)
    for at, time in enumerate(stamped):
        if time:
            inherited = FrameTime(time, "exposure")
        elif named and at == last_exposure:
            inherited = FrameTime(named, "file_name")
        times.append(FrameTime(time, "stamp") if time else inherited)
    return times


def _opening_time(header: Header, named: datetime | None) -> FrameTime:
    if header.first:
        return FrameTime(header.first, "header")
    return FrameTime(named, "file_name" if named else None)


def _dated(stamp: Stamp | None, header: Header, named: datetime | None) -> datetime | None:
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

    That happens only if this time lies in the second that the header names and not after the next
    known time, so that a sheet from another stretch of flight lends nothing.
    """
    leading = next((at for at, time in enumerate(times) if time.source != "header"), len(times))
    if not leading or previous.time is None or previous.source == "header":
        return times
    following = times[leading].time if leading < len(times) else None
    if previous.time.replace(microsecond=0) != times[0].time or (following and previous.time > following):
        return times
    return [FrameTime(previous.time, "exposure")] * leading + times[leading:]
