import io
import struct
import tracemalloc
from contextlib import suppress
from datetime import datetime, timedelta

import numpy as np
import pytest
import roi_writer as writer
from hypothesis import given
from hypothesis import strategies as st
from roi_writer import background, beam, disc, exposure, file_header, housekeeping

import cloudhabit
from cloudhabit.errors import InputError
from cloudhabit.particles.probes.cpi.roi import looks_like_roi, read_roi

NOON = datetime(2020, 2, 5, 12, 0, 0, 94_000)
LIGHT = beam()
DISC = np.hypot(*(np.indices((41, 41)) - 20)) <= 10
PARTICLE = exposure(NOON, [disc(LIGHT, 30, 20)])


def read(*blocks, header=None):
    return list(read_roi(io.BytesIO((header or file_header()) + b"".join(blocks))))


def later(seconds):
    return NOON + timedelta(seconds=seconds)


def assert_clean_disc(frame):
    assert (frame.levels.dtype, frame.levels.min(), frame.levels.max()) == (np.uint8, 0, 255)
    assert frame.levels[DISC].max() < 5
    assert frame.levels[~DISC].min() > 250


@pytest.mark.parametrize(
    ("particle", "empty"),
    [(writer.PARTICLE_3V, writer.BACKGROUND_3V), (writer.PARTICLE_V1, writer.BACKGROUND_V1)],
)
def test_a_frame_is_corrected_stretched_and_placed(particle, empty):
    (frame,) = read(background(NOON, LIGHT, empty), exposure(NOON, [disc(LIGHT, 30, 20)], particle))
    assert (frame.x, frame.y, frame.time, frame.time_source, frame.flags) == (30, 20, NOON, "roi", ())
    assert_clean_disc(frame)


def test_the_nearest_background_is_used_even_if_it_comes_later():
    other = LIGHT[::-1, ::-1]
    frames = read(
        background(later(-1), LIGHT),
        PARTICLE,
        exposure(later(50), [disc(other, 5, 5)]),
        background(later(60), other),
    )
    assert len(frames) == 2
    for frame in frames:
        assert_clean_disc(frame)


def test_two_byte_pixels():
    deep = LIGHT.astype("<u2") * 16
    assert_clean_disc(*read(background(NOON, deep), exposure(NOON, [disc(deep, 30, 20)])))


@pytest.mark.parametrize("blocks", [[], [background(NOON, LIGHT[:30, :30])]])
def test_a_frame_without_a_background_is_flagged(blocks):
    (frame,) = read(*blocks, PARTICLE)
    assert frame.flags == ("no_background",)
    assert np.array_equal(frame.levels < 100, DISC)


@pytest.mark.parametrize("pulse", [0.7, 1, 1.1])
def test_a_blank_frame_stays_blank_under_noise_and_a_weak_pulse(pulse):
    noise = np.random.default_rng(0).normal(0, 4, (60, 60))
    blank = (LIGHT[:60, :60] * pulse + noise).astype(np.uint8)
    (frame,) = read(background(NOON, LIGHT), exposure(NOON, [(0, 0, blank)]))
    assert np.ptp(frame.levels) == 0


def test_dead_columns_are_not_part_of_the_particle():
    striped = LIGHT.copy()
    striped[:, 33] = 0
    assert_clean_disc(*read(background(NOON, striped), exposure(NOON, [disc(striped, 30, 20)])))


def test_a_particle_in_the_background_does_not_darken_the_frame():
    spoilt = LIGHT.copy()
    spoilt[20:26, 30:36] = 10
    (frame,) = read(background(NOON, spoilt), PARTICLE)
    assert np.array_equal(frame.levels < 128, DISC)


def test_ids_are_unique_and_survive_a_longer_file():
    blocks = [PARTICLE, PARTICLE, exposure(later(1), [disc(LIGHT, 30, 20)])]
    ids = [frame.particle_id for frame in read(*blocks)]
    assert len(set(ids)) == 3
    assert [frame.particle_id for frame in read(*blocks, background(NOON, LIGHT))] == ids
    assert read(blocks[2])[0].particle_id != ids[0]


@pytest.mark.parametrize("midnight", [datetime(2020, 3, 1), datetime(2021, 1, 1), datetime(2020, 2, 6)])
def test_times_cross_a_months_end_even_out_of_order(midnight):
    times = [midnight + timedelta(seconds=step) for step in (-2, 1, -1, 2)]
    header = file_header(times[0].year, times[0].month)
    frames = read(*(exposure(time, [disc(LIGHT, 0, 0)]) for time in times), header=header)
    assert [frame.time for frame in frames] == times


def test_milliseconds_past_999():
    (frame,) = read(exposure(NOON, [disc(LIGHT, 0, 0)], millisecond=1013))
    assert frame.time == datetime(2020, 2, 5, 12, 0, 1, 13_000)


