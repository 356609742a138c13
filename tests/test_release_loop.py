"""Labels change, the pipeline or CI retrains, and the running service follows. The order matters.

It runs on real sheets, and on simulated ones where those are absent.
"""

import shutil
import threading
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from programs import GIT, SHARED, run, serving, wait_for
from samples import png

import cloudhabit
from cloudhabit.ml.data.splits import read_ledger
from cloudhabit.models.card import read_card
from cloudhabit.models.runtime import BUNDLED
from cloudhabit.particles.probes.cpi.simulation.sets import simulate_set
from cloudhabit.particles.probes.cpi.simulation.sheets import DEMO_START, simulate_sheet

ROOT = Path(__file__).parents[1]
CHAMPION = "models:/habit-vgg16@champion"


def real_campaign(folder):
    """Returns its labels, and the new class with its parent."""
    labels = pd.read_csv(ROOT / "labels/cpi.csv").query("source.str.startswith('IPHEx')")
    second = pd.read_csv(ROOT / "benchmarks/dendrites.csv", index_col="particle_id").query("unsure.isna()")
    shutil.copytree(SHARED / "cpi/campaigns/IPHEx", folder, copy_function=shutil.copyfile)
    return labels.assign(finer=labels["particle_id"].map(second["habit"])), {"dendrite": "plate"}


def simulated_campaign(folder):
    folder.mkdir()
    rng, habits = np.random.default_rng(1), []
    for minute in range(40):
        sheet = simulate_sheet(rng, DEMO_START + timedelta(minutes=minute))
        sheet.save(folder / sheet.name)
        habits += sheet.habits
    labels = cloudhabit.extract(folder).assign(habit=habits)
    slender = labels["aspect_ratio"][labels["habit"] == "column"].rank(pct=True)
    finer = pd.cut(slender, [0, 0.35, 0.65, 1], labels=False).map({0: "needle", 2: "column"})
    return labels.assign(finer=finer), {"needle": "column"}


@pytest.fixture(scope="module")
def campaign(tmp_path_factory):
    folder = tmp_path_factory.mktemp("loop") / "flight"
    return folder, *(real_campaign if SHARED.is_dir() else simulated_campaign)(folder)


