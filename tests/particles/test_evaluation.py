import shutil
import sys

import pandas as pd
import pytest
from programs import run

import cloudhabit
from cloudhabit.errors import InputError


@pytest.fixture(scope="module")
def truth(demo_data):
    """The demo's labels, beside habit-fast's answers."""
    rows = cloudhabit.classify(demo_data / "campaigns").set_index("particle_id")
    return pd.read_csv(demo_data / "labels/simulated.csv").assign(
        answer=rows["habit"].array, path=rows["source"].array
    )


def test_scores_are_those_of_classify(demo_data, truth):
    table = cloudhabit.evaluate(demo_data / "labels", demo_data / "campaigns")
    fast, vgg = (row for _, row in table.iterrows())
    assert (fast["model"].split(":")[0], fast["data"], fast["count"]) == (
        "habit-fast",
        "simulated",
        len(truth),
    )
    assert fast["accuracy"] == (truth["habit"] == truth["answer"]).mean()
    assert fast["accuracy_low"] < fast["accuracy"] < fast["accuracy_high"]
    assert vgg["accuracy_gain"] == pytest.approx(vgg["accuracy"] - fast["accuracy"])
    assert vgg["accuracy_gain_low"] < vgg["accuracy_gain"] < vgg["accuracy_gain_high"]
    assert (
        table.attrs["confusion"][fast["model"]]
        == pd.crosstab(truth["habit"], truth["answer"]).to_numpy().tolist()
    )
    assert "fewer than 6 stretches" in table.attrs["notes"][0]


def test_a_mapping_renames_merges_and_leaves_out(truth, tmp_path):
    theirs = {"rimed": "Graupel", "budding_rosette": "rosette", "bullet_rosette": "rosette", "sphere": "rain"}
    labels = truth[["particle_id"]].assign(source=truth["path"], habit=truth["habit"].replace(theirs))
    labels.to_csv(path := tmp_path / "theirs.csv")
    with pytest.raises(InputError, match="No model has the class 'Graupel', 'rain', 'rosette'"):
        cloudhabit.evaluate(path)
    mapping = {"graupel": "rimed", "budding_rosette": "rosette", "bullet_rosette": "rosette", "rain": None}
    (row,) = cloudhabit.evaluate(path, models="habit-fast", mapping=mapping).to_dict("records")
    assert row["count"] == (truth["habit"] != "sphere").sum()
    assert row["support_rosette"] == truth["habit"].str.endswith("rosette").sum()
    assert row["recall_rimed"] == (truth["answer"][truth["habit"] == "rimed"] == "rimed").mean()
    with pytest.raises(InputError, match="Did you mean 'plate'"):
        cloudhabit.evaluate(path, mapping=mapping | {"plaet": "column"})


def test_the_command_scores_sorted_crops_without_torch_or_a_workspace(demo_data, truth, tmp_path):
    cloudhabit.extract(demo_data / "campaigns", crops=tmp_path / "crops")
    for key, habit in zip(truth["particle_id"], truth["habit"].replace("plate", "<b>flat"), strict=True):
        (tmp_path / "sorted" / habit).mkdir(parents=True, exist_ok=True)
        shutil.move(tmp_path / f"crops/{key}.png", tmp_path / "sorted" / habit)
    script = (
        "import sys; sys.modules.update(dict.fromkeys(['torch', 'sklearn', 'scipy', 'mlflow', 'dvc']))\n"
        "from cloudhabit.cli.main import app; app()"
    )
    command = (
        sys.executable,
        "-c",
        script,
        "evaluate",
        "sorted",
        "--model",
        "habit-fast",
        "--map",
        "plate=<b>flat",
    )
    run(*command, "-o", "scores.csv", cwd=tmp_path)
    right = truth["habit"] == truth["answer"]
    assert pd.read_csv(tmp_path / "scores.csv")["accuracy"].tolist() == [round(right.mean(), 4)]
    run(*command, "-o", "scores.html", cwd=tmp_path)
    page = (tmp_path / "scores.html").read_text(encoding="utf-8")
    assert (page.count("<img"), "<b>flat" in page, "&lt;b&gt;flat" in page) == ((~right).sum(), False, True)
    assert "overwrite" in run(*command, "-o", "sorted/scores.csv", cwd=tmp_path, status=2, COLUMNS=200)


def test_labels_of_sheets_ask_for_the_sheets(demo_data):
    with pytest.raises(InputError, match="--campaigns"):
        cloudhabit.evaluate(demo_data / "labels/simulated.csv")