PLACES = st.tuples(st.integers(0, 90), st.integers(0, 60), st.integers(1, 30), st.integers(1, 30))
HOUSEKEEPING = st.sampled_from([0xA1D6, 0xA2D6, 0xA1D7, 0xA1D8, 0xA1D9, 0x484B])


@given(st.lists(st.lists(PLACES, max_size=3) | HOUSEKEEPING, max_size=8))
def test_every_region_is_found_at_odd_offsets_among_chance_markers(items):
    blocks, expected = [], []
    for item in items:
        if isinstance(item, int):
            blocks.append(housekeeping(item))
        else:
            markers = np.array([0xD5, 0xA3, 0xE6, 0xB2], np.uint8)
            blocks.append(exposure(NOON, [(x, y, np.resize(markers, (h, w))) for x, y, w, h in item]))
            expected += item
    assert [(frame.x, frame.y, *frame.levels.shape[::-1]) for frame in read(*blocks)] == expected


@pytest.mark.parametrize(
    ("kept", "offset"), [(1, 0), (50, 0), (104, 104), (130, 104), (len(PARTICLE) - 1, 104)]
)
def test_a_cut_short_file_gives_its_whole_frames_and_then_the_offset(kept, offset):
    whole = file_header() + background(NOON, LIGHT) + PARTICLE
    frames = read_roi(io.BytesIO(whole + PARTICLE[:kept]))
    assert_clean_disc(next(frames))
    with pytest.raises(InputError, match=f"cut short in the block at offset {len(whole) + offset};"):
        next(frames)


@pytest.mark.parametrize(
    ("at", "layout", "value", "block", "cause"),
    [
        (0, "<H", 0x1234, 0, "0x1234 begins no known block"),
        (2, "<I", 2**32 - 1, 0, "not 104"),
        (14, "B", 30, 0, "impossible time"),
        (15, "B", 24, 0, "impossible time"),
        (106, "<I", 0, 104, "not 54"),
        (116, "<H", 65535, 104, "not inside the camera"),
        (116, "<H", 3, 104, "not inside the camera"),
        (120, "<h", 3, 104, "3 bytes a pixel"),
    ],
)
def test_a_misfit_is_refused_whole_with_its_offset(at, layout, value, block, cause):
    whole, broken = file_header() + exposure(NOON.replace(day=28), [disc(LIGHT, 0, 0)]), bytearray(PARTICLE)
    broken[14] = 28
    struct.pack_into(layout, broken, at, value)
    with pytest.raises(InputError, match=f"offset {len(whole) + block}: .*{cause}"):
        next(read_roi(io.BytesIO(whole + broken)))


def test_a_region_needs_a_frame_header():
    with pytest.raises(InputError, match="offset 80: a region comes before"):
        read(PARTICLE[104:])


@pytest.mark.parametrize("head", [b"", b"\x89PNG\r\n\x1a\n" * 20, b"Time,TAS\n" * 20, bytes(4096)])
def test_other_files_are_not_taken_for_raw_ones(head):
    assert looks_like_roi(file_header() + PARTICLE)
    assert not looks_like_roi(head)
    with pytest.raises(InputError, match="offset 0"):
        next(read_roi(io.BytesIO(head)))


@given(st.dictionaries(st.integers(0, 240), st.integers(0, 255), min_size=1, max_size=4))
def test_damage_gives_frames_or_a_message(damage):
    data = bytearray(file_header() + PARTICLE + background(NOON, LIGHT))
    for at, value in damage.items():
        data[at] = value
    with suppress(InputError):
        assert all(frame.levels.size for frame in read_roi(io.BytesIO(data)))


def test_memory_does_not_grow_with_the_file(tmp_path):
    path = tmp_path / "long.roi"
    blocks = (
        background(later(step), LIGHT) + exposure(later(step), [disc(LIGHT, 0, 0)]) for step in range(200)
    )
    path.write_bytes(file_header() + b"".join(blocks))
    read(PARTICLE)  # numpy imports parts of itself on first use
    tracemalloc.start()
    with path.open("rb") as file:
        count = sum(1 for _ in read_roi(file))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert count == 200
    assert peak < path.stat().st_size / 8


def test_rows_lead_back_to_their_frames_deep_in_a_file(tmp_path):
    blocks = [exposure(later(k), [disc(LIGHT, 30, 20, radius=5 + k % 11)]) for k in range(150)]
    (tmp_path / "a.roi").write_bytes(file_header() + background(NOON, LIGHT) + b"".join(blocks))
    frames, rows = read(background(NOON, LIGHT), *blocks), cloudhabit.extract(tmp_path / "a.roi")
    for place, picture in zip([140, 3], cloudhabit.pictures(rows.iloc[[140, 3]]), strict=True):
        np.testing.assert_array_equal(picture, frames[place].levels)
