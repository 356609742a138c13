import numpy as np
import pytest

import cloudhabit
from cloudhabit.errors import InputError
from cloudhabit.learning.datasets import Dataset
from cloudhabit.learning.splits import SPLITS
from cloudhabit.ops.suites import validate_frames, validate_labels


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


def test_frames_pass_and_each_kind_of_fault_names_its_row(sheet_file, tmp_path):
    frames, page = cloudhabit.extract(sheet_file), tmp_path / "check.html"
    validate_frames([frames[:9], frames[9:]], page)
    assert "FAILS" not in page.read_text()
    frames.loc[2, "cutoff"] = 1.5
    frames.loc[4, "particle_id"] = frames.loc[5, "particle_id"]
    with pytest.raises(InputError) as failure:
        validate_frames([frames.drop(columns="focus")], page)
    assert f"{sheet_file.name}, frame {frames.loc[2, 'particle_id']}: 1.5" in str(failure.value)
    assert "ids are unique (2 rows fail)" in str(failure.value)
    assert "'missing': ['focus']" in str(failure.value)
    assert frames.loc[2, "particle_id"] in page.read_text()


def test_an_id_that_returns_in_a_later_chunk_is_caught(sheet_file, tmp_path):
    frames = cloudhabit.extract(sheet_file)
    with pytest.raises(InputError, match=r"ids are unique \(1 rows fail"):
        validate_frames([frames[:9], frames[8:]], tmp_path / "check.html")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"label": "plaet"}, r"line 3 \(Did you mean 'plate'\?\): plaet"),
        ({"id": "platetrain"}, "one label"),
        ({"group": "platetrain"}, "a group lies in one split"),
        ({"split": "holdout"}, "line 3: holdout"),
    ],
)
def test_a_bad_label_stops_the_run_and_is_named(changes, message, tmp_path):
    with pytest.raises(InputError, match=message):
        validate_labels(labelled(**changes), 1, tmp_path / "check.html")
    assert "&lt;b&gt;.csv, line 3" in (tmp_path / "check.html").read_text()


def test_thin_classes_and_flips_across_splits_stop_the_run(tmp_path):
    dataset = labelled()
    validate_labels(dataset, 1, tmp_path / "check.html")
    with pytest.raises(InputError, match="plate: 1"):
        validate_labels(dataset, 2, tmp_path / "check.html")
    dataset.images[3] = dataset.images[0][::-1]
    with pytest.raises(InputError, match="its flips lie in one split"):
        validate_labels(dataset, 1, tmp_path / "check.html")
