import shutil
import sys
import tomllib
from contextlib import suppress
from pathlib import Path

import bentoml
import httpx
import yaml
from programs import free_port, run, started, wait_for

import cloudhabit

ROOT = Path(__file__).parents[1]
CHAMPION = "models:/habit-vgg16@champion"


def listed(name):
    return set((ROOT / "serving" / name).read_text(encoding="utf-8").split())


def test_the_bento_installs_what_the_service_needs():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = project["optional-dependencies"]
    needed = {*project["dependencies"], *extras["serve"], *extras["registry"]} - {"cloudhabit[registry]"}
    assert (listed("requirements.txt"), listed("requirements-gpu.txt")) == (needed, set(extras["gpu"]))


def test_a_bento_serves_the_champion_with_no_registry(trained, sheet_file, tmp_path):
    workspace, built, away = shutil.copytree(trained, tmp_path / "w"), tmp_path / "built", tmp_path / "away"
    run("cloudhabit", "models", "export", CHAMPION, tmp_path / "champion", cwd=workspace)
    run(sys.executable, ROOT / "serving/pack.py", CHAMPION, cwd=workspace, BENTOML_HOME=built)
    run("bentoml", "export", "cloudhabit:latest", tmp_path / "a.tar", BENTOML_HOME=built)
    shutil.rmtree(workspace)
    shutil.rmtree(built)

    run("bentoml", "import", tmp_path / "a.tar", BENTOML_HOME=away)
    (described,) = away.glob("bentos/cloudhabit/*/bento.yaml")
    bento = yaml.safe_load(described.read_text(encoding="utf-8"))
    assert bento["services"][0]["config"]["resources"] == {"gpu": 1}
    assert listed("requirements-gpu.txt") < set(bento["image"]["python_requirements"].split())

    url = f"http://127.0.0.1:{(port := free_port())}"
    command = ("bentoml", "serve", "cloudhabit:latest", "--host", "127.0.0.1", "--port", port)

    def ready():
        with suppress(httpx.TransportError):
            return httpx.get(f"{url}/readyz", trust_env=False).is_success

    with started(*command, cwd=tmp_path, BENTOML_HOME=away, CLOUDHABIT_JOBS=tmp_path / "jobs") as server:
        wait_for(ready, server)
        with bentoml.SyncHTTPClient(url, timeout=120) as client:
            rows = client.classify(files=[sheet_file])["particles"]
    columns = ["particle_id", "habit", "model"]
    expected = cloudhabit.classify(sheet_file, model=tmp_path / "champion")[columns].to_dict("records")
    assert [{name: row[name] for name in columns} for row in rows] == expected


def test_packing_without_a_registry_says_so(tmp_path):
    packing = (sys.executable, ROOT / "serving/pack.py", CHAMPION)
    assert "no model registry" in run(*packing, cwd=tmp_path, status=1, BENTOML_HOME=tmp_path)
