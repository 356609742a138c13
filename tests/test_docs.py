import re
import runpy
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_columns_page_is_up_to_date():
    page = (ROOT / "docs/table.md").read_text(encoding="utf-8")
    assert runpy.run_path(str(ROOT / "docs/generate_columns.py"))["refreshed"](page) == page


def test_links_between_pages_lead_somewhere():
    pages = [ROOT / "README.md", ROOT / "labels/README.md", *ROOT.glob("docs/*.md")]
    links = [
        page.parent / link
        for page in pages
        for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    ]
    assert links
    assert [link for link in links if not link.exists()] == []
