from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import torch
from torchvision import models

from cloudhabit.learning import trials
from cloudhabit.learning.architectures import NETWORKS, build
from cloudhabit.learning.bundling import write_bundle
from cloudhabit.learning.datasets import Dataset, load_dataset, save_dataset
from cloudhabit.learning.distillation import distil
from cloudhabit.learning.optimizers import orthogonalised
from cloudhabit.learning.recipe import Distillation, Recipe
from cloudhabit.learning.runs import fit, logits_of, save_run
from cloudhabit.learning.saliency import explain
from cloudhabit.learning.training import inputs_for, lesson_from
from cloudhabit.models.preprocessing import stretch_square
from cloudhabit.models.runtime import load_model
from cloudhabit.particles.simulation.sets import FOREIGN, simulate_set

RECIPE = Recipe(network="fast", width=0.5, image_size=32, epochs=5, batch_size=16, samples_per_epoch=320)


@pytest.fixture(scope="module")
def dataset():
    return simulate_set(["bullet_rosette", "sphere"], 60, 15, 0)


@pytest.fixture(scope="module")
def trained(dataset):
    return fit(dataset, RECIPE)


@pytest.mark.parametrize("network", NETWORKS)
def test_every_network_runs_narrowed(network):
    built = build(Recipe(network=network, width=0.125, pooled_head=True), 5)
    assert built(torch.zeros(2, 1, 64, 64, dtype=torch.uint8)).shape == (2, 5)


def test_at_full_width_a_network_is_torchvisions_but_for_its_grey_input():
    ours, theirs = (
        build(Recipe(network="resnet18"), 9).body.state_dict(),
        models.resnet18(num_classes=9).state_dict(),
    )
    assert [name for name in theirs if ours[name].shape != theirs[name].shape] == ["conv1.weight"]


def test_training_learns_and_is_seeded(dataset, trained):
    test = dataset.split("test")
    assert np.mean(logits_of(trained, test).argmax(axis=1) == test.targets) > 0.9
    assert fit(dataset, RECIPE).history == trained.history


def test_the_rate_halves_exactly_when_validation_stops_improving(trained):
    best, halvings = -1, 0
    for epoch, following in pairwise(trained.history):
        stalled = epoch["validation_accuracy"] <= best
        assert following["learning_rate"] == epoch["learning_rate"] / (2 if stalled else 1)
        best, halvings = max(best, epoch["validation_accuracy"]), halvings + stalled
    assert halvings


@pytest.mark.parametrize("shape", [(16, 144), (144, 16)])
def test_muon_evens_out_a_gradients_singular_values(shape):
    gradient = 50 * torch.randn(shape, generator=torch.Generator().manual_seed(0))
    assert torch.linalg.svdvals(orthogonalised(gradient)).tolist() == pytest.approx([1] * 16, abs=0.35)


def test_muon_learns(dataset):
    recipe = RECIPE.model_copy(update={"optimizer": "muon", "schedule": "cosine", "epochs": 2})
    assert fit(dataset, recipe).history[-1]["validation_accuracy"] > 0.9


def test_weighted_sampling_draws_classes_equally():
    rows = [
        {"label": "a", "origin": "real"},
        {"label": "a", "origin": "simulated"},
        {"label": "b", "origin": "real"},
    ]
    lesson = lesson_from(
        Dataset.of(rows, [np.zeros((2, 2))] * 3, "ab"), Recipe(network="fast", real_weight=4)
    )
    assert lesson.weights == pytest.approx([0.4, 0.1, 0.5])


def test_a_dataset_comes_back_from_its_file(dataset, tmp_path):
    save_dataset(dataset, tmp_path / "set.parquet")
    loaded = load_dataset(tmp_path / "set.parquet")
    assert (loaded.describe(), loaded.classes, loaded.images[7].shape) == (
        dataset.describe(),
        dataset.classes,
        dataset.images[7].shape,
    )


def test_a_distilled_bundle_classifies_and_declines(dataset, trained, tmp_path):
    save_run(trained, dataset, tmp_path / "teacher")
    foreign = simulate_set([FOREIGN], 80, 10, 0)
    mix = Distillation(teacher_share=1, foreign_share=0.3, views=20)
    recipe = RECIPE.model_copy(update={"schedule": "cosine", "learning_rate": 0.03})
    student = distil(
        tmp_path / "teacher", dataset, dataset.split("gate"), foreign.split("train"), recipe, mix
    )
    save_run(student, dataset, tmp_path / "student")
    write_bundle(tmp_path / "student", dataset, "tiny", "habit", tmp_path / "bundle")
    model, test = load_model(tmp_path / "bundle"), dataset.split("test")
    assert np.mean(model.logits(test.images).argmax(axis=1) == test.targets) > 0.85
    assert np.mean(model.logits(foreign.split("test").images).argmax(axis=1) == 2) >= 0.7
    assert "simulation alone" in model.card.label


def test_small_pictures_are_learnt_and_served_at_their_own_size(dataset, tmp_path):
    shrunk = [stretch_square(image, 24) if at % 2 else image for at, image in enumerate(dataset.images)]
    dataset = replace(dataset, images=shrunk)
    recipe = RECIPE.model_copy(update={"image_size": 64, "small_size": 32, "schedule": "cosine"})
    save_run(fit(dataset, recipe), dataset, tmp_path / "run")
    write_bundle(tmp_path / "run", dataset, "tiny", "habit", tmp_path / "bundle")
    model, test = load_model(tmp_path / "bundle"), dataset.split("test")
    assert model.card.preprocessing.small_size == 32
    assert np.mean(model.logits(test.images).argmax(axis=1) == test.targets) > 0.9


def test_folds_score_each_training_picture_once_and_never_learn_it(dataset):
    scored = []
    for learnt, held in trials.folds(dataset, 3):
        assert not set(learnt.rows["id"]) & set(held.rows["id"])
        scored += held.rows["id"].tolist()
    assert sorted(scored) == sorted(dataset.split("train").rows["id"])


def test_only_flipping_before_the_split_leaks(dataset):
    for divide, leaks in ((trials.flipped_before_split, True), (trials.flipped_after_split, False)):
        learnt, held = divide(dataset)
        assert bool(set(learnt.rows["id"]) & set(held.rows["id"])) is leaks


def test_saliency_maps_cover_the_picture(dataset, trained):
    test = dataset.split("test")
    guesses, gradients, grad_cams = explain(trained.network.cpu(), inputs_for(test.images, RECIPE))
    assert np.mean(guesses == test.targets) > 0.9
    assert gradients.shape == grad_cams.shape == (len(test), 32, 32)
    assert gradients.std() > 0 < grad_cams.std()
