import sys
import time
from dataclasses import replace

import numpy as np
import pytest
import torch
from programs import run

from cloudhabit.ml.export.accelerated import load_torch_model
from cloudhabit.ml.export.bundling import write_bundle
from cloudhabit.ml.held_out import ScoredModel
from cloudhabit.ml.networks.architectures import build
from cloudhabit.ml.recipe import FineTuning, Recipe
from cloudhabit.ml.training import fine_tuning
from cloudhabit.ml.training.losses import divided
from cloudhabit.ml.training.runs import save_run
from cloudhabit.ml.training.starting import start_from
from cloudhabit.models.runtime import softmax
from cloudhabit.particles.instrument import HABIT
from cloudhabit.particles.probes.cpi.habits import HABITS
from cloudhabit.particles.probes.cpi.simulation.sets import simulate_set

START = HABIT.named_models["habit-fast"]
TRAINING = {"epochs": 1, "batch_size": 32, "optimizer": "adamw", "learning_rate": 3e-4, "fixed_norms": True}
SETTINGS = FineTuning(recipe=TRAINING, min_samples=640, max_samples=640)


@pytest.fixture(scope="module")
def dataset():
    """Simulation, and labels that call the smaller spheres drizzle."""
    simulated, labelled = simulate_set(HABITS, 12, 4, 0), simulate_set(["sphere"], 60, 0, 1)
    is_small = np.argsort(np.argsort([each.size for each in labelled.images])) < 30
    rows = labelled.rows.assign(
        label=np.where(is_small, "drizzle", "sphere"), origin="real", labelled_by="ab", fold=["1", "2"] * 30
    )
    both = replace(labelled, rows=rows) + simulated
    return replace(both, classes=(*HABITS, "drizzle"), parents={"drizzle": "sphere"})


def test_a_new_subclass_leaves_every_familys_probability_as_it_was(dataset):
    model = HABIT.load(START, fp32=True)
    network = build(Recipe.of(model.card), HABIT, 11).split(dataset.classes, dataset.parents).eval()
    start_from(START, network, dataset)
    network.body[-1].weight.data[9].normal_()
    inputs = model.feed.inputs(dataset.sample(40).images)
    shares = softmax(network(torch.from_numpy(inputs)).detach().numpy())
    shares[:, 8] += shares[:, 9]
    np.testing.assert_allclose(np.delete(shares, 9, axis=1), softmax(model.run(inputs)), atol=0.01)


def test_a_simulated_parent_may_be_either(dataset):
    wanted, outputs = torch.tensor([[0.4, 0.6, np.nan], [0, 1, 0]]), torch.tensor([[9, 1, 3.0]] * 2).log()
    torch.testing.assert_close(
        divided(wanted, outputs, np.array([0, 1, 1])), torch.tensor([[0.4, 0.15, 0.45], [0, 1, 0]])
    )
    spheres = dataset.take(dataset.rows["label"] == "sphere")
    targets, _ = spheres.cases(np.eye(10)[[9] * len(spheres)])
    assert targets.tolist() == np.where(spheres.is_real, 8, 9).tolist()


def test_labels_of_one_class_do_not_crowd_out_the_others(dataset):
    unlabelled = simulate_set(HABITS, 60, 0, 2).images
    data = fine_tuning.replayed(HABIT.load(START), dataset, unlabelled, [], SETTINGS).beside(
        dataset.take(dataset.is_real), SETTINGS
    )
    shares = data.weights @ np.nan_to_num(data.targets) / data.weights.sum()
    assert 0.1 < shares[8] + shares[9] < 0.17
    assert data.weights[:60].sum() > 0.08


def test_no_fold_learns_its_own_labels_and_the_bundle_keeps_their_answers(dataset, tmp_path, monkeypatch):
    seen, beside = [], fine_tuning.Replay.beside
    monkeypatch.setattr(
        fine_tuning.Replay,
        "beside",
        lambda own, learnt, settings: seen.append(set(learnt.rows["fold"])) or beside(own, learnt, settings),
    )
    recipe = fine_tuning.fine_tuning_recipe(START, SETTINGS, 60)
    tuned = fine_tuning.fine_tune(dataset, [], [], SETTINGS, recipe, HABIT)
    assert seen == [{"2"}, {"1"}, {"1", "2"}]
    save_run(tuned.trained, dataset, recipe, time.time(), tmp_path / "run", tuned)
    card = write_bundle(tmp_path / "run", dataset, "ours", HABIT, tmp_path)
    start = HABIT.load(START).card
    assert (card.parents, card.network["start_from"]) == ({"drizzle": "sphere"}, start.label)
    assert card.data.labelled_by.items() >= {"ab": 60, "model": start.data.labelled_by["model"]}.items()
    assert card.calibration.decline_above == start.calibration.decline_above
    labelled, bundle = dataset.take(dataset.is_real), ScoredModel.load(tmp_path, HABIT)
    np.testing.assert_allclose(bundle.answers(labelled), tuned.held_out, atol=1e-3)
    assert np.mean(bundle.answers(labelled).argmax(axis=1) == labelled.targets) > 0.7
    for other in (bundle.model, load_torch_model(tmp_path, HABIT, "cpu")):
        exact = HABIT.load(tmp_path, fp32=True).probabilities(labelled.images)
        assert np.abs(other.probabilities(labelled.images) - exact).mean() < 0.01


def test_simulated_labels_are_learnt_once_and_from_the_training_split_alone(dataset, monkeypatch):
    seen = []
    monkeypatch.setattr(fine_tuning, "train", lambda data, *rest: data)
    monkeypatch.setattr(fine_tuning.Replay, "beside", lambda own, learnt, settings: seen.append(learnt))
    rows = dataset.rows.assign(origin="simulated")
    rows.loc[:9, "split"] = "gate"
    recipe = fine_tuning.fine_tuning_recipe(START, SETTINGS, 60)
    assert (
        fine_tuning.fine_tune(replace(dataset, rows=rows), [], [], SETTINGS, recipe, HABIT).held_out is None
    )
    assert [each.rows["id"].tolist() for each in seen] == [rows["id"][10:60].tolist()]


def test_torchs_threads_sleep_while_they_wait(monkeypatch):
    monkeypatch.delenv("OMP_WAIT_POLICY")
    printed = run(sys.executable, "-c", "import cloudhabit.ml.training.loop", OMP_DISPLAY_ENV="verbose")
    assert "GOMP_SPINCOUNT = '0'" in printed
