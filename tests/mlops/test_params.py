from pathlib import Path

import pytest

from cloudhabit.errors import InputError
from cloudhabit.mlops.instruments import INSTRUMENTS
from cloudhabit.mlops.params import read_all_params, read_params

ROOT = Path(__file__).parents[2]


def changed(tmp_path, old, new, instrument="cpi"):
    text = (ROOT / INSTRUMENTS[instrument].template / "params.yaml").read_text()
    assert old in text
    (tmp_path / "params.yaml").write_text(text.replace(old, new))
    return read_all_params(tmp_path / "params.yaml")


def test_the_paper_profile_is_the_papers_recipe(tmp_path):
    params = changed(tmp_path, "profile: quick", "profile: paper")["habit"]
    recipe = params.recipes["vgg16"]
    assert (recipe.image_size, recipe.epochs, recipe.batch_size) == (224, 20, 64)
    assert (recipe.width, recipe.pretrained) == (1, None)
    assert (recipe.optimizer, recipe.learning_rate, recipe.schedule) == ("nesterov", 0.01, "halve_on_plateau")
    assert (len(params.networks), params.own.experiments.folds, params.own.simulate.per_class) == (
        9,
        5,
        2200,
    )


@pytest.mark.parametrize(
    ("instrument", "names"),
    [
        ("cpi", ["habit-vgg16", "habit-fast"]),
        ("sky", ["sky-genus", "sky-cover", "sky-type"]),
        ("lidar", ["lidar-scenes"]),
    ],
)
def test_one_schema_reads_every_instrument(instrument, names, tmp_path):
    tasks = changed(tmp_path, "profile: quick", "profile: standard", instrument)
    assert [each.name for params in tasks.values() for each in params.releases.values()] == names


@pytest.mark.parametrize("profile", ["quick", "standard", "paper"])
def test_the_nine_networks_meet_on_equal_terms(profile, tmp_path):
    params = changed(tmp_path, "profile: quick", f"profile: {profile}")["habit"]
    first, *others = (params.recipes[name].changed({"network": "any"}) for name in params.networks)
    assert others == [first] * 8


def test_hints_need_a_frozen_teacher(tmp_path):
    text = (ROOT / "params.yaml").read_text().replace("teacher: null", "teacher: {network: vgg16}")
    (tmp_path / "params.yaml").write_text(text.replace("distil: {}", "distil: {hints: 8}"))
    with pytest.raises(InputError, match="frozen teacher"):
        read_all_params(tmp_path / "params.yaml")


def test_the_parameters_for_the_2ds_set_are_valid():
    assert read_params("habit", ROOT / "benchmarks/2ds/params.yaml").releases["network"].name == "oap-vgg16"


@pytest.mark.parametrize(
    ("instrument", "old", "new", "message"),
    [
        ("cpi", "profile: quick", "profile: quik", "Did you mean 'quick'"),
        ("cpi", "momentum:", "momentun:", "Did you mean 'momentum'"),
        ("cpi", "stretch_s:", "strech_s:", "Did you mean 'stretch_s'"),
        ("cpi", "max_unlabelled:", "max_unlabeled:", "Did you mean 'max_unlabelled'"),
        ("cpi", "train: 0.7", "train: 0.9", "add up to 1"),
        ("cpi", "epochs: 3", "epochs: 0", "epochs: Input should be greater"),
        ("cpi", "augment: flips", "augment: track", "not an augmentation for habit"),
        (
            "cpi",
            "teacher: null\n    student:",
            "teacher: {network: vgg16, frozen: true}\n    student:",
            "a pretrained teacher",
        ),
        ("cpi", "subclasses: {}", "subclasses: {dendrite: plates}", "Did you mean 'plate'"),
        ("cpi", "subclasses: {}", "subclasses: {Plate: column}", "the same name"),
        ("cpi", "  recipe: {", "  recipe: {width: 1, ", "which is the incumbent's"),
        ("cpi", "format_version: 3", "format_version: 2", "run `cloudhabit upgrade`"),
        ("cpi", "format_version: 3", "format_version: 4", "upgrade cloudhabit"),
        ("cpi", "instrument: cpi", "instrument: cip", "not an instrument"),
        ("sky", "test_days:", "test_day:", "Did you mean 'test_days'"),
        ("sky", "  cover:", "  covers:", "must hold genus, cover, type"),
        ("sky", "    recipe: {image", "    recipes: {image", "Did you mean 'recipe'"),
        ("lidar", "network: unet2d", "network: unet3d", "not among the networks"),
        ("lidar", "int8: false", "frozen: true", "only a pretrained teacher"),
    ],
)
def test_a_bad_parameter_is_named(instrument, old, new, message, tmp_path):
    with pytest.raises(InputError, match=message):
        changed(tmp_path, old, new, instrument)
