"""The sky and lidar pipelines, from `cloudhabit init` to the commands, on simulated data."""

import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest
import xarray as xr
import yaml
from programs import GIT, mlflow_rows, run, serving
from skies import saved, sky

from cloudhabit.lidar.instrument import SCENES
from cloudhabit.lidar.level1b import read_level1b
from cloudhabit.lidar.masks import read_mask
from cloudhabit.lidar.scenes import classify_granule
from cloudhabit.lidar.training.simulation import write_generated
from cloudhabit.ml.data.datasets import load_dataset
from cloudhabit.ml.export.bundling import write_bundle
from cloudhabit.models.card import read_card
from cloudhabit.models.runtime import BUNDLED


def reproduced(folder, instrument, shrink):
    run("cloudhabit", "init", folder, "--instrument", instrument)
    params = yaml.safe_load((folder / "params.yaml").read_text())
    shrink(params)
    (folder / "params.yaml").write_text(yaml.safe_dump(params))
    run("dvc", "repro", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def skies(tmp_path_factory):
    def shrink(params):
        params["tasks"]["genus"]["networks"] = ["mobilenet_v2"]
        params["tasks"]["type"]["networks"] = ["svm", "knn1"]

    return reproduced(tmp_path_factory.mktemp("sky") / "my skies é", "sky", shrink)


@pytest.fixture(scope="module")
def curtains(tmp_path_factory):
    def shrink(params):
        params["profiles"]["quick"]["simulation"] |= {"granules": 12, "records": 9}

    return reproduced(tmp_path_factory.mktemp("lidar") / "my curtains é", "lidar", shrink)


@pytest.fixture(scope="module")
def granule(tmp_path_factory):
    write_generated(folder := tmp_path_factory.mktemp("granule"), 1, 45, seed=7)
    return sorted(folder.iterdir())


def test_a_workspace_with_data_starts_on_the_standard_profile(granule, tmp_path):
    run("cloudhabit", "init", tmp_path / "new", "--instrument", "lidar", "--data", granule[0].parent)
    assert yaml.safe_load((tmp_path / "new/params.yaml").read_text())["profile"] == "standard"
    assert (tmp_path / "new/data" / granule[0].name).read_bytes() == granule[0].read_bytes()
    run("cloudhabit", "init", tmp_path / "other", "--data", granule[0].parent, status=2)


def test_simulated_skies_leave_the_bundled_champions_and_their_own_models_work(skies):
    scores = json.loads((skies / "results/metrics.json").read_text())
    assert (scores["genus"]["data"], scores["genus"]["top_1"] > 0.3) == ("simulated", True)
    assert scores["cover_generated"]["sky_pixels_right"] > 0.85
    (skies / "rain.png").write_bytes(saved(sky("Ns", seed=99)))
    models = ("--model", "models:/sky-type/2", "--cover-model", "models:/sky-cover/2")
    run("cloudhabit", "sky", "type", "rain.png", "-o", "type.csv", *models, cwd=skies)
    assert pd.read_csv(skies / "type.csv")["sky_type"].tolist() == ["overcast"]
    with serving("--genus-model", "models:/sky-genus@champion", cwd=skies) as client:
        reply = client.post("/v1/sky/genus", files={"files": ("a.png", saved(sky()))}).json()
    assert reply["model"] == read_card(BUNDLED / "sky-genus").label
    assert len(re.findall(r"sky-\w+ +1 +champion", run("cloudhabit", "models", "list", cwd=skies))) == 3
    assert "champion sky-cover" in (skies / "results/cover/comparison.html").read_text()


@pytest.mark.parametrize("answer", ["genus", "cover", "type"])
def test_mlflow_gives_the_sky_commands_rows(skies, answer):
    (skies / "20240601_100000.png").write_bytes(saved(sky("Cu", seed=98)))
    model = f"models:/sky-{answer}@champion"
    run("cloudhabit", "sky", answer, "20240601_100000.png", "-o", "rows.parquet", "--model", model, cwd=skies)
    pd.testing.assert_frame_equal(
        mlflow_rows(model, ["20240601_100000.png"], skies), pd.read_parquet(skies / "rows.parquet")
    )


@pytest.mark.parametrize(
    ("workspace", "models", "status"),
    [("skies", ["sky-genus", "sky-cover", "sky-type"], 1), ("curtains", ["lidar-scenes"], 0)],
)
def test_ci_retrains_from_a_bare_checkout(workspace, models, status, request, tmp_path):
    keeper = shutil.copytree(request.getfixturevalue(workspace), tmp_path / "keeper")
    run("dvc", "remote", "add", "--default", "storage", tmp_path / "remote", cwd=keeper)
    run("dvc", "push", "--run-cache", cwd=keeper)
    run(*GIT, "add", "--all", cwd=keeper)
    run(*GIT, "commit", "-m", "Train", cwd=keeper)
    run("git", "clone", keeper, checkout := tmp_path / "checkout")
    assert "cloudhabit retrain" in (checkout / ".github/workflows/retrain.yml").read_text()
    printed = run(
        "cloudhabit",
        "retrain",
        "--release",
        cwd=checkout,
        status=status,
        MLFLOW_TRACKING_URI=f"sqlite:///{keeper}/mlflow.db",
    )
    summary = (checkout / "results/summary.md").read_text()
    assert summary.count("| candidate | champion |") == len(models)
    assert (
        re.findall(r"(\S+) version (?:1 is the champion|2 was refused: there are no real)", printed) == models
    )


def test_every_lidar_strategy_is_scored_by_day_and_night(curtains):
    table = pd.read_csv(curtains / "results/scenes/classes.csv")
    assert set(table["model"]) == {"unet2d", "unet1d", "features", "recurrent", "threshold"}
    assert set(table["lighting"]) == {"all", "day", "night"}
    np.testing.assert_allclose(table["iou"], table["f1"] / (2 - table["f1"]), atol=2e-3)
    assert "Running stage 'train" not in run("dvc", "repro", cwd=curtains)


def test_a_granule_is_classified_and_drawn(curtains, granule):
    run(
        "cloudhabit",
        "lidar",
        "classify",
        granule[0],
        "--model",
        "models:/lidar-scenes@champion",
        "-o",
        "a.nc",
        cwd=curtains,
    )
    answer = xr.load_dataset(curtains / "a.nc")
    assert (answer["feature_type"] == read_mask(granule[1])["feature_type"]).mean() > 0.7
    np.testing.assert_allclose(sum(answer[name] for name in answer if name.startswith("p_")), 1, atol=0.04)
    rows = mlflow_rows("models:/lidar-scenes@champion", [granule[0]], curtains)
    assert np.array_equal(np.stack(rows["feature_type"]), answer["feature_type"])
    np.testing.assert_allclose(np.stack(rows["p_cloud"]), answer["p_cloud"], atol=1e-6)
    run("cloudhabit", "lidar", "plot", *granule, "a.nc", "-o", "a.png", cwd=curtains)
    assert (curtains / "a.png").stat().st_size > 100_000


@pytest.mark.parametrize("network", ["unet2d", "unet1d", "features", "recurrent"])
def test_stretches_leave_no_seams_and_fills_get_no_class(curtains, granule, tmp_path, network):
    dataset = load_dataset(curtains / "build/scenes/dataset.parquet")
    write_bundle(curtains / "build/scenes/runs" / network, dataset, "lidar", SCENES, tmp_path)
    level1b, model = read_level1b(granule[0]), SCENES.load(tmp_path)
    level1b["total_532"][300:310] = np.nan
    whole, pieced = (classify_granule(level1b, model, stretch=stretch) for stretch in (1024, 208))
    assert int(abs(whole["p_clear_air"] - pieced["p_clear_air"]).max()) <= 1  # per cent
    assert np.flatnonzero((whole["feature_type"] == 0).any("altitude")).tolist() == list(range(300, 310))
