import shutil
import sys

import pandas as pd
import pytest
from PIL import Image
from programs import run
from typer.testing import CliRunner

import cloudhabit
from cloudhabit import errors
from cloudhabit.cli.main import app
from cloudhabit.core import parallel
from cloudhabit.particles.runs import batch


def call(*arguments, status=0):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def test_bad_files_are_named_and_cost_no_other_row(sheet_file, tmp_path):
    folder = tmp_path / "flight"
    folder.mkdir()
    shutil.copy(sheet_file, folder)
    for name, data in {
        "empty.png": b"",
        "cut.png": sheet_file.read_bytes()[:9000],
        "notes.txt": b"hello",
    }.items():
        (folder / name).write_bytes(data)
    printed = call("classify", folder, tmp_path / "gone.png", "-o", tmp_path / "rows.csv", status=3)
    for notice in (
        "empty.png: the file is empty",
        "cut.png: the picture is damaged",
        "notes.txt: not a picture",
        "gone.png",
    ):
        assert notice in printed
    assert (
        pd.read_csv(tmp_path / "rows.csv")["habit"].tolist()
        == cloudhabit.classify(sheet_file)["habit"].tolist()
    )


def test_a_failed_run_leaves_the_earlier_output(tmp_path):
    (tmp_path / "rows.csv").write_text("earlier")
    assert "no usable frame" in call("extract", tmp_path / "gone.png", "-o", tmp_path / "rows.csv", status=1)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize(
    "wrong",
    [["-o", "rows.xls"], ["-o", "a.csv", "--utc-offset", "CDT"], ["-o", "a.csv", "--pixel-size", "0"]],
)
def test_a_wrong_call_is_status_2(wrong, sheet_file):
    assert "Invalid value" in call("extract", sheet_file, *wrong, status=2)


def test_a_sheet_given_twice_is_counted_once(sheet_file, tmp_path):
    Image.open(sheet_file).convert("RGB").save(tmp_path / "copy", "BMP")
    assert "Counted once" in call("extract", sheet_file, tmp_path / "copy", "-o", tmp_path / "rows.parquet")
    assert len(pd.read_parquet(tmp_path / "rows.parquet")) == len(cloudhabit.extract(sheet_file))


def test_crops_are_the_frames(sheet_file, tmp_path):
    call("extract", sheet_file, "-o", tmp_path / "rows.csv", "--crops", tmp_path / "crops")
    row = pd.read_csv(tmp_path / "rows.csv").iloc[5]
    box = tuple(map(int, (row.x, row.y, row.x + row.width, row.y + row.height)))
    expected = Image.open(sheet_file).crop(box)
    assert Image.open(tmp_path / "crops" / f"{row.particle_id}.png").tobytes() == expected.tobytes()


def test_two_workers_give_the_rows_of_one(demo_data, monkeypatch):
    monkeypatch.setattr(batch, "JOB_PARTS", 1)
    monkeypatch.setattr(parallel, "MIN_JOBS", 2)
    one, two = (cloudhabit.classify(demo_data / "campaigns", workers=count) for count in (1, 2))
    pd.testing.assert_frame_equal(one, two, check_exact=True)


def test_each_campaign_can_have_its_own_clock(demo_data, tmp_path):
    for campaign, sheet in zip("ab", sorted(demo_data.glob("campaigns/*/*.png")), strict=False):
        (tmp_path / campaign).mkdir()
        shutil.copy(sheet, tmp_path / campaign)
    extract = ["extract", tmp_path, "-o", tmp_path / "rows.csv", "--utc-offset", "a=-5"]
    assert "'b' has no UTC offset" in call(*extract, status=1)
    call(*extract, "--utc-offset", "1")
    firsts = pd.read_csv(tmp_path / "rows.csv").groupby("campaign")["time"].first()
    assert firsts.tolist() == ["2020-01-15T17:00:00.000Z", "2020-01-15T11:01:00.000Z"]


def test_the_air_is_joined_and_a_wrong_clock_is_told(demo_data, sheet_file, tmp_path):
    extract = ["extract", sheet_file, "-o", tmp_path / "rows.csv", "--state", demo_data / "aircraft"]
    assert "--utc-offset 0" in call(*extract, "--utc-offset", "3")
    assert pd.read_csv(tmp_path / "rows.csv")["air_temperature_c"].isna().all()
    call(*extract, "--utc-offset", "0")
    assert pd.read_csv(tmp_path / "rows.csv")["air_temperature_c"][0] == -11


def test_a_missing_extra_prints_its_install_line(monkeypatch):
    monkeypatch.setattr(errors, "find_spec", lambda _: None)
    assert "pip install '.[serve]'" in call("serve", status=1)


def test_help_is_light_and_classifying_needs_no_torch(sheet_file):
    loaded = "import sys; print(sorted({'numpy', 'torch', 'mlflow'} & set(sys.modules)))"
    assert run(sys.executable, "-c", f"import cloudhabit.cli.main; {loaded}").strip() == "[]"
    assert (
        run(
            sys.executable, "-c", f"import cloudhabit; cloudhabit.classify({str(sheet_file)!r}); {loaded}"
        ).strip()
        == "['numpy']"
    )


def test_init_refuses_a_folder_in_use(tmp_path):
    (tmp_path / "thesis.tex").touch()
    assert "not empty" in call("init", tmp_path, status=1)


def test_the_shell_completes_commands():
    variables = {"_CLOUDHABIT_COMPLETE": "complete_bash", "COMP_WORDS": "cloudhabit sky c", "COMP_CWORD": 2}
    assert run("cloudhabit", **variables).split() == ["cover"]
