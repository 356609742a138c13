import json
from math import hypot, pi, sqrt
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx  # noqa: PT013

from cloudhabit.particles.columns import IMAGE, MEASURES
from cloudhabit.particles.outline import find_outlines
from cloudhabit.particles.probes.cpi.probe import CPI
from cloudhabit.particles.probes.cpi.simulation import silhouettes


def measure(levels, pixel_size_um):
    return CPI.measure_all([levels], [pixel_size_um])[0]


def drawn(inside, side, background=200, dark=30):
    """A frame whose pixels are dark by the share of them for which inside(x, y) holds."""
    y, x = (np.indices((side * 4, side * 4)) + 0.5) / 4 - side / 2
    cover = inside(x, y).reshape(side, 4, side, 4).mean(axis=(1, 3))
    return np.rint(background + (dark - background) * cover).astype(np.uint8)


def disc(diameter, side=None, **levels):
    return drawn(lambda x, y: np.hypot(x, y) < diameter / 2, side or int(diameter) + 12, **levels)


def rectangle(length, width, angle):
    cos, sin = np.cos(angle), np.sin(angle)
    return drawn(
        lambda x, y: (abs(x * cos + y * sin) < length / 2) & (abs(y * cos - x * sin) < width / 2),
        2 * int(hypot(length, width) / 2) + 12,
    )


@pytest.mark.parametrize("diameter", [20, 60, 200])
def test_a_disc(diameter):
    got, d = measure(disc(diameter), 2.3), diameter * 2.3
    assert set(got) == {column.name for column in MEASURES}
    for name in ("d_max_um", "length_um", "width_um", "d_equivalent_um"):
        assert got[name] == approx(d, rel=0.02)
    for name in ("area_um2", "hull_area_um2"):
        assert got[name] == approx(pi * d**2 / 4, rel=0.02)
    for name in ("perimeter_um", "hull_perimeter_um"):
        assert got[name] == approx(pi * d, rel=0.02)
    for name in ("aspect_ratio", "area_ratio", "circularity", "roundness", "solidity"):
        assert got[name] == approx(1, abs=0.04)
    assert got["perimeter_to_area_per_um"] == approx(4 / d, rel=0.02)
    assert got["complexity"] == approx(1 - 10 / (4 * pi), abs=0.03)
    assert got["extreme_points_um"] == approx(d / sqrt(8), rel=0.06)
    assert got["edge_spread_um"] == approx(d / sqrt(8), rel=0.04)
    assert got["edge_pixels"] == approx(pi * diameter, rel=0.3)
    assert (got["cutoff"], got["outlines"]) == (0, 1)


@given(st.integers(60, 200), st.integers(20, 60), st.floats(0, pi))
def test_a_rectangle_at_any_angle(length, width, angle):
    got = measure(rectangle(length, width, angle), 1)
    assert got["length_um"] == approx(length, abs=1.2)
    assert got["width_um"] == approx(width, abs=1.2)
    assert got["d_max_um"] == approx(hypot(length, width), rel=0.02)
    assert got["area_um2"] == approx(length * width, rel=0.055)
    assert got["perimeter_um"] == approx(2 * (length + width), rel=0.03)


def test_a_cross_is_concave():
    got = measure(
        drawn(lambda x, y: (np.maximum(abs(x), abs(y)) < 45) & (np.minimum(abs(x), abs(y)) < 15), 110), 1
    )
    assert got["solidity"] == approx(5 / 7, abs=0.01)
    assert got["circularity"] == approx(4 * pi * 4500 / 360**2, abs=0.02)
    assert got["roundness"] == approx(4 * pi * 4500 / (120 + 120 * sqrt(2)) ** 2, abs=0.02)
    assert got["complexity"] == approx(10 * (0.1 - sqrt(4500 * pi * 2250) / 360**2), abs=0.02)


@pytest.mark.parametrize(("background", "dark"), [(250, 150), (90, 0), (255, 0)])
def test_size_does_not_depend_on_the_background(background, dark):
    assert measure(disc(50, background=background, dark=dark), 1)["d_max_um"] == approx(50, rel=0.015)


def test_a_speck_in_a_large_uneven_frame_is_found():
    frame = disc(10, 300) + np.linspace(-15, 15, 300) + np.random.default_rng(0).normal(0, 4, (300, 300))
    assert measure(frame.clip(0, 255).astype(np.uint8), 1)["d_max_um"] == approx(10, abs=2)


def test_the_largest_outline_counts_with_its_holes_and_across_a_hairline():
    frame = disc(60, 120)
    frame[55:65, 55:65] = frame[:, 45] = 200
    frame[5:12, 5:12] = 30
    got = measure(frame, 1)
    assert (got["area_um2"], got["outlines"]) == (approx(pi * 900, rel=0.02), 2)


