import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import cloudhabit
from cloudhabit.errors import InputError
from cloudhabit.particles.probes.cpi.images import frames_in_image
from cloudhabit.particles.probes.cpi.palette import PALETTE, PAPER, levels_of
from cloudhabit.particles.probes.cpi.sheets import SHEET_SHAPE, Box, cut_frames, find_frames
from cloudhabit.particles.probes.cpi.simulation.sheets import simulate_sheet


def encoded(image, kind="PNG", **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def blank():
    return np.full(SHEET_SHAPE, PAPER, np.uint8)


def summary(frames):
    return [(frame.particle_id, frame.time, frame.levels.tobytes()) for frame in frames]


def test_every_palette_colour_maps_back_to_its_level():
    assert levels_of(PALETTE).tolist() == list(range(256))


@pytest.mark.parametrize("seed", range(3))
def test_a_simulated_sheet_gives_its_frames_and_times(seed, tmp_path):
    sheet = simulate_sheet(np.random.default_rng(seed))
    sheet.save(tmp_path / "sheet.png")
    frames = frames_in_image((tmp_path / "sheet.png").read_bytes(), "sheet.png")
    assert [Box(f.x, f.y, *f.levels.shape[::-1]) for f in frames] == sheet.boxes
    assert all((f.levels == box.of(sheet.levels)).all() for f, box in zip(frames, sheet.boxes, strict=True))
    assert [frame.time for frame in frames] == sheet.times


@given(
    st.lists(st.tuples(st.integers(11, 90), st.integers(11, 90)), min_size=1, max_size=8), st.integers(0, 99)
)
def test_frames_one_pixel_apart_stay_apart_whatever_they_hold(sizes, seed):
    sheet, boxes, x = blank(), [], 0
    for width, height in sizes:
        boxes.append(Box(x, 27, width, height))
        boxes[-1].of(sheet)[:] = np.random.default_rng(seed).integers(0, 256, (height, width))
        x += width + 1
    assert find_frames(sheet) == boxes


@pytest.mark.parametrize("black", [np.s_[:, 20:40], np.s_[:, :25], np.s_[30:], np.s_[:10]])
def test_a_particle_as_black_as_ink_neither_splits_nor_trims_its_frame(black):
    sheet, box = blank(), Box(100, 200, 60, 50)
    box.of(sheet)[:] = 150
    box.of(sheet)[black] = 0
    assert find_frames(sheet) == [box]


def test_a_printed_size_is_painted_out_and_nothing_else_changes():
    sheet, box = blank(), Box(10, 40, 60, 50)
    frame = box.of(sheet)
    frame[:] = 180
    frame[10:20, 30:40] = 0
    clean = frame.copy()
    frame[-9:, [1, 2, 5, 6, 10, 11]] = 0
    [(found, levels)] = cut_frames(sheet)
    assert found == box
    assert (levels == clean).all()


@pytest.mark.parametrize(("mode", "kind"), [("RGB", "PNG"), ("RGBA", "PNG"), ("RGB", "BMP"), ("P", "TIFF")])
def test_a_lossless_copy_gives_the_same_frames_and_ids(sheet_file, mode, kind):
    copy = encoded(Image.open(sheet_file).convert(mode), kind)
    assert summary(frames_in_image(copy, "a")) == summary(frames_in_image(sheet_file.read_bytes(), "a"))


def test_a_reordered_palette_gives_the_same_frames(sheet_file):
    copy = encoded(Image.open(sheet_file).remap_palette(list(range(255, -1, -1))))
    assert summary(frames_in_image(copy, "a")) == summary(frames_in_image(sheet_file.read_bytes(), "a"))


def test_a_grey_copy_gives_the_same_frames_and_nearly_their_levels(sheet_file):
    copy = frames_in_image(encoded(Image.open(sheet_file).convert("L")), "a")
    original = frames_in_image(sheet_file.read_bytes(), "a")
    assert [(f.x, f.y, f.time, f.levels.shape) for f in copy] == [
        (f.x, f.y, f.time, f.levels.shape) for f in original
    ]
    assert (
        max(np.abs(a.levels.astype(int) - b.levels).mean() for a, b in zip(copy, original, strict=True)) < 4
    )


def test_a_resized_or_lossy_sheet_is_refused_rather_than_mismeasured(sheet_file):
    image = Image.open(sheet_file).convert("RGB")
    with pytest.raises(InputError, match="resized or cropped"):
        frames_in_image(encoded(image.resize((594, 768))), "a")
    with pytest.raises(InputError, match="quality is under 70"):
        frames_in_image(encoded(image, "JPEG", quality=40), "a")
    with pytest.raises(InputError, match="lossy"):
        frames_in_image(encoded(Image.open(io.BytesIO(encoded(image, "JPEG", quality=80)))), "a")


def places(data):
    return [(frame.x, frame.y, frame.levels.shape, frame.time) for frame in frames_in_image(data, "a")]


@pytest.mark.parametrize(("mode", "quality"), [("RGB", 100), ("RGB", 90), ("RGB", 75), ("L", 90)])
def test_a_good_jpeg_gives_the_same_frames_and_times(sheet_file, mode, quality):
    copy = encoded(Image.open(sheet_file).convert(mode), "JPEG", quality=quality)
    assert places(copy) == places(sheet_file.read_bytes())
    assert {frame.flags for frame in frames_in_image(copy, "a")} == {("lossy",)}


def test_jpeg_copies_of_real_sheets_give_the_same_frames_and_times(real_data):
    for campaign in (real_data / "cpi/campaigns").iterdir():
        sheet = min(campaign.iterdir())
        assert places(encoded(Image.open(sheet).convert("RGB"), "JPEG", quality=92)) == places(
            sheet.read_bytes()
        )


@pytest.mark.parametrize(("name", "mode"), [("a.jpg", "RGB"), ("z.jpg", "RGB"), ("m.tiff", "L")])
def test_a_sheet_and_its_inexact_copy_are_counted_once(sheet_file, tmp_path, name, mode):
    (tmp_path / "m.png").write_bytes(sheet_file.read_bytes())
    Image.open(sheet_file).convert(mode).save(tmp_path / name)
    with pytest.warns(UserWarning, match="Counted once"):
        assert len(cloudhabit.extract(tmp_path)) == len(cloudhabit.extract(sheet_file))


def test_real_sheets_give_the_listed_frames(real_data):
    with (real_data / "cpi/frames.csv").open() as file:
        listed = {(row[0], *map(int, row[1:])) for row in list(csv.reader(file))[1:]}
    found = {
        (f"{path.parent.name}/{path.name}", frame.x, frame.y, *frame.levels.shape[::-1])
        for path in real_data.glob("cpi/campaigns/*/*")
        for frame in frames_in_image(path.read_bytes(), path.name)
    }
    assert found == listed
