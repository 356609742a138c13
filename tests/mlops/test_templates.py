"""The pipelines in this repository, and what a workspace gets of them."""

import ast
from dataclasses import fields
from pathlib import Path

import pytest
import yaml
from programs import run

from cloudhabit import pipeline
from cloudhabit.core.deferred import Deferred
from cloudhabit.mlops.instruments import INSTRUMENTS, TASKS
from cloudhabit.mlops.workspaces.templates import PIPELINE, template_files

ROOT = Path(__file__).parents[2]


def deps_of(text):
    return {
        name: stage.get("do", stage)["deps"]
        for name, stage in yaml.safe_load(text)["stages"].items()
        if name != "version"
    }


def rerun_by(edited, instrument):
    folder, file = ROOT / INSTRUMENTS[instrument].template, ROOT / "src/cloudhabit" / edited
    assert file.is_file()
    stages = deps_of((folder / PIPELINE).read_text())
    return {
        name
        for name, deps in stages.items()
        if any(file.is_relative_to((folder / each).resolve()) for each in deps)
    }


def test_an_edit_reruns_the_stages_that_use_it_and_trains_nothing_else():
    training = {"train", "teach", "distil"}
    assert {"extract", "classify"} <= rerun_by("core/tables/parquet.py", "cpi")
    assert training <= rerun_by("ml/training/loop.py", "cpi") & rerun_by("particles/preprocessing.py", "cpi")
    assert "train_cover" in rerun_by("sky/training/networks.py", "sky")
    for other in (
        "sky/statistics.py",
        "sky/training/networks.py",
        "lidar/channels.py",
        "service/routes/particles.py",
    ):
        assert rerun_by(other, "cpi") == set()
    for harmless in ("particles/report/report.py", "ml/figures/training.py", "core/tables/parquet.py"):
        assert not rerun_by(harmless, "cpi") & training
    assert rerun_by("particles/geometry.py", "sky") == rerun_by("sky/cover.py", "lidar") == set()


@pytest.mark.parametrize("instrument", INSTRUMENTS.values(), ids=INSTRUMENTS)
def test_the_repository_depends_on_its_source_and_a_workspace_on_the_release(instrument):
    folder, files = ROOT / instrument.template, template_files(instrument)
    own = {path for deps in deps_of((folder / PIPELINE).read_text()).values() for path in deps}
    code = [path for path in own if not path.startswith(("build/", "results/", "data"))]
    assert [path for path in code if not (folder / path).exists()] == []
    for deps in deps_of(files[PIPELINE]).values():
        assert "build/version.txt" in deps
        assert all(
            Path(path) in files for path in deps if not path.startswith(("build/", "results/", "data"))
        )


def test_the_stages_import_only_the_documented_api():
    page = (ROOT / "docs/pipeline.md").read_text(encoding="utf-8")
    for script in ROOT.glob("stages/*.py"):
        imports = [
            node
            for node in ast.walk(ast.parse(script.read_bytes()))
            if isinstance(node, ast.Import | ast.ImportFrom)
        ]
        assert set(map(ast.unparse, imports)) <= {"import sys", "from cloudhabit import pipeline"}
        assert script.stem in pipeline.__all__
    assert [
        name for name in pipeline.__all__ if f"`{name}(" not in page or not getattr(pipeline, name).__doc__
    ] == []


@pytest.mark.parametrize("record", [*INSTRUMENTS.values(), *TASKS.values()], ids=lambda each: each.name)
def test_what_a_record_names_exists(record):
    values = [getattr(record, each.name) for each in fields(record)]
    values += [inner for each in values if isinstance(each, dict) for inner in each.values()]
    named = [each for each in values if isinstance(each, Deferred)]
    assert named
    assert all(callable(each.target) for each in named)


def test_the_repository_holds_no_symlink():
    assert [
        line for line in run("git", "ls-files", "--stage", cwd=ROOT).splitlines() if line.startswith("120000")
    ] == []