def test_cutoff_is_the_share_of_the_border_touched():
    frame = np.full((100, 100), 200, np.uint8)
    frame[30:70, 2:50] = 30
    assert measure(frame, 1)["cutoff"] == 0
    frame[30:70, 1] = 30  # the camera's outermost column can be blank
    assert measure(frame, 1)["cutoff"] == approx(0.1, abs=0.003)
    frame[30:70, 0] = 30
    assert measure(frame, 1)["cutoff"] == approx(0.1, abs=0.003)


@pytest.mark.parametrize("kind", [silhouettes.shaded, silhouettes.transparent])
def test_shaded_and_clear_particles_are_outlined_whole(kind):
    photos = [kind(np.random.default_rng([2, number])) for number in range(100)]
    outlines = find_outlines([photo.levels for photo in photos], [0] * 100, CPI.outline_model)
    median, low = np.quantile(list(map(silhouettes.overlap, outlines, photos, strict=True)), [0.5, 0.05])
    assert (median >= 0.95, low >= 0.85) == (True, True)


@pytest.mark.parametrize("blank_rim", [False, True])
def test_a_particle_that_leaves_the_frame_on_its_pale_side_is_cut_off(blank_rim):
    y, x = np.indices((240, 300))
    depth = np.where(np.hypot(x - 150, y - 170) < 130, np.interp(y, [40, 240], [190, 60]), 0)
    frame = cv2.GaussianBlur(210 - depth, (0, 0), 1.5) + np.random.default_rng(0).normal(0, 2, depth.shape)
    if blank_rim:
        frame[-1] = 210
    got = measure(frame.astype(np.uint8), 1)
    assert got["cutoff"] == approx(2 * sqrt(130**2 - 70**2) / 1076, abs=0.02)
    assert got["area_um2"] == approx(np.count_nonzero(depth), rel=0.04)


def test_real_crystals_that_run_off_their_frames_are_cut_off(real_frames):
    rimed, blurred, plate = "b7a5e70b32e140cc-0-307", "c6253097f558f0d2-48-395", "d4f22689ee847017-148-308"
    assert real_frames.loc[[rimed, blurred, plate], "cutoff"].min() > 0.1
    assert real_frames.loc[plate, "d_max_um"] > 800


def test_sharpness_follows_the_blur_and_not_the_size_or_the_contrast():
    def sharpness(diameter, blur, **levels):
        return measure(cv2.GaussianBlur(disc(diameter, diameter + 40, **levels), (0, 0), blur), 1)[
            "sharpness"
        ]

    assert sharpness(60, 1.5) == approx(sharpness(300, 1.5), rel=0.15)
    assert sharpness(60, 1.5) == approx(sharpness(60, 1.5, background=120, dark=60), rel=0.05)
    assert sharpness(300, 1.5) > 2 * sharpness(300, 4) > 0
    assert sharpness(4, 3) < sharpness(300, 4)  # though the speck is the steeper


def test_on_real_frames_sharpness_does_not_track_size(real_frames):
    assert abs(real_frames["sharpness"].corr(real_frames["d_max_um"], method="spearman")) < 0.2


def test_focus_and_contrast():
    frame = disc(40)
    assert measure(frame, 1)["contrast"] == approx(frame.std())
    assert measure(frame, 1)["focus"] == approx(cv2.Laplacian(frame, cv2.CV_64F).var())
    assert measure(cv2.GaussianBlur(frame, (0, 0), 2), 1)["focus"] < measure(frame, 1)["focus"] / 10


@pytest.mark.parametrize(("level", "noise"), [(0, 0), (255, 0), (180, 3), (128, 35)])
def test_a_frame_with_no_particle_has_no_measures(level, noise):
    assert (
        measure(np.random.default_rng(0).normal(level, noise, (40, 50)).clip(0, 255).astype(np.uint8), 1)
        == {}
    )


def test_without_a_pixel_size_there_is_no_shape():
    assert set(measure(disc(40), None)) == {column.name for column in IMAGE}


SUITE = json.loads((Path(__file__).parents[2] / "gx/expectations/frames.json").read_bytes())["expectations"]
BOUNDS = {each["kwargs"]["column"]: each["kwargs"] for each in SUITE if "min_value" in each["kwargs"]}


@given(st.integers(1, 60), st.integers(1, 60), st.integers(0, 999))
def test_any_frame_stays_within_the_columns_ranges(height, width, seed):
    coarse = np.random.default_rng(seed).integers(0, 256, (4, 4), np.uint8)
    got = measure(cv2.resize(coarse, (width, height)), 2.3)
    for name in (column.name for column in MEASURES):
        low, high = BOUNDS[name]["min_value"], BOUNDS[name].get("max_value", 1e9)
        assert low <= got.get(name, low) <= high
