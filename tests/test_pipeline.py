"""One tiny workspace, taken through its life with the real dvc, MLflow and BentoML. The order matters."""

import base64
import json
import re
import shutil
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path
from urllib.request import url2pathname
from uuid import uuid4

import httpx
import mlflow
import pandas as pd
import pytest
from mlflow import MlflowClient
from programs import PREDICT, free_port, mlflow_rows, run, serving, started, wait_for

import cloudhabit
from cloudhabit.models.card import read_card
from cloudhabit.models.runtime import BUNDLED

CHAMPION = "models:/habit-vgg16@champion"
ALWAYS = {"version", "incumbents", "gate", "register"}
COMPARED = {"alexnet", "vgg16", "teacher", "student", "rules", "svm", "k_means"}
COMPARED |= {"fine_tuned_network", "fine_tuned_fast", "champion habit-vgg16", "champion habit-fast"}


def stages_run(printed):
    return set(re.findall(r"Running stage '(.+)'", printed))


def client_of(workspace):
    """Reads a copy, since MLflow would keep its connection to a file that a test has replaced."""
    copy = shutil.copy(workspace / "mlflow.db", workspace.parent / f"{uuid4()}.db")
    return MlflowClient(f"sqlite:///{copy}", f"sqlite:///{copy}")


def runs_of(client, experiment="habit"):
    """The newest first."""
    return client.search_runs([client.get_experiment_by_name(experiment).experiment_id])


def children_of(client, parent):
    return {
        each.info.run_name: each
        for each in runs_of(client)
        if each.data.tags.get("mlflow.parentRunId") == parent.info.run_id
    }


def seconds(run):
    return (run.info.end_time - run.info.start_time) / 1000


@pytest.fixture(scope="module")
def workspace(trained, tmp_path_factory):
    return shutil.copytree(trained, tmp_path_factory.mktemp("copy") / trained.name)


def test_the_bundled_model_stays_the_champion_and_classifies_every_frame(workspace):
    table = pd.read_parquet(workspace / "results/particles.parquet")
    labels = pd.read_csv(workspace / "data/labels/simulated.csv")
    assert table["particle_id"].tolist() == labels["particle_id"].tolist()
    assert (table["habit"] == labels["habit"]).mean() > 0.9
    assert table["model"][0] == read_card(BUNDLED / "habit-vgg16").label
    assert table["model"][0] in (workspace / "results/summary.md").read_text()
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
    bundled = {read_card(BUNDLED / name).label for name in ("habit-vgg16", "habit-fast")}
    assert set(runs) - bundled == {"comparison", *COMPARED}
    assert runs["champion habit-vgg16"].data.metrics["test_accuracy"] > 0.9
    assert runs["comparison"].data.params["winner"] == best
    assert (
        runs["comparison"].data.metrics["validation_macro_f1/vgg16"]
        == vgg.data.metrics["validation_macro_f1"]
    )
    assert vgg.data.params["optimizer"] == "adamw"
    assert {"train_seconds", "test_recall/plate"} <= set(vgg.data.metrics)
    assert (
        vgg.data.tags["mlflow.source.git.commit"] == run("git", "rev-parse", "HEAD~", cwd=workspace).strip()
    )
    assert len(client.get_metric_history(vgg.info.run_id, "epoch/validation_loss")) == 10
    assert "confusion.png" in [each.path for each in client.list_artifacts(vgg.info.run_id)]
    assert set(children_of(client, runs["comparison"])) == COMPARED
    assert {each.info.status for each in runs.values()} == {"FINISHED"}
    assert seconds(runs["comparison"]) > seconds(vgg) > vgg.data.metrics["train_seconds"]
    logged = [each.timestamp for each in client.get_metric_history(vgg.info.run_id, "epoch/train_loss")]
    assert max(logged) - min(logged) > 1000 * vgg.data.metrics["train_seconds"] / 4
    (used,) = client.get_run(vgg.info.run_id).inputs.dataset_inputs
    assert used.dataset.digest == vgg.data.params["data_hash"]


def test_a_second_repro_trains_nothing_and_registers_nothing(workspace):
    assert stages_run(run("dvc", "repro", cwd=workspace)) == ALWAYS
    assert (len(client_of(workspace).search_model_versions()), len(runs_of(client_of(workspace)))) == (4, 14)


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


