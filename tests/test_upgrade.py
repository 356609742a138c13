"""Workspaces as format 1 wrote them, trained small. DVC's outputs and the runs' figures are left out."""

import json
import re
import shutil
import tarfile
import zipfile
from pathlib import Path

import pandas as pd
import pytest
import yaml
from programs import mlflow_rows, run
from skies import saved, sky

from cloudhabit.lidar.training.simulation import write_generated
from cloudhabit.mlops.params import read_all_params
from cloudhabit.models.card import read_card

STORED = Path(__file__).parent / "stored/workspaces-1"


def unpacked(name, folder):
    with tarfile.open(STORED / f"{name}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    run("git", "init", cwd=folder / name)
    return folder / name


def contents(folder, *patterns):
    return {
        file: file.read_bytes() for pattern in patterns for file in folder.glob(pattern) if file.is_file()
    }


def upgrade(workspace):
    """Returns the parameters. What the user made must come through as it was."""
    own, listed = contents(workspace, "data/**/*", "data.dvc", "splits.csv"), models(workspace)
    earlier = (workspace / "params.yaml").read_bytes()
    assert "MLflow can now load" in run("cloudhabit", "upgrade", cwd=workspace)
    assert (contents(workspace, "data/**/*", "data.dvc", "splits.csv"), models(workspace)) == (own, listed)
    assert zipfile.ZipFile(workspace / "before-upgrade.zip").read("params.yaml") == earlier
    assert not (workspace / "stages/fingerprint.py").exists()
    return read_all_params(workspace / "params.yaml")


def models(workspace):
    return run("cloudhabit", "models", "list", cwd=workspace, COLUMNS=200)


def reproduce(workspace):
    splits = (workspace / "splits.csv").read_bytes()
    printed = run("dvc", "repro", cwd=workspace)
    assert (workspace / "splits.csv").read_bytes() == splits
    return printed


def test_a_cpi_workspace_comes_forward(tmp_path):
    workspace = unpacked("flights", tmp_path)
    pipeline = yaml.safe_load((workspace / "dvc.yaml").read_text())
    pipeline["stages"]["mine"] = {"cmd": "echo mine > mine.txt", "outs": ["mine.txt"]}
    (workspace / "dvc.yaml").write_text(yaml.safe_dump(pipeline))
    sheet = str(min(workspace.glob("data/campaigns/*/*.png")).relative_to(workspace))
    run(
        "cloudhabit",
        "classify",
        sheet,
        "--model",
        "models:/habit-vgg16@champion",
        "-o",
        "old.parquet",
        cwd=workspace,
    )
    assert "run `cloudhabit upgrade`" in run("cloudhabit", "experiment", "grid", cwd=workspace, status=1)

    assert "Run `cloudhabit upgrade`" in run("dvc", "repro", cwd=workspace, status=255)
    (workspace / "stages/version.py").write_text("print('mine')")
    assert "rename your own file" in run("cloudhabit", "upgrade", cwd=workspace, status=1)
    (workspace / "stages/version.py").unlink()

    params = upgrade(workspace)["habit"]
    assert (params.own.flight.utc_offset, params.recipes["vgg16"].epochs) == (0, 6)
    assert "# from the flight log" in (workspace / "params.yaml").read_text()
    rows = mlflow_rows("models:/habit-vgg16@champion", [sheet], workspace)
    pd.testing.assert_frame_equal(rows, pd.read_parquet(workspace / "old.parquet"))
    assert re.search(r"habit-vgg16 +1 +champion.*\n.*habit-vgg16 +2 +withdrawn", models(workspace))
    upgraded = contents(workspace, "*.yaml", "*.zip", "stages/*")
    assert "up to date" in run("cloudhabit", "upgrade", cwd=workspace)
    assert contents(workspace, "*.yaml", "*.zip", "stages/*") == upgraded
    settings = yaml.safe_load((workspace / "params.yaml").read_text())
    settings["fine_tune"] |= {"min_samples": 64, "max_samples": 64, "max_replayed": 100}
    (workspace / "params.yaml").write_text(yaml.safe_dump(settings))
    assert "Fine-tuning habit-vgg16" in reproduce(workspace)
    assert (workspace / "mine.txt").exists()
    assert len(pd.read_parquet(workspace / "results/particles.parquet")) == 178


def test_a_workspace_of_format_2_gains_fine_tuning_and_keeps_its_edits(tmp_path):
    run("cloudhabit", "init", tmp_path)
    new = contents(tmp_path, "dvc.yaml", "stages/*")
    shutil.copytree(STORED.parent / "2", tmp_path, dirs_exist_ok=True)
    for name in ("fine_tune", "incumbents"):
        (tmp_path / f"stages/{name}.py").unlink()
    for path in ("stages/train.py", "gx/expectations/frames.json"):
        (tmp_path / path).write_text("edited")
    workflow = tmp_path / ".github/workflows/retrain.yml"
    edited = workflow.read_text() + "# mine\n"
    workflow.write_text(re.sub(r"python-version: .*", 'python-version: "3.11"', edited))
    assert "Rewrote params.yaml" in run("cloudhabit", "upgrade", cwd=tmp_path)
    assert contents(tmp_path, "dvc.yaml", "stages/*") == new | {tmp_path / "stages/train.py": b"edited"}
    assert (tmp_path / "gx/expectations/frames.json").read_text() == "edited"
    assert workflow.read_text() == edited
    params = read_all_params(tmp_path / "params.yaml")["habit"]
    assert (params.recipes["vgg16"].epochs, params.fine_tune.recipe["fixed_norms"]) == (7, True)
    run("dvc", "status", cwd=tmp_path)


def test_a_sky_workspace_comes_forward(tmp_path):
    workspace = unpacked("skies", tmp_path)
    tasks = upgrade(workspace)
    assert (tasks["genus"].release.network, tasks["cover"].own.test_days[-1]) == ("resnet18", "2019-07-01")
    standard = tasks["genus"].model_copy(update={"profile": "standard"})
    assert (standard.recipes["teacher"].frozen, standard.chosen.distil.hint_weight) == (True, 2)
    (workspace / "a.png").write_bytes(saved(sky()))
    for answer, column in (("genus", "genus"), ("cover", "oktas"), ("type", "sky_type")):
        assert mlflow_rows(f"models:/sky-{answer}/1", ["a.png"], workspace)[column].notna().all()
    reproduce(workspace)
    # Its champions had learnt from simulation alone.
    assert len(re.findall(r"sky-\w+ +2 +champion +\w+ +bundled", models(workspace))) == 3


def test_a_lidar_workspace_comes_forward(tmp_path):
    workspace = unpacked("curtains", tmp_path)
    params = upgrade(workspace)["scenes"]
    assert (params.release.name, params.own.simulation.granules) == ("our-scenes", 6)
    write_generated(tmp_path, 1, 5)
    assert len(mlflow_rows("models:/our-scenes@champion", [min(tmp_path.glob("*L1*"))], workspace)) == 75
    run("cloudhabit", "models", "export", "models:/our-scenes@champion", tmp_path / "old", cwd=workspace)
    before = read_card(tmp_path / "old").label
    reproduce(workspace)
    assert json.loads((workspace / "build/verdicts.json").read_text())["our-scenes"]["against"] == before


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("epochs: 2", "epochs: -2", "Nothing was changed"), ("    release:", "    relase:", "'release'")],
)
def test_parameters_that_cannot_come_forward_change_nothing(old, new, message, tmp_path):
    workspace = unpacked("curtains", tmp_path)
    shutil.rmtree(workspace / "mlruns")
    (workspace / "params.yaml").write_text((workspace / "params.yaml").read_text().replace(old, new))
    before = contents(workspace, "*", "stages/*")
    assert message in run("cloudhabit", "upgrade", cwd=workspace, status=1)
    assert contents(workspace, "*", "stages/*") == before
