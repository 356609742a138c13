from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cloudhabit.particles.frames import FrameTime
from cloudhabit.particles.probes.cpi.clock.fonts import (
    STAMP_LINE_PITCH,
    fonts,
    print_header,
    print_stamp,
    print_text,
)
from cloudhabit.particles.probes.cpi.clock.times import (
    continue_exposure,
    read_clock,
    time_in_name,
)
from cloudhabit.particles.probes.cpi.pictures import decode
from cloudhabit.particles.probes.cpi.sheets import SHEET_SHAPE, Box, find_frames

BOXES = [Box(70 * column, 27, 40, 30) for column in range(4)]
NOON = datetime(2014, 5, 23, 12, 0, 7)
UNKNOWN = FrameTime(None, None)
TIMES = st.datetimes(datetime(1997, 1, 1), datetime(2099, 1, 1)).map(
    lambda time: time.replace(microsecond=time.microsecond // 1000 * 1000)
)


def at(milliseconds):
    return NOON + timedelta(milliseconds=milliseconds)


def frame_times(sheet, boxes, name):
    return read_clock(sheet, boxes, name).times


def sheet_with(header, *stamps):
    sheet = np.full(SHEET_SHAPE, 254, np.uint8)
    if header:
        print_header(sheet, header)
    for box, time in zip(BOXES, stamps, strict=False):
        if time:
            print_stamp(sheet, box, time)
    return sheet


def print_asterisks(sheet, box):
    print_text(sheet, fonts("stamp")[0], "12: 0:", box.x, box.y + box.height)
    print_text(sheet, fonts("stamp")[0], " 7:***", box.x, box.y + box.height + STAMP_LINE_PITCH)


@pytest.mark.parametrize(
    ("name", "time"),
    [
        ("CP20151205_170534_70.png", "2015-12-05 17:05:34.070"),
        ("CP20151205_170534_70_12.png", "2015-12-05 17:05:34.070"),
        ("CP20151231_235959_1013.png", "2016-01-01 00:00:00.013"),
        ("CP20151205_170534.png", "2015-12-05 17:05:34"),
        ("2002_0707_194848_345.png", "2002-07-07 19:48:48.345"),
        ("2002_0707_194848_345_7_ud.png", "2002-07-07 19:48:48.345"),
        ("CPI_WB57_20110403190329_R0.png", "2011-04-03 19:03:29"),
        ("CPI_WB57_20110403190329_R0_3.png", "2011-04-03 19:03:29"),
        ("20140101_000000/CP20151205_170534_0.png", "2015-12-05 17:05:34"),
    ],
)
def test_every_style_of_name_gives_its_time(name, time):
    assert time_in_name(name) == datetime.fromisoformat(time)


@pytest.mark.parametrize(
    "name",
    ["test4.png", "", "CP20151305_170534_70.png", "CP20151205_256000_1.png", "20151205_170534/a.png"],
)
def test_other_names_give_none(name):
    assert time_in_name(name) is None


@given(TIMES, st.sampled_from(["CP%Y%m%d_%H%M%S", "%Y_%m%d_%H%M%S"]), st.sampled_from(["", "_0", "_123"]))
def test_any_time_comes_back_from_its_name(time, style, crop):
    assert time_in_name(f"{time:{style}}_{time.microsecond // 1000}{crop}.png") == time


@given(st.text("0123456789_CP./", max_size=30))
def test_no_name_raises(name):
    assert isinstance(time_in_name(name), datetime | None)


@given(TIMES)
def test_any_printed_time_is_read_back(time):
    assert frame_times(sheet_with(time, None, time), BOXES[:3], "sheet.png") == [
        (time.replace(microsecond=0), "header"),
        (time, "stamp"),
        (time, "exposure"),
    ]


def test_stamps_after_midnight_fall_on_the_next_day():
    before, after = datetime(2015, 12, 31, 23, 59, 59, 940_000), datetime(2016, 1, 1, 0, 0, 0, 7000)
    expected = [(before, "stamp"), (after, "stamp")]
    assert frame_times(sheet_with(before, before, after), BOXES[:2], "sheet.png") == expected
    assert frame_times(sheet_with(None, before, after), BOXES[:2], "CP20160101_000000_7.png") == expected


def test_the_header_outranks_the_name_for_the_date():
    assert frame_times(sheet_with(NOON, at(5)), BOXES[:1], "CP20200101_120007_5.png") == [(at(5), "stamp")]


def test_a_stamp_without_a_date_gives_no_time():
    assert frame_times(sheet_with(None, at(5)), BOXES[:1], "sheet.png") == [UNKNOWN]


def test_a_sheet_without_text_has_only_its_name():
    assert frame_times(sheet_with(None), BOXES[:2], "CP20140523_120007_5.png") == [(at(5), "file_name")] * 2
    assert frame_times(sheet_with(None), BOXES[:2], "sheet.png") == [UNKNOWN] * 2
    assert frame_times(sheet_with(None), [], "sheet.png") == []


def test_an_unstamped_sheet_takes_its_name_only_within_the_headers_second():
    assert frame_times(sheet_with(NOON), BOXES[:1], "CP20140523_120007_5.png") == [(at(5), "file_name")]
    assert frame_times(sheet_with(NOON), BOXES[:1], "CP20140523_120031_5.png") == [(NOON, "header")]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("CP20140523_120007_1013.png", (at(1013), "file_name")),
        ("CP20140523_120008_400.png", (at(900), "exposure")),
        ("sheet.png", (at(900), "exposure")),
    ],
)
def test_asterisks_are_never_a_stamps_time(name, expected):
    sheet = sheet_with(NOON, at(900))
    print_asterisks(sheet, BOXES[1])
    assert frame_times(sheet, BOXES[:3], name) == [(at(900), "stamp"), expected, expected]


