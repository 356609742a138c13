"""One tiny workspace, taken through its life with the real dvc, MLflow and BentoML. The order matters."""

import json
import re
import shutil
from uuid import uuid4

import pandas as pd
import pytest
from mlflow import MlflowClient
from programs import run, serving

CHAMPION = "models:/habit-vgg16@champion"
ALWAYS = {"fingerprint", "gate", "register"}


def stages_run(printed):
    return set(re.findall(r"Running stage '(.+)'", printed))


def client_of(workspace):
    """Reads a copy, since MLflow would keep its connection to a file that a test has replaced."""
    copy = shutil.copy(workspace / "mlflow.db", workspace.parent / f"{uuid4()}.db")
    return MlflowClient(f"sqlite:///{copy}", f"sqlite:///{copy}")


@pytest.fixture(scope="module")
def workspace(trained, tmp_path_factory):
    return shutil.copytree(trained, tmp_path_factory.mktemp("copy") / trained.name)


def test_the_champion_classifies_every_frame(workspace):
    table = pd.read_parquet(workspace / "results/particles.parquet")
    labels = pd.read_csv(workspace / "data/labels/simulated.csv")
    assert table["particle_id"].tolist() == labels["particle_id"].tolist()
    assert (table["habit"] == labels["habit"]).mean() > 0.3
    assert re.fullmatch(r"habit-vgg16:\w{8} \(trained on simulation alone\)", table["model"][0])
    assert table["air_temperature_c"].notna().all()
    assert re.search(r"habit-vgg16 +1 +champion", run("cloudhabit", "models", "list", cwd=workspace / "data"))


def test_mlflow_holds_what_is_needed_to_compare(workspace):
    client = client_of(workspace)
    runs = {
        each.info.run_name: each
        for each in client.search_runs([client.get_experiment_by_name("habit").experiment_id])
    }
    vgg, best = (
        runs["vgg16"],
        max(("alexnet", "vgg16"), key=lambda name: runs[name].data.metrics["validation_macro_f1"]),
    )
    assert set(runs) == {"alexnet", "vgg16", "teacher", "student", "rules", "svm", "k_means", "comparison"}
    assert runs["comparison"].data.params["winner"] == best
    assert vgg.data.params["optimizer"] == "nesterov"
    assert {"train_seconds", "test_recall/plate"} <= set(vgg.data.metrics)
    assert (
        vgg.data.tags["mlflow.source.git.commit"] == run("git", "rev-parse", "HEAD~", cwd=workspace).strip()
    )
    assert len(client.get_metric_history(vgg.info.run_id, "epoch/validation_loss")) == 10
    assert "confusion.png" in [each.path for each in client.list_artifacts(vgg.info.run_id)]


def test_a_second_repro_trains_nothing_and_registers_nothing(workspace):
    assert stages_run(run("dvc", "repro", cwd=workspace)) == ALWAYS
    assert len(client_of(workspace).search_model_versions()) == 2


def test_the_server_gives_the_command_lines_rows(workspace, tmp_path):
    sheet = min(workspace.glob("data/campaigns/*/*.png"))
    run("cloudhabit", "classify", sheet, "--model", CHAMPION, "-o", tmp_path / "rows.csv", cwd=workspace)
    with serving("--model", CHAMPION, cwd=workspace) as client:
        reply = client.post("/v1/particles", files={"files": (sheet.name, sheet.read_bytes())}).json()
    served, written = (
        each.drop(columns=["source", "campaign", "page"])
        for each in (pd.DataFrame(reply["particles"]), pd.read_csv(tmp_path / "rows.csv"))
    )
    pd.testing.assert_frame_equal(served, written, check_dtype=False)
    assert reply["model"] == written["model"][0]


def test_the_registry_follows_a_moved_folder(workspace, tmp_path):
    moved = shutil.move(workspace, tmp_path / "moved")
    try:
        run("cloudhabit", "models", "export", CHAMPION, tmp_path / "bundle", cwd=moved)
    finally:
        shutil.move(moved, workspace)
    assert (tmp_path / "bundle/model.onnx").read_bytes() == (
        workspace / "build/bundles/network/model.onnx"
    ).read_bytes()


def test_a_lost_registry_is_rebuilt_from_dvcs_cache(workspace):
    (workspace / "mlflow.db").unlink()
    for folder in ("mlruns", "build/networks", "build/bundles"):
        shutil.rmtree(workspace / folder)
    assert stages_run(run("dvc", "repro", cwd=workspace)) == ALWAYS
    assert int(client_of(workspace).get_model_version_by_alias("habit-vgg16", "champion").version) == 1


def test_an_experiment_is_logged_with_its_figure(workspace):
    assert "batch_size 16" in run("cloudhabit", "experiment", "batch-size", cwd=workspace)
    client = client_of(workspace)
    summary, *trials = client.search_runs([client.get_experiment_by_name("habit-batch-size").experiment_id])
    assert {each.data.params["batch_size"] for each in trials} == {"16", "32"}
    assert "batch-size.png" in [each.path for each in client.list_artifacts(summary.info.run_id)]


def test_a_worse_model_is_registered_but_not_crowned(workspace):
    printed = run("dvc", "exp", "run", "-S", "profiles.quick.budgets.vgg16.epochs=1", cwd=workspace)
    assert stages_run(printed) == ALWAYS | {"train@vgg16", "bundle", "compare"}
    assert re.search(r"habit-vgg16 version 2 was refused: .*below the champion's", printed)
    assert int(client_of(workspace).get_model_version_by_alias("habit-vgg16", "champion").version) == 1
    changes = json.loads(run("dvc", "metrics", "diff", "--json", cwd=workspace))["results/metrics.json"]
    assert changes["vgg16.validation_macro_f1"]["diff"] < 0
    run("dvc", "plots", "diff", cwd=workspace)
    assert "Accuracy of the released network" in (workspace / "dvc_plots/index.html").read_text()


def test_a_changed_label_reruns_the_dataset_onward_but_not_extraction(workspace):
    labels, splits = workspace / "data/labels/simulated.csv", (workspace / "splits.csv").read_text()
    labels.write_text(labels.read_text().replace(",plate,", ",plaet,", 1))
    assert "Did you mean 'plate'?" in run("dvc", "repro", cwd=workspace, status=255)
    labels.write_text(labels.read_text().replace(",plaet,", ",column,"))
    assert stages_run(run("dvc", "repro", "bundle", cwd=workspace)) == {
        "fingerprint",
        "dataset",
        "train@vgg16",
        "bundle",
    }
    assert (workspace / "splits.csv").read_text() == splits


def test_a_new_campaign_is_the_only_one_that_is_extracted(workspace, sheets):
    (workspace / "data/campaigns/new").mkdir()
    shutil.copy(sheets / "0.png", workspace / "data/campaigns/new")
    assert "those of 5 sheets were known already" in run("dvc", "repro", "extract", cwd=workspace)
    assert pd.read_parquet(workspace / "build/frames.parquet")["source"].nunique() == 6