@pytest.fixture(scope="module")
def keeper(campaign):
    """The model keeper's workspace, after a run with no labels. Its registry is also CI's."""
    run("cloudhabit", "init", folder := campaign[0].parent / "keeper", "--campaigns", campaign[0])
    with editing(folder) as params:
        params["networks"], params["labels"]["folds"] = ["vgg16"], 2
        params["fine_tune"] |= {"samples_per_label": 1, "min_samples": 128, "max_replayed": 600}
        quick = params["profiles"]["quick"]
        quick["max_unlabelled"] = 600
        quick["simulate"] |= {"per_class": 60, "held_out": 20, "foreign": 20}
        quick["train"] |= {"image_size": 32, "epochs": 1, "samples_per_epoch": 64}
        quick["student"] = None
        params["release"]["name"] = "habit-vgg16"
    pipeline = yaml.safe_load((folder / "dvc.yaml").read_text())
    for name in (
        "distil",
        "bundle_fast",
    ):  # the small model goes the same way, and would cost half as much again
        pipeline["stages"].pop(name)
    pipeline["stages"]["fine_tune"]["foreach"].remove("fast")
    pipeline["stages"]["gate"]["deps"].remove("build/habit/bundles/fast")
    (folder / "dvc.yaml").write_text(yaml.safe_dump(pipeline))
    run("dvc", "remote", "add", "--default", "storage", folder.parent / "remote", cwd=folder)
    assert "there are no real labels" in run("dvc", "repro", "register", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def service(keeper):
    with serving("--model", CHAMPION, cwd=keeper) as client:
        yield client


@contextmanager
def editing(workspace):
    yield (params := yaml.safe_load((workspace / "params.yaml").read_text()))
    (workspace / "params.yaml").write_text(yaml.safe_dump(params))


def served(client):
    return client.get("/v1/models").json()["models"][0]["model"]


def give(keeper, labels):
    labels[["particle_id", "habit"]].to_csv(keeper / "data/labels/mine.csv", index=False)


def pushed(keeper, name):
    """A fresh checkout."""
    run("dvc", "push", "--run-cache", cwd=keeper)
    run(*GIT, "add", "--all", cwd=keeper)
    run(*GIT, "commit", "-m", name, cwd=keeper)
    run("git", "clone", keeper, keeper.parent / name)
    return keeper.parent / name


def retrain(checkout, *options, status=0):
    registry = f"sqlite:///{checkout.parent / 'keeper/mlflow.db'}"
    return run("cloudhabit", "retrain", *options, cwd=checkout, status=status, MLFLOW_TRACKING_URI=registry)


@contextmanager
def traffic(client):
    """Requests all the while, none of which may fail. Yields the models that answered."""
    stop, statuses, models = threading.Event(), [], []
    picture = png(simulate_set(["plate"], 1, 0, seed=0).images[0])

    def ask():
        while not stop.wait(0.1):
            statuses.append(None)
            reply = client.post("/v1/particles", files={"files": ("a.png", picture)})
            statuses[-1] = reply.status_code
            models.append(reply.json()["model"])

    asker = threading.Thread(target=ask)
    asker.start()
    try:
        yield models
    finally:
        stop.set()
        asker.join()
    assert set(statuses) == {200}


def test_only_good_labels_bring_a_champion_and_the_service_picks_it_up(campaign, keeper, service):
    sheets, labels, subclasses = campaign
    bundled = read_card(BUNDLED / "habit-vgg16").label
    assert served(service) == bundled

    give(keeper, labels.sample(20, random_state=0))
    assert "20 labels are too few" in run("dvc", "repro", "register", cwd=keeper)

    some = labels.sample(300, random_state=0)
    give(keeper, some.assign(habit=np.random.default_rng(0).permutation(some["habit"])))
    assert "little more than by chance" in run("dvc", "repro", "register", cwd=keeper)
    assert "--force" in run("cloudhabit", "models", "promote", "models:/habit-vgg16/4", cwd=keeper, status=1)
    assert served(service) == bundled

    finer = labels.dropna(subset="finer").assign(habit=lambda rows: rows["finer"])
    give(keeper, given := finer.groupby("habit").sample(20, random_state=0))
    with editing(keeper) as params:
        params["labels"] |= {"subclasses": subclasses, "folds": 3}
        params["fine_tune"]["min_samples"] = 1200
    assert "version 5 passed, but an experiment moves no alias" in run("dvc", "exp", "run", cwd=keeper)
    assert set(pd.read_parquet(keeper / "results/particles.parquet")["model"]) == {bundled}

    checkout, before = pushed(keeper, "good"), (keeper / "mlflow.db").read_bytes()
    retrain(checkout)  # as for a pull request
    assert (keeper / "mlflow.db").read_bytes() == before
    assert "By cross-validation: 40 real pictures" in (checkout / "results/summary.md").read_text()
    assert served(service) == bundled
    with traffic(service) as models:
        assert "habit-vgg16 version 5 is the champion" in retrain(checkout, "--release")
        wait_for(lambda: models[-1] != bundled)
    assert list(dict.fromkeys(models)) == [bundled, served(service)]
    assert read_ledger(checkout / "splits.csv").equals(read_ledger(keeper / "splits.csv"))

    rows = pd.read_parquet(checkout / "results/particles.parquet").set_index("particle_id")
    assert set(rows["model"]) == {served(service)}
    unseen = finer.drop(given.index)
    assert np.mean(rows.loc[unseen["particle_id"], "habit"].array == unseen["habit"].array) > 0.75
    earlier = cloudhabit.classify(sheets, "habit-vgg16").set_index("particle_id")["habit"]
    assert (rows["habit"].replace(subclasses) == earlier).mean() > 0.9
    assert "{}, split from {}".format(*subclasses.popitem()) in (checkout / "results/report.html").read_text()


def test_a_new_champion_is_not_fine_tuned_on_its_own_labels(keeper):
    printed = run("dvc", "repro", "register", cwd=keeper)
    assert ("fine_tune@network' didn't change" in printed, "version 5 is the champion" in printed) == (
        True,
        True,
    )


def test_retraining_refuses_a_registry_or_remote_that_would_not_last(keeper, tmp_path):
    assert (keeper / ".github/workflows/retrain.yml").is_file()
    for inside in ({}, {"MLFLOW_TRACKING_URI": "sqlite:///mlflow.db"}):
        assert "would pass a worse model" in run("cloudhabit", "retrain", cwd=keeper, status=1, **inside)
    run("cloudhabit", "init", tmp_path)
    outside = {"MLFLOW_TRACKING_URI": f"sqlite:///{keeper / 'mlflow.db'}"}
    assert "dvc remote add" in run("cloudhabit", "retrain", cwd=tmp_path, status=1, **outside)


def test_a_rollback_stands_until_a_person_promotes(keeper, service):
    champion = served(service)
    assert "version 1 is the champion again" in run("cloudhabit", "models", "rollback", cwd=keeper)
    wait_for(lambda: served(service) != champion)
    assert "version 5 was withdrawn" in run("dvc", "repro", "register", cwd=keeper)
    run("cloudhabit", "models", "promote", "models:/habit-vgg16/5", cwd=keeper)
    wait_for(lambda: served(service) == champion)


def test_the_service_keeps_its_model_while_the_registry_is_down(keeper, service):
    champion = served(service)
    with traffic(service) as models:
        (keeper / "mlflow.db").write_bytes(b"no database" * 100)
        wait_for(lambda: "cloudhabit_registry_down 1.0" in service.get("/metrics").text and models)
    assert set(models) == {champion}
