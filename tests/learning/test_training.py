import time
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np
import pytest
import torch
from torchvision import models

from cloudhabit.errors import InputError
from cloudhabit.ml.data.datasets import Dataset, load_dataset, save_dataset
from cloudhabit.ml.data.splits import SPLITS
from cloudhabit.ml.export.bundling import write_bundle
from cloudhabit.ml.networks.architectures import NETWORKS, build
from cloudhabit.ml.networks.classical import CLASSIFIERS
from cloudhabit.ml.recipe import Distillation, Recipe
from cloudhabit.ml.training import frozen
from cloudhabit.ml.training.distillation import Pictures, ask, distil
from cloudhabit.ml.training.loop import training_data_from
from cloudhabit.ml.training.losses import picture_loss
from cloudhabit.ml.training.optimizers import orthogonalised
from cloudhabit.ml.training.runs import fit, save_run
from cloudhabit.ml.training.starting import start_from
from cloudhabit.models.preprocessing import stretch_square
from cloudhabit.particles.experiments import trials
from cloudhabit.particles.experiments.saliency import explain
from cloudhabit.particles.instrument import HABIT
from cloudhabit.particles.outline import find_outlines
from cloudhabit.particles.probes.cpi.outline_training import RECIPE as OUTLINE_RECIPE
from cloudhabit.particles.probes.cpi.outline_training import train_outline_model
from cloudhabit.particles.probes.cpi.simulation import silhouettes
from cloudhabit.particles.probes.cpi.simulation.sets import FOREIGN, simulate_set
from cloudhabit.sky.instrument import SKY_TYPE
from cloudhabit.sky.sky_types import SKY_TYPES, type_in_mask, with_sky_area
from cloudhabit.sky.training.simulation import generate_samples

GreyRecipe = partial(Recipe, preprocessing="stretch_and_orient")
RECIPE = GreyRecipe(network="fast", width=0.5, image_size=32, epochs=5, batch_size=16, samples_per_epoch=320)


@pytest.fixture(scope="module")
def dataset():
    return simulate_set(["bullet_rosette", "sphere"], 60, 15, 0)


@pytest.fixture(scope="module")
def trained(dataset):
    return fit(dataset, RECIPE, HABIT)


@pytest.mark.parametrize("network", NETWORKS)
def test_every_network_runs_narrowed(network):
    built = build(GreyRecipe(network=network, width=0.125, pooled_head=True), HABIT, 5)
    assert built(torch.zeros(2, 1, 64, 64, dtype=torch.uint8)).shape == (2, 5)


def test_a_very_narrow_resnet_learns(dataset):
    record = fit(dataset, RECIPE.changed({"network": "resnet18", "width": 0.0625, "batch_size": 32}), HABIT)
    held = dataset.split("test")
    assert np.mean(record.logits(held.images).argmax(axis=1) == held.targets) > 0.8


def test_a_briefly_trained_efficientnet_tells_pictures_apart(dataset):
    changes = {"network": "efficientnet_b0", "width": 0.25, "epochs": 2, "optimizer": "adamw"}
    record = fit(dataset, RECIPE.changed(changes | {"learning_rate": 0.003}), HABIT)
    held = dataset.split("test")
    assert np.mean(record.logits(held.images).argmax(axis=1) == held.targets) > 0.8


def test_a_pooled_vgg16_can_keep_its_sixteen_layers():
    built = build(GreyRecipe(network="vgg16", width=0.25, pooled_head=True, head_width=2048), HABIT, 9)
    shapes = [tuple(each.shape) for each in built.parameters() if each.ndim > 1]
    assert (len(shapes), shapes[-3:]) == (16, [(512, 128), (512, 512), (9, 512)])


@pytest.mark.parametrize("name", ["convnext_atto", "vit_tiny_patch16_224"])
def test_a_frozen_teacher_takes_either_kind_of_network(name, dataset):
    network = build(GreyRecipe(network="any", pretrained=name, image_size=64), HABIT, 0, download=False)
    wholes = np.array([whole for whole, _ in frozen.embed(network.eval(), dataset.images[:3])])
    assert (len(wholes), len(np.unique(wholes, axis=0))) == (3, 3)


