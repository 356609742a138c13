import json
import shutil

import great_expectations as gx
import numpy as np
import pytest

import cloudhabit
from cloudhabit.errors import InputError
from cloudhabit.ml.data.datasets import Dataset
from cloudhabit.ml.data.splits import SPLITS
from cloudhabit.mlops.validation.checkpoints import Checkpoints
from cloudhabit.mlops.validation.checks import validate_frames, validate_labels
from cloudhabit.mlops.workspaces.templates import TEMPLATES
from cloudhabit.particles.columns import EXTRACTED

COLUMNS = [column.name for column in EXTRACTED]


@pytest.fixture
def checkpoints(tmp_path):
    shutil.copytree(TEMPLATES / "gx", tmp_path / "gx")
    return Checkpoints(tmp_path)


def labelled(**changes):
    rows = [
        {
            "id": f"{label}{split}",
            "group": f"{label}{split}",
            "label": label,
            "split": split,
            "origin": "real",
        }
        for label in ("plate", "rimed")
        for split in SPLITS
    ]
    rows = [row | {"source": f"<b>.csv, line {line}"} for line, row in enumerate(rows, 2)]
    rows[1] |= changes
    images = [np.random.default_rng(seed).integers(0, 255, (4, 5), np.uint8) for seed in range(len(rows))]
    return Dataset.of(rows, images, ["plate", "rimed"])


def test_frames_pass_and_each_kind_of_fault_names_its_row(sheet_file, checkpoints, tmp_path):
    frames, page = cloudhabit.extract(sheet_file), tmp_path / "check.html"
    validate_frames(checkpoints, [frames[:9], frames[9:]], COLUMNS, page)
    assert "FAILS" not in page.read_text()
    frames.loc[2, "cutoff"] = 1.5
    frames.loc[4, "particle_id"] = frames.loc[5, "particle_id"]
    with pytest.raises(InputError) as failure:
        validate_frames(checkpoints, [frames.drop(columns="focus")], COLUMNS, page)
    assert f"{sheet_file.name}, frame {frames.loc[2, 'particle_id']}: 1.5" in str(failure.value)
    assert "ids are unique (2 rows fail)" in str(failure.value)
    assert "'missing': ['focus']" in str(failure.value)
    assert frames.loc[2, "particle_id"] in page.read_text()


def test_an_id_that_returns_in_a_later_chunk_is_caught(sheet_file, checkpoints, tmp_path):
    frames = cloudhabit.extract(sheet_file)
    with pytest.raises(InputError, match=r"ids are unique \(1 rows fail"):
        validate_frames(checkpoints, [frames[:9], frames[8:]], COLUMNS, tmp_path / "check.html")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"label": "plaet"}, r"line 3 \(Did you mean 'plate'\?\): plaet"),
        ({"id": "platetrain"}, "one label"),
        ({"group": "platetrain"}, "a group lies in one split"),
        ({"split": "holdout"}, "line 3: holdout"),
    ],
)
def test_a_bad_label_stops_the_run_and_is_named(changes, message, checkpoints, tmp_path):
    with pytest.raises(InputError, match=message):
        validate_labels(checkpoints, labelled(**changes), 1, tmp_path / "check.html")
    assert "&lt;b&gt;.csv, line 3" in (tmp_path / "check.html").read_text()


def test_thin_classes_and_flips_across_splits_stop_the_run(checkpoints, tmp_path):
    dataset = labelled()
    validate_labels(checkpoints, dataset, 1, tmp_path / "check.html")
    with pytest.raises(InputError, match=r"has 2 training pictures.*\s+plate: 1"):
        validate_labels(checkpoints, dataset, 2, tmp_path / "check.html")
    dataset.images[3] = dataset.images[0][::-1]
    with pytest.raises(InputError, match="its flips lie in one split"):
        validate_labels(checkpoints, dataset, 1, tmp_path / "check.html")


def test_a_user_adds_an_expectation_with_great_expectations_or_an_editor(sheet_file, checkpoints, tmp_path):
    suite = gx.get_context(mode="file", project_root_dir=tmp_path).suites.get("frames")
    suite.add_expectation(gx.expectations.ExpectColumnValuesToBeBetween(column="d_max_um", max_value=100))
    stored = json.loads((path := tmp_path / "gx/expectations/frames.json").read_bytes())
    stored["expectations"] += [
        {"type": "expect_column_mean_to_be_between", "kwargs": {"column": "cutoff", "min_value": 0.9}},
        {"type": "expect_column_values_to_not_be_null", "kwargs": {"column": "tmie"}},
    ]
    path.write_text(json.dumps(stored))
    frames = cloudhabit.extract(sheet_file)
    with pytest.raises(InputError) as failure:
        validate_frames(checkpoints, [frames], COLUMNS, tmp_path / "check.html")
    assert f"max_value=100.0) ({(frames['d_max_um'] > 100).sum()} rows fail)" in str(failure.value)
    assert f"found {frames['cutoff'].mean()}" in str(failure.value)
    assert 'The column "tmie"' in str(failure.value)


@pytest.mark.parametrize(
    ("old", "new"), [("to_be_unique", "to_be_unqiue"), ("{", ""), ('"column"', '"colum"')]
)
def test_a_suite_with_a_slip_stops_the_run_and_is_named(old, new, checkpoints, tmp_path):
    path = tmp_path / "gx/expectations/labels.json"
    path.write_text(path.read_text().replace(old, new, 1))
    with pytest.raises(InputError, match=r"labels\.json"):
        validate_labels(checkpoints, labelled(), 1, tmp_path / "check.html")
