"""The report in Chromium."""

import shutil

import pytest
from PIL import Image
from playwright.sync_api import expect

import cloudhabit
from cloudhabit.particles.report.report import write_report


def test_the_menu_the_numbers_and_a_saved_figure(browser, demo_data, tmp_path):
    for campaign, sheet in zip("AB", sorted(demo_data.glob("campaigns/*/*.png")), strict=False):
        (tmp_path / campaign).mkdir()
        shutil.copy(sheet, tmp_path / campaign)
    rows = cloudhabit.classify([tmp_path / "A", tmp_path / "B"])
    rows.drop(columns=["time", "aspect_ratio"]).to_parquet(tmp_path / "t.parquet")
    write_report(tmp_path / "t.parquet", tmp_path / "report.html")
    page = browser.new_page(viewport={"width": 1280, "height": 900})
    page.goto((tmp_path / "report.html").as_uri())
    page.select_option(".chooser select", label="B")
    sources = page.locator("#gallery figure:visible td:last-child").all_text_contents()
    assert {source.split("/")[-2] for source in sources} == {"B"}

    figure = page.locator("figure[data-name$=habit_against_size]:visible")
    figure.locator("summary").click()
    expect(figure.locator("table")).to_be_visible()
    for width in (375, 1280):
        page.set_viewport_size({"width": width, "height": 900})
        assert figure.locator(".scroll").evaluate("box => box.scrollWidth <= box.clientWidth")
    with page.expect_download() as png:
        figure.get_by_text("PNG").click()
    saved = Image.open(png.value.path())
    assert (saved.width, saved.info["dpi"][0]) == pytest.approx((5.2 * 300, 300), rel=0.002)
    with page.expect_download() as svg:
        figure.get_by_text("SVG").click()
    assert "Lines are 95 % intervals" in svg.value.path().read_text("utf-8")