def test_mlflows_own_loader_and_server_give_the_command_lines_rows(workspace, tmp_path):
    sheets = sorted(str(each.relative_to(workspace)) for each in workspace.glob("data/campaigns/*/*.png"))[:2]
    run(
        "cloudhabit", "classify", *sheets, "--model", CHAMPION, "-o", tmp_path / "rows.parquet", cwd=workspace
    )
    written = pd.read_parquet(tmp_path / "rows.parquet")
    pd.testing.assert_frame_equal(mlflow_rows(CHAMPION, sheets, workspace), written)
    port, files = (
        free_port(),
        [{"file": base64.b64encode((workspace / each).read_bytes()).decode()} for each in sheets],
    )
    command = ("mlflow", "models", "serve", "-m", CHAMPION, "--env-manager", "local", "--port", port)
    with (
        started(*command, cwd=workspace) as server,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False) as client,
    ):

        def ready():
            with suppress(httpx.TransportError):
                return client.get("/ping").status_code == 200

        wait_for(ready, server)
        served = pd.DataFrame(
            client.post("/invocations", json={"dataframe_records": files}).json()["predictions"]
        )
    shown = ["particle_id", "habit", "confidence", "d_max_um", "model"]
    pd.testing.assert_frame_equal(served[shown], written[shown], check_dtype=False)


def test_a_version_has_a_signature_and_no_pickle_and_answers_without_cloudhabit(trained, tmp_path):
    folder = Path(
        url2pathname(
            client_of(trained).get_model_version_download_uri("habit-vgg16", "1").removeprefix("file://")
        )
    )
    signature = mlflow.models.Model.load(folder).signature
    assert signature.inputs.input_names() == ["file", "name"]
    assert {"particle_id", "habit", "p_plate"} <= set(signature.outputs.input_names())
    assert {file.suffix for file in folder.rglob("*")} <= {
        "",
        ".py",
        ".txt",
        ".json",
        ".yaml",
        ".onnx",
        ".safetensors",
        ".html",
        ".css",
        ".js",
        ".typed",
    }
    assert "cloudhabit" not in (folder / "requirements.txt").read_text()
    # Without the site hooks, the editable install is out of sight.
    script = PREDICT + "print(sys.modules['cloudhabit'].__file__)"
    sheet = min(trained.glob("data/campaigns/*/*.png"))
    printed = run(
        sys.executable,
        "-SB",
        "-c",
        script,
        folder,
        tmp_path / "rows",
        sheet,
        PYTHONPATH=sysconfig.get_path("purelib"),
    )
    assert f"{folder}/source/cloudhabit/__init__.py" in printed
    assert pd.read_parquet(tmp_path / "rows")["habit"].equals(cloudhabit.classify(sheet, folder)["habit"])


def test_the_registry_follows_a_moved_folder(workspace, tmp_path):
    moved = shutil.move(workspace, tmp_path / "moved")
    try:
        run("cloudhabit", "models", "export", CHAMPION, tmp_path / "bundle", cwd=moved)
        assert len(mlflow_rows(CHAMPION, [min(moved.glob("data/campaigns/*/*.png"))], moved)) > 0
    finally:
        shutil.move(moved, workspace)
    assert (tmp_path / "bundle/model.onnx").read_bytes() == (BUNDLED / "habit-vgg16/model.onnx").read_bytes()


def test_a_lost_registry_is_rebuilt_from_dvcs_cache(workspace):
    (workspace / "mlflow.db").unlink()
    for folder in ("mlruns", "build/habit/runs", "build/habit/bundles"):
        shutil.rmtree(workspace / folder)
    assert stages_run(run("dvc", "repro", cwd=workspace)) == ALWAYS
    assert int(client_of(workspace).get_model_version_by_alias("habit-vgg16", "champion").version) == 1
    client = client_of(workspace)
    children = children_of(
        client, next(each for each in runs_of(client) if each.info.run_name == "comparison")
    )
    record = json.loads((workspace / "build/habit/runs/vgg16/run.json").read_text())
    assert (len(children), seconds(children["vgg16"])) == (
        len(COMPARED),
        pytest.approx(record["total_seconds"], abs=0.01),
    )
    assert len(client.get_metric_history(children["vgg16"].info.run_id, "epoch/train_loss")) == 10


