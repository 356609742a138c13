import inspect
import shutil
import zipfile

import cv2
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import cloudhabit
from cloudhabit.errors import InputError
from cloudhabit.particles.browsing import neighbours


@pytest.fixture(scope="module")
def rows(demo_data):
    return cloudhabit.classify(sorted(demo_data.glob("campaigns/*/*.png"))[:4])


@pytest.mark.parametrize("name", cloudhabit.__all__)
def test_every_call_types_and_documents_each_argument(name):
    call = getattr(cloudhabit, name)
    for argument in inspect.signature(call, annotation_format=4).parameters.values():
        assert argument.annotation is not argument.empty
        assert f"\n    {argument.name}: " in inspect.getdoc(call)


def test_a_sheet_in_any_form_gives_the_rows_of_its_file(sheet_file):
    image, columns = Image.open(sheet_file), ["particle_id", "d_max_um", "habit"]
    colours, wanted = np.asarray(image.convert("RGB")), cloudhabit.classify(sheet_file)
    for given in (image, [sheet_file.read_bytes()], colours, [colours / 255], colours[None].astype(int)):
        pd.testing.assert_frame_equal(cloudhabit.classify(given)[columns], wanted[columns])
    assert cloudhabit.extract([image])["time"].equals(wanted["time"])
    with pytest.raises(InputError, match="input 0 has values from"):
        cloudhabit.extract([colours * 4.0])


def test_pictures_go_out_and_in_and_out_again(rows, tmp_path):
    some = rows.nlargest(5, "d_max_um")
    pictures = cloudhabit.pictures(some)
    assert [each.shape for each in pictures] == list(zip(some["height"], some["width"], strict=True))
    again = cloudhabit.classify(pictures, pixel_size_um=2.3)
    assert again[["d_max_um", "habit"]].to_numpy().tolist() == some[["d_max_um", "habit"]].to_numpy().tolist()
    np.testing.assert_array_equal(
        cloudhabit.pictures(again.query("source != 'input 0'").iloc[2])[0], pictures[3]
    )
    again.to_parquet(tmp_path / "rows.parquet")
    with pytest.raises(InputError, match="input 0 has moved or changed"):
        cloudhabit.pictures(tmp_path / "rows.parquet")


def test_an_outline_lies_where_the_particle_does():
    picture = cv2.GaussianBlur(cv2.circle(np.full((60, 90), 180, np.uint8), (50, 25), 15, 40, -1), (3, 3), 0)
    rows = cloudhabit.extract([picture])
    (x, y), radius = cv2.minEnclosingCircle(cloudhabit.outlines(rows)[0].astype(np.float32))
    assert (x, y) == pytest.approx((50, 25), abs=0.3)
    assert 2 * radius * 2.3 == pytest.approx(rows["d_max_um"][0], rel=0.03)


def test_features_follow_their_rows_and_neighbours_share_a_habit(rows):
    features = cloudhabit.embed(rows)
    assert features.shape == (len(rows), 512)
    np.testing.assert_allclose(cloudhabit.embed(rows[::-3]), features[::-3], atol=1e-5)
    example = rows.query("habit == 'column'").nlargest(1, "confidence").iloc[0]
    found = cloudhabit.similar(rows, example["particle_id"], 3)
    assert (found["habit"].tolist(), found["similarity"].is_monotonic_decreasing) == (["column"] * 3, True)
    assert example["particle_id"] not in set(found["particle_id"])


def test_features_are_cached_unless_lost_files_come_back(demo_data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first, second = sorted(demo_data.glob("campaigns/*/*.png"))[:2]
    shutil.copy(second, "b.png")
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.write(first, "a.png")
    rows = cloudhabit.extract(["a.zip", "b.png"])
    rows.to_parquet("t.parquet")
    monkeypatch.chdir(demo_data)  # its sources are found from the table's folder

    def sources():
        return set(cloudhabit.similar(tmp_path / "t.parquet", rows["particle_id"][0], 1000)["source"])

    (tmp_path / "b.png").unlink()
    assert sources() == {"a.zip/a.png"}
    shutil.copy(second, tmp_path / "b.png")
    assert sources() == {"a.zip/a.png", "b.png"}
    monkeypatch.delattr(neighbours, "FeatureModel")
    assert sources() == {"a.zip/a.png", "b.png"}


def test_a_montage_has_one_scale_and_shows_in_a_notebook(rows, tmp_path):
    figure = cloudhabit.montage(rows.head(7), 3, output=tmp_path / "m.png")
    bars = {np.ptp(each.get_segments()[0][:, 0]) for each in figure.axes[0].collections}
    assert (len(figure.axes[0].collections), len(bars)) == (3, 1)
    assert figure._repr_png_().startswith(b"\x89PNG")
    assert Image.open(tmp_path / "m.png").info["dpi"] == pytest.approx((300, 300), abs=0.01)
