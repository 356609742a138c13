import json

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from PIL import Image
from programs import run
from skies import saved, sky, turned

import cloudhabit
from cloudhabit.errors import InputError
from cloudhabit.ml.data.splits import read_ledger
from cloudhabit.models.runtime import BUNDLED
from cloudhabit.sky.cover import WORDS, oktas
from cloudhabit.sky.genera import GENERA, genus_scores
from cloudhabit.sky.instrument import SKY_COVER, SKY_GENUS
from cloudhabit.sky.training.collections import read_masked
from cloudhabit.sky.training.scores import cover_scores
from cloudhabit.sky.training.sets import genus_set, placed_rows

SHARES = {"train": 0.7, "validation": 0.1, "gate": 0.05, "test": 0.15}


@pytest.fixture
def photos(tmp_path):
    folder = tmp_path / "photos é"
    (folder / "more").mkdir(parents=True)
    (folder / "20240601100000.JPG").write_bytes(turned(sky(size=(1500, 2000))))
    (folder / "20240601110000.png").write_bytes(saved(sky("Ns")))
    (folder / "more/20240601110000.png").write_bytes(saved(sky("Ac")))
    (folder / "=night.png").write_bytes(saved(sky().point(lambda level: level // 9)))
    (folder / "Thumbs.db").write_bytes(b"clutter")
    return folder


@pytest.mark.parametrize(
    ("fraction", "eighths", "word"),
    [
        (0, 0, "clear"),
        (0.001, 1, "few"),
        (0.19, 2, "few"),
        (0.3125, 3, "scattered"),
        (0.56, 4, "scattered"),
        (0.57, 5, "broken"),
        (0.999, 7, "broken"),
        (1, 8, "overcast"),
    ],
)
def test_oktas_follow_the_wmo(fraction, eighths, word):
    assert (oktas(fraction), WORDS[oktas(fraction)]) == (eighths, word)


def test_cover_writes_masks_that_bear_out_its_table(photos):
    output, masks = photos / "cover.csv", photos / "masks"
    for _ in range(2):  # the second run meets the outputs of the first
        run("cloudhabit", "sky", "cover", photos, "-o", output, "--masks", masks)
    table = pd.read_csv(output)
    assert table["flag"].fillna("").tolist() == ["", "", "night", ""]
    assert table["oktas"].isna().tolist() == [False, False, True, False]
    assert table["mask"].nunique() == len(list(masks.glob("overlays/*.jpg"))) == 3
    mask = np.asarray(Image.open(masks / "20240601100000.png"))
    assert mask.shape == (2000, 1500)
    assert set(np.unique(mask)) <= {0, 64, 126, 255}
    assert table["cloud_fraction"][0] == pytest.approx(np.mean(mask[mask != 64] > 0), abs=0.003)
    assert table["cloud_fraction"][0] < 0.5 < 0.9 < table["cloud_fraction"][1]
    assert (photos / "cover.days.png").is_file()


def test_masks_never_overwrite_photos(photos):
    printed = run("cloudhabit", "sky", "cover", photos, "-o", photos / "t.csv", "--masks", photos, status=1)
    assert "could overwrite" in printed


def test_genus_ranks_three_and_skips_a_bad_file(photos, tmp_path):
    (photos / "cut.jpg").write_bytes(saved(sky(), "JPEG")[:900])
    assert "cut.jpg" in run("cloudhabit", "sky", "genus", photos, "-o", tmp_path / "genus.nc", status=3)
    with xr.open_dataset(tmp_path / "genus.nc") as data:
        table, errors = data.to_dataframe(), json.loads(data.attrs["cloudhabit_provenance"])["errors"]
    day = table[table["flag"] == ""]
    assert (len(table), len(day), len(errors), table["confidence"].isna().sum()) == (4, 3, 1, 1)
    assert (day["confidence"] >= day["confidence_2"]).all()
    assert (day["confidence_2"] >= day["confidence_3"]).all()
    assert day["level"].tolist() == [GENERA[genus].level for genus in day["genus"]]


def test_a_model_for_another_task_is_refused(photos, sheet_file):
    with pytest.raises(InputError, match="needs one for sky-genus"):
        cloudhabit.classify_sky(photos, "genus", BUNDLED / "habit-fast")
    with pytest.raises(InputError, match="needs one for habit"):
        cloudhabit.classify(sheet_file, BUNDLED / "sky-genus")


def test_the_bundled_sky_models_stay_within_25_mb():
    assert 0 < sum(file.stat().st_size for file in BUNDLED.glob("sky-*/*")) < 25e6


def test_the_bundled_genus_model_knows_half_of_the_real_test_photos(real_data, tmp_path):
    test = genus_set(real_data / "sky", SHARES, read_ledger(tmp_path / "splits.csv")).split("test")
    assert (
        genus_scores(test.targets, SKY_GENUS.load(SKY_GENUS.bundled).probabilities(test.images))["top_1"]
        >= 0.5
    )


def test_the_bundled_cover_model_gets_real_unseen_fisheye_skies_right(real_data):
    samples = list(read_masked(real_data / "sky", "wsiseg"))
    test = [
        each
        for each, row in zip(samples, placed_rows(samples, SHARES, []), strict=True)
        if row["split"] == "test"
    ]
    scores = cover_scores(SKY_COVER.load(SKY_COVER.bundled), test)
    assert min(scores["sky_pixels_right"], scores["not_sky_left_out"]) >= 0.95


def test_real_whole_skies_get_their_type(real_data):
    names = {"20180418170000": "clear", "20170524003000": "overcast"}
    table = cloudhabit.classify_sky([real_data / f"sky/tsi/images/{name}.jpg" for name in names], "type")
    assert table["sky_type"].tolist() == list(names.values())
