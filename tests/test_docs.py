import re
import runpy
import shutil
import sys
from pathlib import Path

import pytest
from programs import run
from skies import sky

from cloudhabit.lidar.training.simulation import write_generated

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "labels/README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = re.compile(r"^```(sh|python) quick\n(.*?)^```", re.MULTILINE | re.DOTALL)


def test_the_columns_page_is_up_to_date():
    page = (ROOT / "docs/table.md").read_text(encoding="utf-8")
    assert runpy.run_path(str(ROOT / "docs/generate_columns.py"))["refreshed"](page) == page


def test_links_between_pages_lead_somewhere():
    links = [
        page.parent / link
        for page in PAGES
        for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    ]
    assert links
    assert [link for link in links if not link.exists()] == []


@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(page.read_text("utf-8"))], ids=lambda page: page.name
)
def test_the_quick_examples_run(page, demo_data, tmp_path):
    """Blocks that are marked `quick` run in a folder with the files that they name, all simulated."""
    shutil.copytree(demo_data / "campaigns/simulated", tmp_path / "campaigns/MC3E")
    (tmp_path / "sheets").symlink_to(tmp_path / "campaigns/MC3E")
    (tmp_path / "aircraft").symlink_to(demo_data / "aircraft")
    shutil.copy(demo_data / "labels/simulated.csv", tmp_path / "labels.csv")
    (tmp_path / "photos").mkdir()
    for hour in (10, 11):
        sky(seed=hour).save(tmp_path / f"photos/20240601_{hour}0000.jpg")
    write_generated(tmp_path, 1, 5)
    for file, name in zip(sorted(tmp_path.glob("*.hdf")), ("L1B.hdf", "VFM.hdf"), strict=True):
        file.rename(tmp_path / name)
    for language, code in EXAMPLE.findall(page.read_text("utf-8")):
        run(*(("bash", "-ec") if language == "sh" else (sys.executable, "-c")), code, cwd=tmp_path)
    named = re.findall(r" -o (\S+)", "".join(code for _, code in EXAMPLE.findall(page.read_text("utf-8"))))
    assert [name for name in named if not (tmp_path / name).exists()] == []
