import json
import shutil
import zipfile

import cv2
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from samples import png

import cloudhabit
from cloudhabit.errors import InputError
from cloudhabit.ml.data.copies import orientations
from cloudhabit.mlops.references import open_model
from cloudhabit.models.preprocessing import Feed, Preprocessor
from cloudhabit.models.runtime import BUNDLED
from cloudhabit.particles.instrument import HABIT
from cloudhabit.particles.preprocessing import align_particle, stretch_and_orient, zoom_to_silhouette
from cloudhabit.particles.probes.cpi.palette import PALETTE
from cloudhabit.particles.probes.cpi.pictures import decode
from cloudhabit.particles.probes.cpi.simulation.sets import FOREIGN, simulate_set


@given(st.integers(0, 999))
def test_flips_and_quarter_turns_give_one_input(seed):
    image = np.random.default_rng(seed).integers(0, 256, (32, 64), np.uint8)
    assert (
        len({stretch_and_orient(np.ascontiguousarray(each), 32).tobytes() for each in orientations(image)})
        == 1
    )


@given(st.integers(0, 999), st.floats(0, 360), st.booleans())
def test_a_particle_at_any_angle_and_place_gives_one_aligned_input(seed, degrees, mirrored):
    corners = np.array([[-50, -25], [60, -12], [55, 4], [-30, 35]]) + np.random.default_rng(seed).normal(
        0, 2, (4, 2)
    )
    frame = cv2.fillPoly(np.full((200, 200), 200, np.uint8), [(corners + 100).astype(np.int32)], 20)
    frame = cv2.GaussianBlur(frame, (0, 0), 2)
    turned = cv2.warpAffine(
        frame, cv2.getRotationMatrix2D((97, 104), degrees, 1), (200, 220), borderValue=200
    )
    other = align_particle(np.ascontiguousarray(turned[:, :: -1 if mirrored else 1]), 96)
    assert cv2.absdiff(align_particle(frame, 96), other).mean() < 4


@given(st.integers(1, 300), st.integers(1, 300), st.sampled_from([(0, 1), (255, 256), (0, 256)]))
def test_any_frame_can_be_aligned(height, width, levels):
    frame = np.random.default_rng(0).integers(*levels, (height, width), np.uint8)
    aligned = align_particle(frame, 32)
    assert aligned.shape == (32, 32)
    assert frame.min() <= aligned.min() <= aligned.max() <= frame.max()


@given(st.lists(st.tuples(st.integers(6, 60), st.integers(6, 60)), max_size=12))
def test_each_picture_comes_once_at_the_size_that_it_needs(shapes):
    images = [np.full(shape, place, np.uint8) for place, shape in enumerate(shapes)]
    fed = [
        pair
        for batch in Feed(Preprocessor(stretch_and_orient), 96, 32).batches(images, 3)
        for pair in zip(*batch, strict=True)
    ]
    assert sorted((place, each.max(), each.shape[-1]) for place, each in fed) == [
        (place, place, 32 if max(shape) <= 32 else 96) for place, shape in enumerate(shapes)
    ]


def test_a_small_size_above_the_full_size_still_gives_batches():
    ((places, inputs),) = Feed(Preprocessor(stretch_and_orient), 24, 32).batches(
        [np.zeros((8, 8), np.uint8)], 3
    )
    assert (places.tolist(), inputs.shape) == ([0], (1, 1, 32, 32))


def test_a_silhouette_is_found_wherever_it_lies():
    field = np.zeros((200, 200), np.uint8)
    field[10:50, 20:30] = 255
    zoomed = zoom_to_silhouette(field, 58)
    assert np.count_nonzero(zoomed) == 400
    assert (zoomed == zoom_to_silhouette(np.roll(field, 90, (0, 1)), 58)).all()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format_version": 2}, "later release"),
        ({"onnx_sha256": "0", "int8": None}, "not the file that the card names"),
        ({"preprocessing": {"method": "other", "size": 96}}, "upgrade cloudhabit"),
    ],
)
def test_a_bundle_that_cannot_be_trusted_is_refused(changes, message, tmp_path):
    shutil.copytree(HABIT.bundled, tmp_path, dirs_exist_ok=True)
    (tmp_path / "card.json").write_text(
        json.dumps(json.loads((tmp_path / "card.json").read_text()) | changes)
    )
    with pytest.raises(InputError, match=message):
        HABIT.load(tmp_path)


def test_a_folder_is_taken_before_the_bundled_model_of_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(HABIT.bundled, "habit-vgg16")
    assert open_model("habit-vgg16").card.name == "habit-fast"


def test_all_bundled_weights_stay_under_50_mb():
    assert sum(path.stat().st_size for path in BUNDLED.glob("*/*")) < 50e6


@pytest.mark.parametrize("name", HABIT.named_models)
def test_a_bundled_model_knows_simulated_sheets(name, demo_data):
    table = cloudhabit.classify(demo_data / "campaigns", name)
    assert (table["habit"] == pd.read_csv(demo_data / "labels/simulated.csv")["habit"]).mean() > 0.85
    assert table.filter(regex="^p_").sum(axis=1).tolist() == pytest.approx([1] * len(table), abs=1e-4)


@pytest.mark.parametrize("name", HABIT.named_models)
def test_a_bundled_model_agrees_with_the_papers_authors(name, real_data):
    table = cloudhabit.classify(real_data / "cpi/author_labelled", name)
    assert (table["habit"] == table["campaign"]).mean() >= 0.85
    assert set(table["flag"].str.split(";").str[0]) <= {"resized", "no_particle"}


def test_pictures_from_elsewhere_get_no_habit(tmp_path):
    for number, image in enumerate(simulate_set([FOREIGN], 5, 0, seed=7).images):
        Image.fromarray(image).save(tmp_path / f"grey{number}.png")
    Image.fromarray(np.dstack([image, image // 2, image // 3])).save(tmp_path / "sunset.jpg")
    Image.new("L", (80, 60), 255).save(tmp_path / "blank.png")
    table = cloudhabit.classify(tmp_path)
    assert table["flag"].tolist() == ["not_cpi"] * 7
    assert table.filter(regex="^(habit|confidence|p_.*|d_max_um)$").isna().all(axis=None)


def test_an_odd_picture_in_the_probes_own_colours_is_not_declined(tmp_path):
    (levels,) = simulate_set([FOREIGN], 1, 0, seed=7).images
    colours = Image.fromarray(PALETTE[levels.clip(max=250)])
    colours.resize((112, 112), Image.BILINEAR).save(tmp_path / "frame.png")
    assert cloudhabit.classify(tmp_path)["habit"].notna().all()
    night = np.dstack([levels // 40, levels // 40, levels // 30])
    assert not decode(png(night)).surely_cpi


@pytest.mark.parametrize("name", HABIT.named_models)
def test_most_grey_sky_photos_are_declined_and_real_frames_are_not(name, real_data, tmp_path):
    with zipfile.ZipFile(real_data / "sky/ccsn.zip") as photos:
        for number, photo in enumerate([each for each in photos.namelist() if each.endswith(".jpg")][::40]):
            Image.open(photos.open(photo)).convert("L").save(tmp_path / f"{number}.bmp")
    assert (cloudhabit.classify(tmp_path, name)["flag"] == "not_cpi").mean() > 0.75
    cloudhabit.extract(sorted(real_data.glob("cpi/campaigns/*/*.png"))[::5], crops=tmp_path / "crops")
    assert (cloudhabit.classify(tmp_path / "crops", name)["flag"] == "not_cpi").mean() < 0.01