def test_an_experiment_is_logged_with_its_figure(workspace):
    assert "batch_size 16" in run("cloudhabit", "experiment", "batch-size", cwd=workspace)
    client = client_of(workspace)
    *trials, summary = runs_of(client, "habit-batch-size")
    assert {each.data.tags["mlflow.parentRunId"] for each in trials} == {summary.info.run_id}
    assert {each.data.params["batch_size"] for each in trials} == {"16", "32"}
    assert "batch-size.png" in [each.path for each in client.list_artifacts(summary.info.run_id)]


def test_an_experiment_trains_only_what_it_changes(workspace):
    printed = run("dvc", "exp", "run", "-S", "profiles.quick.budgets.vgg16.epochs=1", cwd=workspace)
    assert stages_run(printed) == ALWAYS | {"train@vgg16", "distil_network", "bundle", "compare"}
    assert "habit-vgg16 version 2 was refused: there are no real labels" in printed
    assert int(client_of(workspace).get_model_version_by_alias("habit-vgg16", "champion").version) == 1
    client = client_of(workspace)
    children = children_of(
        client, next(each for each in runs_of(client) if each.info.run_name == "comparison")
    )
    assert [name for name in ("alexnet", "vgg16") if "restored" in children[name].data.tags] == ["alexnet"]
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
        "version",
        "dataset",
        "train@vgg16",
        "teach",
        "distil_network",
        "incumbents",
        "fine_tune@network",
        "bundle",
    }
    assert (workspace / "splits.csv").read_text() == splits


def test_a_new_campaign_is_the_only_one_that_is_extracted(workspace, sheets):
    (workspace / "data/campaigns/new").mkdir()
    shutil.copy(sheets / "0.png", workspace / "data/campaigns/new")
    assert "those of 5 sheets were known already" in run("dvc", "repro", "extract", cwd=workspace)
    assert pd.read_parquet(workspace / "build/frames.parquet")["source"].nunique() == 6


def test_the_networks_are_compared_without_dvc_or_mlflow(trained, tmp_path):
    for name in ("data", "gx"):
        shutil.copytree(trained / name, tmp_path / name)
    shutil.copy(trained / "params.yaml", tmp_path)
    script = (
        "import sys; sys.modules.update(dvc=None, mlflow=None); from cloudhabit.cli.main import app; app()"
    )
    printed = run(sys.executable, "-c", script, "compare", cwd=tmp_path)
    ours, theirs = (json.loads((each / "results/metrics.json").read_text()) for each in (tmp_path, trained))
    assert ours.items() <= theirs.items()
    assert {"vgg16", "alexnet", "champion habit-vgg16"} <= set(ours)
    again = run(sys.executable, "-c", script, "compare", cwd=tmp_path)
    assert ("vgg16 epoch" in printed, "vgg16 epoch" in again) == (True, False)
    assert "macro_f1_sd" in run(sys.executable, "-c", script, "experiment", "folds", cwd=tmp_path)


def test_a_workspace_without_campaigns_gets_to_the_end(trained, tmp_path):
    workspace = shutil.copytree(trained, tmp_path / "empty")
    shutil.rmtree(workspace / "data/campaigns/simulated")
    run("dvc", "repro", "--single-item", "classify", "report", cwd=workspace)
    assert "There are no frames" in (workspace / "results/report.html").read_text()


def test_a_run_is_live_while_it_trains_and_failed_once_it_is_killed(workspace):
    params = (workspace / "params.yaml").read_text()
    (workspace / "params.yaml").write_text(re.sub(r"(vgg16:\s+epochs:) 1\b", r"\1 9999", params))
    client = MlflowClient(f"sqlite:///{workspace}/mlflow.db")
    with started("python", "stages/train.py", "habit", "vgg16", cwd=workspace) as training:
        live = wait_for(
            lambda: (
                (run := runs_of(client)[0]).data.params.get("epochs") == "9999" and run.data.metrics and run
            ),
            training,
        )
        assert (live.info.status, "epoch/train_loss" in live.data.metrics) == ("RUNNING", True)
        training.kill()
        wait_for(lambda: [each.info.status for each in runs_of(client)[:2]] == ["FAILED"] * 2)
    (workspace / "params.yaml").write_text(params.replace("learning_rate: 0.003", "learning_rate: 1.0e+30"))
    assert "diverged" in run("python", "stages/train.py", "habit", "vgg16", cwd=workspace, status=1)
    assert (runs_of(client)[0].data.params["learning_rate"], runs_of(client)[0].info.status) == (
        "1e+30",
        "FAILED",
    )
