"""Which model a registry starts with, which is the one to beat, and which is fine-tuned."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from cloudhabit.ml.data.datasets import Dataset
from cloudhabit.ml.held_out import write_held_out
from cloudhabit.mlops.params import Release, read_params
from cloudhabit.mlops.registry import open_registry
from cloudhabit.mlops.release.incumbents import fetch_incumbents, seed_registry
from cloudhabit.mlops.tracking import create_run
from cloudhabit.models.card import read_card, write_card
from cloudhabit.models.runtime import BUNDLED
from cloudhabit.particles.probes.cpi.habits import HABITS

PARAMS = read_params("habit", Path(__file__).parents[2] / "params.yaml")
FAST = read_card(BUNDLED / "habit-fast")


@pytest.fixture
def registry(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path}/mlflow.db")  # logging a model sets it
    return open_registry(create=True)


def crown(registry, mark, origin="mixed", learnt=None, gate="passed"):
    """A copy of habit-fast, which its data's hash tells apart."""
    folder = shutil.copytree(BUNDLED / "habit-fast", Path(mark))
    write_card(
        FAST.model_copy(update={"data": FAST.data.model_copy(update={"hash": mark, "origin": origin})}),
        folder,
    )
    if learnt:
        write_held_out(pd.DataFrame(1 / 9, learnt, list(HABITS)), folder)
    registry.set_champion(version := registry.register(folder, create_run(registry.store, "habit", mark).id))
    registry.tag(version, {"gate": gate})


def fetched(registry, ids=()):
    fetch_incumbents(registry, PARAMS, Dataset.of([{"id": each} for each in ids], [], HABITS))
    return [
        read_card(folder / "fast").data.hash
        for folder in (PARAMS.task.paths.incumbents, PARAMS.task.paths.starts)
    ]


@pytest.mark.parametrize(
    ("origin", "gate", "stays"),
    [("simulated", "passed", False), ("mixed", "bundled", False), ("mixed", "passed", True)],
)
def test_the_bundled_model_displaces_only_a_champion_that_cannot_be_better(
    registry, origin, gate, stays, monkeypatch
):
    crown(registry, "old", origin, gate=gate)
    with monkeypatch.context() as experiment:
        experiment.setenv("DVC_EXP_BASELINE_REV", "1")
        seed_registry(registry, PARAMS, HABITS)
        assert registry.champion("habit-fast").number == 1
    foreseen = fetched(registry)[0]  # as for a pull request, which writes nothing
    seed_registry(registry, PARAMS, HABITS)
    assert fetched(registry)[0] == foreseen == ("old" if stays else FAST.data.hash)
    registry.promote(registry.resolve("models:/habit-fast/1"))
    seed_registry(registry, PARAMS, HABITS)
    assert fetched(registry)[0] == "old"


def test_fine_tuning_starts_from_the_newest_champion_that_has_learnt_none_of_the_labels(registry):
    seed_registry(registry, PARAMS, HABITS)
    crown(registry, "first", learnt=["a"])
    crown(registry, "second", learnt=["b"])
    assert fetched(registry, "c") == ["second", "second"]
    assert fetched(registry, "bc") == ["second", "first"]
    assert fetched(registry, "abc") == ["second", FAST.data.hash]


def test_another_name_starts_with_the_bundled_model_only_if_the_classes_fit(registry):
    params = PARAMS.model_copy(update={"release": Release(name="ours", network="vgg16")})
    seed_registry(registry, params, ["ice", "water"])
    assert registry.names() == []
    seed_registry(registry, params, [*HABITS, "graupel"])
    assert registry.champion("ours-fast").tags["gate"] == "bundled"
