"""Labels change, CI retrains from a bare checkout, and the running service follows. The order matters."""

import shutil
import threading
from contextlib import contextmanager

import numpy as np
import pytest
from programs import GIT, run, serving, wait_for
from samples import png

from cloudhabit.ml.data.splits import read_ledger
from cloudhabit.particles.probes.cpi.habits import HABITS
from cloudhabit.particles.probes.cpi.simulation.sets import simulate_set


@pytest.fixture(scope="module")
def keeper(trained, tmp_path_factory):
    """The model keeper's workspace. Its registry is also CI's."""
    home = tmp_path_factory.mktemp("loop")
    folder = shutil.copytree(trained, home / "keeper")
    run("dvc", "remote", "add", "--default", "storage", home / "remote", cwd=folder)
    run("dvc", "push", "--run-cache", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def service(keeper):
    with serving("--model", "models:/habit-vgg16@champion", cwd=keeper) as client:
        yield client


def served(client):
    return client.get("/v1/models").json()["models"][0]["model"]


def push_labels(keeper, name, shuffled):
    """Labels pictures of a kind that the first champion has never seen, and returns a fresh checkout."""
    pictures, folder = simulate_set(HABITS, 100, 0, seed=11), keeper / "data/labels/negatives"
    habits = (
        np.random.default_rng(0).permutation(pictures.rows["label"]) if shuffled else pictures.rows["label"]
    )
    shutil.rmtree(folder, ignore_errors=True)
    for number, (habit, image) in enumerate(zip(habits, pictures.images, strict=True)):
        (folder / habit).mkdir(parents=True, exist_ok=True)
        (folder / habit / f"{number}.png").write_bytes(png(255 - image))
    run("dvc", "add", "data", cwd=keeper)
    run("dvc", "push", "data.dvc", cwd=keeper)
    run(*GIT, "commit", "--all", "-m", name, cwd=keeper)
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


def test_retraining_refuses_a_registry_or_remote_that_would_not_last(trained, keeper):
    assert (trained / ".github/workflows/retrain.yml").is_file()
    for inside in ({}, {"MLFLOW_TRACKING_URI": "sqlite:///mlflow.db"}):
        assert "would pass a worse model" in run("cloudhabit", "retrain", cwd=keeper, status=1, **inside)
    outside = {"MLFLOW_TRACKING_URI": f"sqlite:///{keeper / 'mlflow.db'}"}
    assert "dvc remote add" in run("cloudhabit", "retrain", cwd=trained, status=1, **outside)


def test_good_labels_reach_the_running_service_but_not_from_a_pull_request(keeper, service):
    first, checkout = served(service), push_labels(keeper, "good", shuffled=False)
    before = (keeper / "mlflow.db").read_bytes()
    retrain(checkout)
    assert (keeper / "mlflow.db").read_bytes() == before
    assert "| candidate | champion (version 1) |" in (checkout / "results/summary.md").read_text()
    assert "habit-vgg16  2" not in run("cloudhabit", "models", "list", cwd=keeper)
    with traffic(service) as models:
        assert "habit-vgg16 version 2 is the champion" in retrain(checkout, "--release")
        wait_for(lambda: models[-1] != first)
    assert list(dict.fromkeys(models)) == [first, served(service)]


def test_shuffled_labels_are_refused_and_the_champion_stays(keeper, service):
    champion, checkout = served(service), push_labels(keeper, "shuffled", shuffled=True)
    printed = retrain(checkout, "--release", status=1)
    assert "habit-vgg16 version 3 was refused" in printed
    now, before = (read_ledger(each / "splits.csv") for each in (checkout, keeper.parent / "good"))
    assert now[["id", "split"]].equals(before[["id", "split"]])
    assert "--force" in run("cloudhabit", "models", "promote", "models:/habit-vgg16/3", cwd=keeper, status=1)
    assert served(service) == champion


def test_a_rollback_stands_until_a_person_promotes(keeper, service):
    champion = served(service)
    assert "version 1 is the champion again" in run("cloudhabit", "models", "rollback", cwd=keeper)
    wait_for(lambda: served(service) != champion)
    assert "version 2 was withdrawn" in retrain(keeper.parent / "good", "--release")
    run("cloudhabit", "models", "promote", "models:/habit-vgg16/2", cwd=keeper)
    wait_for(lambda: served(service) == champion)


def test_the_service_keeps_its_model_while_the_registry_is_down(keeper, service):
    champion = served(service)
    with traffic(service) as models:
        (keeper / "mlflow.db").write_bytes(b"no database" * 100)
        wait_for(lambda: "cloudhabit_registry_down 1.0" in service.get("/metrics").text and models)
    assert set(models) == {champion}
