from datetime import datetime, timedelta

import cv2
import numpy as np
import pyarrow as pa
import pytest
import roi_writer
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from samples import png

import cloudhabit
from cloudhabit.particles.columns import has_flag
from cloudhabit.particles.probes.cpi.clock.fonts import print_header, print_stamp
from cloudhabit.particles.probes.cpi.palette import PAPER
from cloudhabit.particles.probes.cpi.resizing import shows_resizing
from cloudhabit.particles.probes.cpi.sheets import SHEET_SHAPE, Box
from cloudhabit.particles.repeats import find_repeats
from cloudhabit.particles.runs.exposures import count_exposures

NOON = datetime(2014, 5, 23, 12, 0, 7)


def at(milliseconds):
    return NOON + timedelta(milliseconds=milliseconds)


def drop(rng, diameter=24, side=40):
    y, x = np.indices((side, side)) - side / 2
    shadow = cv2.GaussianBlur(np.where(np.hypot(x, y) < diameter / 2, 30.0, 200), (0, 0), 1)
    return (shadow + rng.normal(0, 3, shadow.shape)).astype(np.uint8)


def write_sheet(path, first, stamps):
    rng, sheet = np.random.default_rng(list(path.name.encode())), np.full(SHEET_SHAPE, PAPER, np.uint8)
    print_header(sheet, first)
    for place, stamp in enumerate(stamps):
        box = Box(70 * place, 27, 40, 40)
        box.of(sheet)[:] = drop(rng)
        if stamp:
            print_stamp(sheet, box, stamp)
    path.write_bytes(png(sheet))


def test_an_exposure_is_counted_across_sheets(tmp_path):
    write_sheet(tmp_path / "a.png", at(100), [at(100), at(200), None, None])
    write_sheet(tmp_path / "b.png", at(200), [None] * 5)
    write_sheet(tmp_path / "c.png", at(200), [None, None, at(300), None])
    write_sheet(tmp_path / "d.png", at(60_000), [None] * 11)
    table = cloudhabit.extract(tmp_path)
    assert table["exposure_frames"].fillna(0).tolist() == [1] + [10] * 10 + [2, 2] + [0] * 11
    assert has_flag(table["flag"], ["shattered"]).tolist() == [False] + [True] * 10 + [False] * 13


def test_a_raw_file_gives_each_exposures_frames(tmp_path):
    light = roi_writer.beam()
    blocks = [roi_writer.exposure(NOON, [roi_writer.disc(light, x, 5) for x in range(n)]) for n in (2, 70, 1)]
    (tmp_path / "a.roi").write_bytes(roi_writer.file_header() + b"".join(blocks))
    assert cloudhabit.extract(tmp_path)["exposure_frames"].tolist() == [2] * 2 + [70] * 70 + [1]


@given(st.lists(st.integers(1, 14), min_size=1, max_size=8), st.integers(1, 20))
def test_the_count_does_not_depend_on_where_a_table_is_cut(sizes, step):
    opens = [place == 0 for size in sizes for place in range(size)]
    empty = {"flag": pa.string(), "exposure_frames": pa.int32(), "time_source": pa.string()}
    rows = pa.table(
        {"opens_exposure": opens, "time": [NOON] * len(opens)}
        | {name: pa.nulls(len(opens), kind) for name, kind in empty.items()}
    )
    counted = pa.concat_tables(count_exposures(rows.slice(k, step) for k in range(0, len(rows), step)))
    assert counted["exposure_frames"].to_pylist() == np.repeat(sizes, sizes).tolist()


def test_a_pattern_that_comes_back_is_a_repeat_but_like_drops_are_not():
    rng = np.random.default_rng(0)
    camera = cv2.GaussianBlur(rng.normal(130, 90, (200, 200)), (0, 0), 1.5)
    cuts = [camera[10:60, 20:64], camera[100:150, 100:144], camera[12:65, 18:63]]
    frames = [(cut + rng.normal(0, 2, cut.shape)).astype(np.uint8) for cut in cuts]
    assert find_repeats([*frames, drop(rng), drop(rng)]).tolist() == [True, False, True, False, False]


def test_real_artefacts_are_flagged(real_frames):
    def share(campaign, flag):
        return has_flag(real_frames.loc[real_frames["campaign"] == campaign, "flag"], [flag]).mean()

    assert share("IPHEx", "shattered") == pytest.approx(0.36, abs=0.01)
    assert share("CRYSTAL-FACE", "repeated") > 0.5
    assert share("CRYSTAL-FACE", "shattered") == 0  # it has no stamps, and one time for the whole sheet
    assert max(share(name, "repeated") for name in ("IPHEx", "OLYMPEX", "MACPEX", "ISDAC", "MC3E")) < 0.002


def flags_of(levels, folder, **options):
    (folder / "crop.png").write_bytes(png(levels))
    (flag,) = cloudhabit.extract(folder / "crop.png", **options)["flag"].fillna("")
    return flag


def test_a_column_that_leaves_by_its_end_has_only_a_lower_bound_for_its_size(tmp_path):
    frame = np.full((120, 200), 200, np.uint8)
    frame[50:70, 20:] = 30
    assert flags_of(frame, tmp_path, pixel_size_um=2.3) == "size_lower_bound"


def test_a_small_particle_is_flagged_and_keeps_its_habit(tmp_path):
    assert flags_of(drop(np.random.default_rng(0), 12), tmp_path) == "scale_assumed;too_small"
    assert cloudhabit.classify(tmp_path)["habit"].notna().all()


@pytest.mark.parametrize("method", [Image.NEAREST, Image.BILINEAR, Image.BICUBIC])
def test_a_crop_says_what_is_known_of_its_scale(method, tmp_path):
    crop = drop(np.random.default_rng(0), 50, 80)
    assert (flags_of(crop, tmp_path), flags_of(crop, tmp_path, pixel_size_um=2.3)) == ("scale_assumed", "")
    assert flags_of(np.array(Image.fromarray(crop).resize((240, 200), method)), tmp_path) == "resized"
    assert cloudhabit.extract(tmp_path)["d_max_um"].isna().all()


def test_no_real_frame_passes_for_resized(real_data, tmp_path):
    cloudhabit.extract(sorted(real_data.glob("cpi/campaigns/*/*.png"))[::3], crops=tmp_path)
    assert not [path for path in tmp_path.iterdir() if shows_resizing(np.array(Image.open(path)))]