@pytest.mark.parametrize("level", [0, 254])
def test_a_blotted_digit_falls_back_on_the_exposure_before(level):
    sheet = sheet_with(NOON, at(100), at(234), at(300))
    sheet[73:82, 93:101] = level
    assert frame_times(sheet, BOXES[:3], "sheet.png") == [
        (at(100), "stamp"),
        (at(100), "exposure"),
        (at(300), "stamp"),
    ]


def test_an_exposure_continues_on_the_next_sheet():
    times = [FrameTime(NOON, "header")] * 2 + [FrameTime(at(700), "stamp")]
    assert continue_exposure(FrameTime(at(650), "stamp"), times) == [(at(650), "exposure")] * 2 + times[2:]


def test_an_exposure_continues_through_an_unstamped_sheet():
    previous = FrameTime(at(650), "exposure")
    assert continue_exposure(previous, [FrameTime(at(900), "file_name")] * 2) == [previous] * 2


@pytest.mark.parametrize(
    "previous",
    [
        FrameTime(at(-1), "stamp"),
        FrameTime(at(800), "stamp"),
        FrameTime(at(650) - timedelta(days=1), "stamp"),
        FrameTime(at(650), "file_name"),
        FrameTime(NOON, "header"),
        UNKNOWN,
    ],
)
def test_another_sheet_lends_nothing(previous):
    times = [FrameTime(NOON, "header"), FrameTime(at(700), "stamp")]
    assert continue_exposure(previous, times) == times


@pytest.mark.parametrize("times", [[], [UNKNOWN], [FrameTime(at(700), "stamp")]])
def test_a_sheet_with_nothing_to_continue_is_left_alone(times):
    assert continue_exposure(FrameTime(at(650), "stamp"), times) == times


@pytest.mark.parametrize(
    ("path", "index", "time", "source"),
    [
        ("CRYSTAL-FACE/2002_0707_194848_345.png", 0, "2002-07-07 19:48", "header"),
        ("IPHEx/CP20140422_212000_170.png", -1, "2014-04-22 21:20:00.121", "stamp"),
        ("ISDAC/2008_0415_005152_635.png", 2, "2008-04-15 00:50:31.236", "stamp"),
        ("ISDAC/2008_0415_005152_635.png", 6, "2008-04-15 00:50:32.824", "stamp"),
        ("MACPEX/CPI_WB57_20110403190329_R0.png", 0, "2011-04-03 19:02:26.156", "stamp"),
        ("MC3E/test.png", 0, "2011-05-30 15:19:08.769", "stamp"),
        ("MC3E/test4.png", 1, "2011-06-01 15:43:04.439", "exposure"),
        ("OLYMPEX/CP20151205_170556_386.png", -1, "2015-12-05 17:05:56.250", "stamp"),
    ],
)
def test_real_sheets_are_read_without_their_names(real_data, path, index, time, source):
    sheet = decode((real_data / "cpi" / "campaigns" / path).read_bytes()).levels
    assert frame_times(sheet, find_frames(sheet), "sheet.png")[index] == (
        datetime.fromisoformat(time),
        source,
    )
