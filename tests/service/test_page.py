import pandas as pd
import pytest
from playwright.sync_api import expect
from programs import serving
from samples import png

import cloudhabit
from cloudhabit.particles.probes.cpi.simulation.sets import simulate_set
from cloudhabit.particles.probes.known import DEFAULT_PROBE
from cloudhabit.particles.probes.probe import FOREIGN


@pytest.fixture(scope="module")
def client():
    with serving() as client:
        yield client


def test_a_sheet_is_outlined_explained_and_downloaded(client, new_tab, sheet_file):
    page, rows = new_tab(client.base_url), cloudhabit.classify(sheet_file)
    page.set_input_files(
        "#file", {"name": "=<b>.png", "mimeType": "image/png", "buffer": sheet_file.read_bytes()}
    )
    expect(page.locator("#title")).to_have_text(f"=<b>.png: {len(rows)} frames")
    page.locator("#sheet button").nth(3).click()
    expect(page.locator("#habit")).to_have_text(rows["habit"][3].replace("_", " "))
    expect(page.locator("#saliency")).to_have_attribute("data-particle", rows["particle_id"][3])
    with page.expect_download() as download:
        page.click("#download")
    table = pd.read_csv(download.value.path())
    assert (table["habit"].tolist(), table["source"][0]) == (rows["habit"].tolist(), "'=<b>.png")
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_a_bad_file_is_named_on_the_page(client, new_tab):
    page = new_tab(client.base_url)
    page.set_input_files("#file", {"name": "notes.txt", "mimeType": "text/plain", "buffer": b"hello"})
    expect(page.locator("#warning")).to_contain_text("notes.txt: not a picture")


def test_a_picture_from_elsewhere_gets_no_habit_on_the_page(client, new_tab):
    pictures = [png(image) for image in simulate_set([FOREIGN], 10, 0, seed=0).images]
    replies = [client.post("/v1/particles", files={"files": ("a.png", each)}) for each in pictures]
    flags = [reply.json()["particles"][0]["flag"] for reply in replies]
    page = new_tab(client.base_url)
    picture = pictures[flags.index(DEFAULT_PROBE.foreign_flag)]
    page.set_input_files("#file", {"name": "a.png", "mimeType": "image/png", "buffer": picture})
    expect(page.locator("#habit")).to_have_text("not a CPI particle")
    expect(page.locator("#legend")).to_be_empty()


def test_without_a_key_other_sites_are_refused(client):
    statuses = [
        client.get("/v1/models", headers=headers).status_code
        for headers in ({}, {"Host": "elsewhere.invalid"}, {"Origin": "http://elsewhere.invalid"})
    ]
    assert statuses == [200, 403, 403]
