import base64
import io

import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect
from programs import serving
from skies import heic, saved, sky, turned

import cloudhabit

PHONE = {"width": 375, "height": 740}
PHOTOS = {"upright.jpg": turned(sky(size=(1200, 1600))), "small.png": saved(sky("Ac", (150, 100)))}
IN_BROWSER = """async () => {
  const sky = await import("./static/sky-answers.js");
  const models = (window.loaded ??= await sky.loadModels((route) => fetch(route)));
  const photo = await sky.readPhoto(document.getElementById("file").files[0], models.rules);
  const cover = sky.coverOf(photo, await sky.segment(photo, models), models.rules);
  return { ...(await sky.genusOf(photo, models)), ...cover };
}"""


@pytest.fixture(scope="module")
def client():
    with serving() as client:
        yield client


def ask(client, route, data, name="a.jpg"):
    return client.post(f"/v1/sky/{route}", files={"files": (name, data)}).json()["photos"][0]


def choose(page, name, data):
    page.set_input_files("#file", {"name": name, "mimeType": "image/jpeg", "buffer": data})


@pytest.mark.parametrize("answer", ["genus", "cover"])
def test_the_routes_give_the_commands_rows(client, tmp_path, answer):
    (tmp_path / "a.jpg").write_bytes(PHOTOS["upright.jpg"])
    reply = client.post(
        f"/v1/sky/{answer}", files=[("files", ("a.jpg", PHOTOS["upright.jpg"])), ("files", ("b", b"no"))]
    )
    expected = cloudhabit.classify_sky(tmp_path, answer).drop(columns="source").dropna(axis=1)
    pd.testing.assert_frame_equal(
        pd.DataFrame(reply.json()["photos"])[expected.columns], expected, check_dtype=False
    )
    assert [each["source"] for each in reply.json()["errors"]] == ["b"]
    assert client.post(f"/v1/sky/{answer}", files={"files": ("b", b"no")}).status_code == 422


def test_a_mask_comes_at_the_photos_size(client):
    uri = ask(client, "cover?masks=true", PHOTOS["upright.jpg"])["mask"]
    assert Image.open(io.BytesIO(base64.b64decode(uri.partition(",")[2]))).size == (1200, 1600)


def test_the_page_answers_as_the_server_does(client, new_tab):
    page = new_tab(client.base_url.join("/sky"))
    page.set_viewport_size(PHONE)
    for name, data in PHOTOS.items():
        served = ask(client, "genus", data) | ask(client, "cover", data)
        choose(page, name, data)
        expect(page.locator("#cover")).to_contain_text(f"{served['oktas']} okta")
        expect(page.locator("#odds tr").first).to_contain_text(f"({served['genus']})")
        answer = page.evaluate(IN_BROWSER)
        for key in ("confidence", "cloud_fraction", "thin_fraction"):
            assert answer[key] == pytest.approx(served[key], abs=0.04)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    choose(page, "grey.png", saved(sky().convert("L")))
    expect(page.locator("#warning")).to_contain_text("grey-scale")
    expect(page.locator("#result")).to_be_hidden()


def test_what_the_browser_cannot_read_goes_to_the_server_on_request(client, new_tab):
    page = new_tab(client.base_url.join("/sky"))
    choose(page, "<b>.heic", heic(sky()))
    expect(page.locator("#warning")).to_contain_text("cannot read <b>.heic")
    page.click("#send")
    expect(page.locator("#cover")).to_contain_text(f"{ask(client, 'cover', heic(sky()))['oktas']} okta")


def test_the_page_is_installable_and_works_once_the_server_is_gone(new_tab):
    with serving(CLOUDHABIT_API_KEY="secret") as client:
        page = new_tab(client.base_url.join("/sky"))
        page.fill("#key", "secret")
        page.click("#lock button")
        expect(page.locator("#state")).to_have_text("Ready, offline too")
        faults = page.context.new_cdp_session(page).send("Page.getInstallabilityErrors")[
            "installabilityErrors"
        ]
        assert {each["errorId"] for each in faults} <= {"in-incognito"}
        client.headers["Authorization"] = "Bearer secret"
        served = ask(client, "genus", PHOTOS["small.png"])
    page.context.new_cdp_session(page).send("Network.clearBrowserCache")
    page.reload()
    choose(page, "small.png", PHOTOS["small.png"])
    expect(page.locator("#odds tr").first).to_contain_text(f"({served['genus']})")
