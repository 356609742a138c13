from dataclasses import replace
from datetime import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cloudhabit.particles.probes.cpi.clock.fonts import STAMP_LINE_PITCH, fonts, print_text
from cloudhabit.particles.probes.cpi.clock.text import Stamp, page_of, read_header, read_stamps
from cloudhabit.particles.probes.cpi.sheets import Box

BOX = Box(10, 27, 30, 33)
STAMP_END = 85
STAMPS = st.builds(
    "{:2}:{:2}:{:2}:{:3}".format,
    st.integers(0, 23),
    st.integers(0, 59),
    st.integers(0, 59),
    st.integers(0, 999) | st.integers(0, 99) | st.just("***"),
)
DATES = st.datetimes(datetime(1997, 1, 1), datetime(2099, 1, 1))
HEADER_FONTS = {font.name: font for font in fonts("header")}
STAMP_FONTS = {font.name: font for font in fonts("stamp")}
every_stamp_font = pytest.mark.parametrize("name", STAMP_FONTS)


def blank():
    return np.full((120, 300), 254, np.uint8)


def stamped(name, *stamps):
    sheet, font = blank(), STAMP_FONTS[name]
    for box, text in stamps:
        print_text(sheet, font, text[:6], box.x, box.y + box.height)
        print_text(sheet, font, text[6:], box.x, box.y + box.height + STAMP_LINE_PITCH)
    return sheet


def read(sheet, boxes):
    return read_stamps(page_of(sheet, boxes), boxes)


@every_stamp_font
@given(STAMPS)
def test_any_stamp_reads_in_every_font(name, text):
    assert read(stamped(name, (BOX, text)), [BOX]) == [Stamp(text)]


@every_stamp_font
@given(STAMPS, st.integers(1, 12), st.sampled_from([0, 120, 254]))
def test_a_covered_stamp_is_right_or_in_doubt(name, text, rows, level):
    sheet, cover = stamped(name, (BOX, text)), Box(0, STAMP_END - rows, 100, 30)
    cover.of(sheet)[:] = level
    stamp, _ = read(sheet, [BOX, cover])
    assert all(seen in ("?", printed) for seen, printed in zip(stamp.text, text, strict=True))


@every_stamp_font
def test_a_stamp_cut_by_the_sheets_edge_is_read(name):
    assert read(stamped(name, (BOX, "14:26:17:876"))[: STAMP_END - 2], [BOX]) == [Stamp("14:26:17:876")]


def test_overlapping_stamps_are_told_apart():
    boxes = [BOX, Box(62, 27, 30, 36), Box(114, 27, 30, 20)]
    sheet = stamped("isdac", (boxes[0], " 0:50:32:273"), (boxes[1], " 0:50:32:824"))
    assert read(sheet, boxes) == [Stamp(" 0:50:32:273"), Stamp(" 0:50:32:824"), None]


def test_a_digit_printed_over_another_is_right_or_in_doubt():
    boxes, texts = [BOX, BOX._replace(x=44)], [" 8: 4:33:558", " 8: 4:33:551"]
    stamps = read(stamped("iphex", *zip(boxes, texts, strict=True)), boxes)
    for stamp, text in zip(stamps, texts, strict=True):
        assert stamp == Stamp(text) or stamp.since_midnight is None


@given(st.integers(0, 2**32 - 1), st.floats(0.05, 1))
def test_speckle_is_never_a_time(seed, share):
    sheet = np.where(np.random.default_rng(seed).random((120, 300)) < share, 0, 254).astype(np.uint8)
    (stamp,) = read(sheet, [BOX])
    assert stamp is None or stamp.since_midnight is None
    assert read_header(page_of(sheet, [])).midnight is None


@pytest.mark.parametrize("name", ["iphex", "macpex", "mc3e"])
@given(DATES)
def test_any_header_with_seconds_is_read(name, time):
    sheet = blank()
    print_text(sheet, HEADER_FONTS[name], f"{time.month:2}/{time.day:2}/{time:%Y %H%M%S}")
    midnight = datetime(time.year, time.month, time.day)
    assert read_header(page_of(sheet, [])) == (midnight, time.replace(microsecond=0), True)


@pytest.mark.parametrize("name", ["crystal", "isdac"])
@given(DATES)
def test_an_overprinted_header_gives_its_date_and_no_wrong_minute(name, time):
    sheet, font = blank(), HEADER_FONTS[name]
    print_text(sheet, font, f"{time.month:2}/{time.day:2}/{time:%Y %H:%M}")
    print_text(sheet, replace(font, left=font.last_time_left), f"{time:%H:%M}")
    header = read_header(page_of(sheet, []))
    assert header.midnight == datetime(time.year, time.month, time.day)
    assert header.first in (None, time.replace(second=0, microsecond=0))


def test_a_header_keeps_its_date_when_its_time_is_blotted():
    sheet = blank()
    print_text(sheet, HEADER_FONTS["iphex"], " 5/23/2014 142653")
    sheet[:27, 110:130] = 0
    header = read_header(page_of(sheet, []))
    assert (header.midnight, header.first) == (datetime(2014, 5, 23), None)