def test_the_outline_network_is_trained_and_exported(tmp_path):
    train_outline_model(tmp_path, 60, OUTLINE_RECIPE.changed({"epochs": 1, "samples_per_epoch": 1600}))
    photos = [silhouettes.shaded(np.random.default_rng([3, number])) for number in range(9)]
    outlines = find_outlines([photo.levels for photo in photos], [0] * 9, tmp_path)
    assert np.median(list(map(silhouettes.overlap, outlines, photos, strict=True))) > 0.9


def test_at_full_width_a_network_is_torchvisions_but_for_its_grey_input():
    ours, theirs = (
        build(GreyRecipe(network="resnet18"), HABIT, 9).body.state_dict(),
        models.resnet18(num_classes=9).state_dict(),
    )
    assert [name for name in theirs if ours[name].shape != theirs[name].shape] == ["conv1.weight"]


def test_training_learns_and_is_seeded(dataset, trained):
    test = dataset.split("test")
    assert np.mean(trained.logits(test.images).argmax(axis=1) == test.targets) > 0.9
    assert fit(dataset, RECIPE, HABIT).history == trained.history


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
    assert fit(dataset, recipe, HABIT).history[-1]["validation_accuracy"] > 0.9


def test_consistency_adds_the_gap_between_the_answers_to_one_picture():
    logits, wanted = torch.tensor([[0.5, 0.5], [0.9, 0.1]]).log(), torch.eye(2)[[0, 0]]
    plain, consistent = (
        picture_loss(logits + 3, wanted, 0, RECIPE.changed({"consistency": k}))[0] for k in (0, 2)
    )
    assert float(consistent - plain) == pytest.approx(0.4 * np.log(9))


def test_consistency_shows_each_picture_twice_in_a_row(dataset):
    seen = []
    task = replace(HABIT, augmentations={"spy": lambda *batch: seen.append(batch[0]) or batch})
    fit(
        dataset,
        RECIPE.changed({"consistency": 1, "augment": "spy", "epochs": 1, "samples_per_epoch": 16}),
        task,
    )
    assert len(seen[0]) == 32
    assert torch.equal(seen[0][::2], seen[0][1::2])


def test_weighted_sampling_draws_classes_equally():
    rows = [
        {"label": "a", "origin": "real"},
        {"label": "a", "origin": "simulated"},
        {"label": "b", "origin": "real"},
    ]
    data = training_data_from(
        Dataset.of(rows, [np.zeros((2, 2))] * 3, "ab"), GreyRecipe(network="fast", real_weight=4)
    )
    assert data.weights == pytest.approx([0.4, 0.1, 0.5])


def test_a_dataset_comes_back_from_its_file(dataset, tmp_path):
    save_dataset(dataset, tmp_path / "set.parquet")
    loaded = load_dataset(tmp_path / "set.parquet")
    assert (loaded.describe(), loaded.classes, loaded.images[7].shape) == (
        dataset.describe(),
        dataset.classes,
        dataset.images[7].shape,
    )


def test_a_bundles_weights_are_trained_further(dataset, trained, tmp_path):
    save_run(trained, dataset, RECIPE, time.time(), tmp_path / "run")
    write_bundle(tmp_path / "run", dataset, "tiny", HABIT, tmp_path / "bundle")
    recipe = RECIPE.changed({"start_from": str(tmp_path / "bundle"), "epochs": 1, "learning_rate": 1e-9})
    for before, after in zip(
        *(each.network.parameters() for each in (trained, fit(dataset, recipe, HABIT))), strict=True
    ):
        torch.testing.assert_close(after, before, atol=1e-3, rtol=1e-3)
    with pytest.raises(InputError, match="whose layers differ"):
        fit(dataset, recipe.changed({"width": 1}), HABIT)
    with pytest.raises(InputError, match="whose classes are aggregate, budding_rosette"):
        fit(dataset, recipe.changed({"start_from": "habit-fast"}), HABIT)


@pytest.mark.parametrize("name", HABIT.named_models)
def test_a_bundled_model_can_be_started_from_with_more_outputs(name):
    model, images = HABIT.load(HABIT.named_models[name], fp32=True), simulate_set(["plate"], 8, 0, 1).images
    recipe = Recipe.of(model.card)
    network = build(recipe, HABIT, 20)
    start_from(HABIT.named_models[name], network, Dataset.of([], [], model.card.classes))
    inputs = model.feed.inputs(images)
    np.testing.assert_allclose(
        network.eval()(torch.from_numpy(inputs))[:, :10].detach(), model.run(inputs), atol=0.05
    )


