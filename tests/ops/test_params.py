import pytest

from cloudhabit.errors import InputError
from cloudhabit.ops.fingerprints import fingerprint
from cloudhabit.ops.params import read_params
from cloudhabit.ops.workspace import TEMPLATE


def changed(tmp_path, old, new):
    (tmp_path / "params.yaml").write_text((TEMPLATE / "params.yaml").read_text().replace(old, new))
    return read_params(tmp_path / "params.yaml")


def test_the_paper_profile_is_the_papers_recipe(tmp_path):
    params = changed(tmp_path, "profile: quick", "profile: paper")
    recipe = params.network_recipe("vgg16")
    assert (recipe.image_size, recipe.epochs, recipe.batch_size, recipe.width, recipe.pretrained) == (
        224,
        20,
        64,
        1,
        None,
    )
    assert (recipe.optimizer, recipe.learning_rate, recipe.schedule) == ("nesterov", 0.01, "halve_on_plateau")
    assert (len(params.networks), params.chosen.experiments.folds) == (9, 5)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("profile: quick", "profile: quik", "Did you mean 'quick'"),
        ("momentum:", "momentun:", "Did you mean 'momentum'"),
        ("stretch_s:", "strech_s:", "Did you mean 'stretch_s'"),
        ("train: 0.7", "train: 0.9", "add up to 1"),
        ("epochs: 4", "epochs: 0", "epochs: Input should be greater"),
    ],
)
def test_a_bad_parameter_is_named(old, new, message, tmp_path):
    with pytest.raises(InputError, match=message):
        changed(tmp_path, old, new)


def test_a_stage_depends_on_the_code_that_it_runs_and_no_other():
    train, extract = (fingerprint(TEMPLATE / "stages" / name) for name in ("train.py", "extract.py"))
    assert {"train.py", "learning/training.py", "models/preprocessing.py"} <= set(train)
    assert not [name for name in train if name.startswith(("particles/", "reports/"))]
    assert {"particles/geometry.py", "particles/roi/blocks.py", "particles/clock/glyphs.txt"} <= set(extract)
    assert "learning/training.py" not in extract
