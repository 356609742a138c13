import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_bento_installs_what_the_service_needs():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = project["optional-dependencies"]
    needed = {*project["dependencies"], *extras["serve"], *extras["registry"]} - {"cloudhabit[registry]"}
    assert set((ROOT / "serving/requirements.txt").read_text(encoding="utf-8").split()) == needed