def test_a_distilled_bundle_classifies_and_declines(dataset, trained, tmp_path):
    foreign = simulate_set([FOREIGN], 80, 10, 0)
    mix = Distillation(teacher_share=1, foreign_share=0.3, views=20)
    recipe = RECIPE.model_copy(update={"schedule": "cosine", "learning_rate": 0.03})
    pictures = Pictures(dataset, dataset.split("gate").images, foreign.split("train").images)
    student = distil(ask(trained, 1, pictures, mix), pictures, mix, recipe, HABIT)
    save_run(student, dataset, recipe, time.time(), tmp_path / "student")
    write_bundle(tmp_path / "student", dataset, "tiny", HABIT, tmp_path / "bundle")
    model, test = HABIT.load(tmp_path / "bundle"), dataset.split("test")
    assert np.mean(model.logits(test.images).argmax(axis=1) == test.targets) > 0.85
    assert np.mean(model.logits(foreign.split("test").images).argmax(axis=1) == 2) >= 0.7
    assert "simulation alone" in model.card.label


def test_small_pictures_are_learnt_and_served_at_their_own_size(dataset, tmp_path):
    shrunk = [stretch_square(image, 24) if at % 2 else image for at, image in enumerate(dataset.images)]
    dataset = replace(dataset, images=shrunk)
    recipe = RECIPE.model_copy(update={"image_size": 64, "small_size": 32, "schedule": "cosine"})
    save_run(fit(dataset, recipe, HABIT), dataset, recipe, time.time(), tmp_path / "run")
    write_bundle(tmp_path / "run", dataset, "tiny", HABIT, tmp_path / "bundle")
    model, test = HABIT.load(tmp_path / "bundle"), dataset.split("test")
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
    guesses, gradients, grad_cams = explain(
        trained.network.cpu(), torch.from_numpy(trained.network.feed.inputs(test.images))
    )
    assert np.mean(guesses == test.targets) > 0.9
    assert gradients.shape == grad_cams.shape == (len(test), 32, 32)
    assert gradients.std() > 0 < grad_cams.std()


def test_a_frozen_teachers_student_learns_its_features_and_drops_them(dataset, monkeypatch):
    """Thumbnails stand in for the transformer's features, so that nothing is downloaded."""
    monkeypatch.setattr(frozen, "backbone", lambda recipe, task: None)
    monkeypatch.setattr(
        frozen, "embed", lambda _, images: ((stretch_square(each, 8).ravel(), None) for each in images)
    )
    monkeypatch.setattr(frozen, "MAX_SIMULATED", 100)
    teacher = fit(dataset, RECIPE.changed({"frozen": True, "ensemble": [{"image_size": 48}]}), HABIT)
    pictures, mix = (
        Pictures(dataset, dataset.split("gate").images, []),
        Distillation(teacher_share=1, hints=4),
    )
    answers, test = ask(teacher, 1, pictures, mix), dataset.split("test")
    assert answers.features.shape == (120 + 30, 2 * 64)
    np.testing.assert_allclose(
        answers.features[:120], teacher.features(dataset.split("train").images), atol=1e-5
    )
    logits = distil(answers, pictures, mix, RECIPE, HABIT).logits(test.images)
    assert (logits.shape[1], np.mean(logits.argmax(axis=1) == test.targets) > 0.85) == (2, True)


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_a_classical_classifiers_bundle_answers_as_scikit_learn_does(name, tmp_path):
    samples = generate_samples(120)
    rows = [
        {"label": type_in_mask(each.truth), "split": SPLITS[max(at % 6 - 2, 0)]}
        for at, each in enumerate(samples)
    ]
    photos = Dataset.of(rows, [with_sky_area(each.photo.pixels, each.truth) for each in samples], SKY_TYPES)
    recipe = Recipe(network=name, preprocessing="sky_statistics", image_size=64)
    trained = fit(photos, recipe, SKY_TYPE)
    save_run(trained, photos, recipe, time.time(), tmp_path / "run")
    write_bundle(tmp_path / "run", photos, "types", SKY_TYPE, tmp_path / "bundle")
    answers = SKY_TYPE.load(tmp_path / "bundle").probabilities(photos.images).argmax(axis=1)
    assert answers.tolist() == trained.pipeline.predict(trained.feed.inputs(photos.images)).tolist()
    assert len(set(answers)) == len(SKY_TYPES)
