"""Files as each release wrote them, which every later one must open. Add a folder; never rewrite one."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from programs import run

import cloudhabit
from cloudhabit.core.tables import text
from cloudhabit.lidar.instrument import SCENES
from cloudhabit.lidar.reading import read_together
from cloudhabit.lidar.scenes import classify_granule
from cloudhabit.ml.data.splits import read_ledger
from cloudhabit.mlops.params import read_all_params
from cloudhabit.mlops.workspaces import format1, format2
from cloudhabit.mlops.workspaces.templates import dump_yaml, load_yaml
from cloudhabit.particles.labels.decisions import (
    DECISIONS_FILE,
    Decision,
    read_decisions,
    standing,
    write_decisions,
)
from cloudhabit.particles.labels.reading import read_labels
from cloudhabit.particles.probes.cpi.habits import HABITS
from cloudhabit.particles.report.report import write_report
from cloudhabit.particles.tables.reading import read_table
from cloudhabit.sky.instrument import SKY_TYPE
from cloudhabit.sky.photos import read_photo
from cloudhabit.sky.sky_types import with_sky_area

FIRST = Path(__file__).parent / "stored" / "1"
IDS, HABITS_SHOWN = ["26df0ea2cdd1a4fa-0-0", "0d4e55eb13961632-0-0"], ["bullet_rosette", "sphere"]


def upgraded(folder, scratch):
    document = load_yaml((folder / "params.yaml").read_text(encoding="utf-8"))
    document = format2.upgraded_params(format1.upgraded_params(document))
    (scratch / "params.yaml").write_text(dump_yaml(document), encoding="utf-8")
    return read_all_params(scratch / "params.yaml")


@pytest.mark.parametrize("suffix", ["parquet", "csv", "nc"])
def test_a_table_opens_whole(suffix):
    table, provenance = read_table(FIRST / f"particles.{suffix}")
    assert table.shape == (2, 40)
    assert (table["particle_id"].tolist(), table["habit"].tolist()) == (IDS, HABITS_SHOWN)
    assert table["d_max_um"].tolist() == [181.274172, 129.832422]
    assert table["time"][0] == pd.Timestamp("2020-01-15 17:00:00.250Z")
    assert provenance["settings"]["utc_offset"] == -5


@pytest.mark.parametrize("suffix", ["parquet", "csv", "nc"])
def test_a_table_of_format_1_reports(suffix, tmp_path):
    write_report(FIRST / f"particles.{suffix}", tmp_path / "report.html")
    html = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "<b>1</b>ice particles counted" in html
    assert "An earlier release wrote this table" in html


@pytest.mark.parametrize("fp32", [False, True])
def test_a_bundle_gives_the_same_habits_to_the_same_ids(fp32):
    table = cloudhabit.classify(FIRST / "labels", FIRST / "bundle", fp32=fp32)
    assert (table["particle_id"].tolist(), table["habit"].tolist()) == (IDS, HABITS_SHOWN)


def test_labels_of_every_kind_open():
    labels = read_labels(FIRST / "labels", HABITS)
    assert [(each.habit, each.decided) for each in labels] == [
        ("aggregate", True),
        *((habit, False) for habit in HABITS_SHOWN * 2),
    ]


def test_decisions_of_format_1_keep_their_meaning_when_the_page_adds_to_them(tmp_path):
    (first,) = read_decisions(FIRST / "labels" / DECISIONS_FILE)
    earlier = [first, first._replace(habit="plate", labelled_by="B")]
    write_decisions(
        tmp_path / DECISIONS_FILE, [*earlier, later := Decision(IDS[1], "", "rimed", "A", "", "d1")]
    )
    assert standing(read_decisions(tmp_path / DECISIONS_FILE)) == {IDS[0]: earlier[1:], IDS[1]: [later]}


@pytest.mark.parametrize("suffix", ["parquet", "csv", "nc"])
def test_a_table_of_format_1_is_summarised_by_mass(suffix):
    rows = cloudhabit.summarise(FIRST / f"particles.{suffix}", "time", "mass")
    assert rows["mass"].sum() == pytest.approx(0.0121 * 181.274172e-6**1.9, abs=0, rel=1e-9)


def test_decisions_of_format_2_open_with_their_clash_and_their_new_class(tmp_path):
    folder = FIRST.with_name("decisions-2")
    labels = read_labels(folder, [*HABITS, "dendrite"])
    assert [(each.particle_id, each.habit) for each in labels] == [(IDS[0], "dendrite")]
    decisions = read_decisions(folder / DECISIONS_FILE)
    assert (len(decisions), decisions[0].source, decisions[0].method) == (3, "=a.png", "bulk")
    run("cloudhabit", "init", tmp_path / "w", "--labels", folder / DECISIONS_FILE)
    assert read_all_params(tmp_path / "w/params.yaml")["habit"].own.labels.subclasses == {"dendrite": "plate"}


def test_a_workspaces_parameters_and_splits_open(tmp_path):
    assert upgraded(FIRST, tmp_path)["habit"].recipes["vgg16"].epochs == 7
    assert read_ledger(FIRST / "splits.csv").set_index("id")["split"][IDS].tolist() == ["train", "gate"]


def test_a_sky_workspace_table_and_bundle_open(tmp_path):
    folder = FIRST.with_name("sky-1")
    assert upgraded(folder, tmp_path)["genus"].recipes["mobilenet_v2"].epochs == 8
    (table,), provenance = text.read_groups(folder / "genus.csv"), text.read_provenance(folder / "genus.csv")
    assert (table["genus"].to_pylist(), provenance["format_version"]) == (["Cc"], 1)
    photo = with_sky_area(read_photo((folder / "photo.png").read_bytes()).pixels, np.zeros((48, 64)))
    assert SKY_TYPE.load(folder / "type").logits([photo])[0] == pytest.approx(
        [-6.53, -8.31, 4.37, -3.61], abs=0.05
    )


def test_a_lidar_bundle_repeats_its_stored_prediction(tmp_path):
    folder = FIRST.with_name("lidar-1")
    assert upgraded(folder, tmp_path)["scenes"].release.network == "unet2d"
    stored = read_together([folder / "scenes.nc"])[2]
    again = classify_granule(xr.load_dataset(folder / "level1b.nc"), SCENES.load(folder / "bundle"))
    assert stored["p_cloud"].max() > stored["p_cloud"].min()
    np.testing.assert_allclose(again["p_cloud"], stored["p_cloud"], atol=1)
