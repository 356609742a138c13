"""`cloudhabit explore` in Chromium, on the demo's sheets in a zip."""

import re
import shutil
import zipfile

import pandas as pd
import pytest
from playwright.sync_api import expect
from programs import run, serving, wait_for

import cloudhabit
from cloudhabit.particles.labels.decisions import DECISIONS_FILE, read_decisions


@pytest.fixture(scope="module")
def table(demo_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("explored")
    shutil.make_archive(folder / "=<b>", "zip", demo_data / "campaigns")
    state = ["--state", demo_data / "aircraft", "--utc-offset=0"]
    run("cloudhabit", "classify", "=<b>.zip", *state, "--workers=1", "-o", "t.csv", cwd=folder)
    return folder / "t.csv"


@pytest.fixture(scope="module")
def rows(table):
    return cloudhabit.read_table(table)[0].set_index("particle_id", drop=False)


def exploring(table, *arguments, **settings):
    """Outside any workspace. After `make run` this repository is one, and would get the labels."""
    return serving(table, *arguments, "--no-browser", command="explore", cwd=table.parents[1], **settings)


@pytest.fixture(scope="module")
def client(table):
    with exploring(table, "--by", "A") as client:
        yield client


@pytest.fixture
def saved(table):
    path = table.with_name(DECISIONS_FILE)
    path.unlink(missing_ok=True)
    return lambda: read_decisions(path)


def shown(page):
    return page.locator(".card img").evaluate_all("images => images.map(image => image.alt)")


def open_view(page, view):
    page.click(f"#views button[value={view}]")
    expect(page.locator(f"#views button[value={view}]")).to_have_attribute("aria-pressed", "true")


def test_filters_histograms_details_and_downloads(client, new_tab, rows):
    page = new_tab(client.base_url)
    page.check("#habits input[value=plate]")
    page.fill("#by-d_max_um input >> nth=0", "150")
    page.keyboard.press("Enter")
    page.select_option("#flags select[name=size_lower_bound]", "false")
    page.select_option("#sort", "confidence")
    large = rows[(rows["d_max_um"] >= 150) & (rows["cutoff"] == 0)]
    plates = large[large["habit"] == "plate"].sort_values("confidence")
    expect(page.locator("#total")).to_have_text(f"{len(plates)} frames")
    expect(page.locator("#direction")).to_contain_text("rising")
    assert rows.loc[shown(page), "confidence"].tolist() == plates["confidence"].tolist()[:48]
    expect(page.locator("#habits label:has([value=column]) output")).to_have_text(
        str(sum(large["habit"] == "column"))
    )
    bars = page.locator("#by-confidence .bars div").evaluate_all("bars => bars.map(bar => bar.title)")
    assert sum(int(re.search(r": (\d+)", title)[1]) for title in bars) == len(plates)

    page.locator(".card").first.click()
    first = rows.loc[shown(page)[0]]
    expect(page.locator("#habit")).to_have_text(f"plate, {first['d_max_um']:,.0f} µm")
    expect(page.locator("#detail polygon")).to_have_attribute("points", re.compile(r"\d"))
    expect(page.locator("#odds tr").first).to_contain_text(f"{100 * first['confidence']:.0f}")
    expect(page.locator("#measures")).to_contain_text("=<b>.zip")
    expect(page.locator(".sheet i")).to_be_visible()
    sheet, box = (page.locator(f".sheet {tag}").bounding_box() for tag in ("img", "i"))
    assert (box["y"] - sheet["y"]) / sheet["height"] == pytest.approx(first["y"] / 1024, abs=0.005)
    bar, picture = (page.locator(f"#detail .picture {part}").bounding_box() for part in (".scale i", "img"))
    length_um = int(page.inner_text("#detail .scale").split()[0])
    assert bar["width"] / picture["width"] == pytest.approx(
        length_um / 2.3 / max(first["width"], first["height"]), rel=0.01
    )

    with page.expect_download() as download:
        page.select_option("#download", "csv")
    assert set(pd.read_csv(download.value.path())["particle_id"]) == set(plates.index)
    page.locator(".card input").nth(1).click()
    with page.expect_download() as download:
        page.select_option("#download", "zip")
    assert zipfile.ZipFile(download.value.path()).namelist() == [f"{shown(page)[1]}.png"]

    page.fill("#where", "dmax_um > 1")
    page.keyboard.press("Enter")
    expect(page.locator("#warning")).to_contain_text("Did you mean 'd_max_um'")
    page.click("#clear")
    expect(page.locator("#warning")).to_be_hidden()
    page.locator("#by-d_max_um .bars div").nth(-3).drag_to(page.locator("#by-d_max_um .bars div").last)
    expect(page.locator("#filtering")).to_have_text(": 1 set")
    least = float(page.input_value("#by-d_max_um input >> nth=0"))
    page.reload()
    expect(page.locator("#total")).to_have_text(f"{sum(rows['d_max_um'] >= least)} frames")
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_plates_are_split_from_one_example(client, new_tab, rows, table, saved):
    page = new_tab(client.base_url)
    page.check("#habits input[value=plate]")
    expect(page.locator("#filtering")).to_have_text(": 1 set")
    page.locator(".card").nth(2).click()
    example = shown(page)[2]
    page.keyboard.press("m")
    expect(page.locator(".card img").first).to_have_attribute("alt", example)
    nearest = cloudhabit.similar(table, example, len(rows)).query("habit == 'plate'")["particle_id"]
    assert shown(page)[1:5] == nearest.tolist()[:4]
    page.locator(".card input").first.click()
    page.locator(".card").nth(4).click(modifiers=["Shift"])
    page.click("#like")
    expect(page.locator("#unlike")).to_contain_text("5 examples")
    page.click("#new-class")
    page.fill("#class-name", "Dendrite")
    page.keyboard.press("Enter")
    expect(page.locator("#status")).to_have_text("Labelled 5 frames as dendrite.")
    page.click("#select-all")
    page.click("#classes button[value=plate]")
    expect(page.locator("#others")).to_contain_text("5 of these")
    page.click("#replacing button[value=keep]")
    plates = sum(rows["habit"] == "plate")
    expect(page.locator("#mine")).to_contain_text(f"{plates} labelled")
    given = pd.DataFrame(saved()).value_counts(["habit", "parent", "method"]).to_dict()
    assert given == {("dendrite", "plate", "bulk"): 5, ("plate", "", "bulk"): plates - 5}
    assert "'=<b>.zip" in table.with_name(DECISIONS_FILE).read_text()
    expect(page.locator("#views button[value=disputed]")).to_have_text("Disputed (0)")
    page.keyboard.press("u")
    expect(page.locator("#mine")).to_have_text("5 labelled by")


def test_labels_are_given_once_and_found_again_after_a_reload(client, new_tab, rows, saved):
    page = new_tab(client.base_url)
    open_view(page, "queue")
    first = shown(page)[0]
    against = "rimed" if rows.loc[first, "habit"] == "sphere" else "sphere"
    page.dblclick(f"#classes button[value={against}]")
    for _ in range(50):  # faster than the replies come, and on to the next page
        page.keyboard.press(" ")
    expect(page.locator("#mine")).to_have_text("51 labelled by")
    assert [each.method for each in saved()] == ["chosen"] + ["accepted"] * 50
    assert [each.habit for each in saved()] == [
        against,
        *(rows.loc[each.particle_id, "habit"] for each in saved()[1:]),
    ]
    page.reload()
    expect(page.locator("#mine")).to_have_text("51 labelled by")
    page.press("#undo", "Enter")
    expect(page.locator("#mine")).to_have_text("50 labelled by")
    page.press("#views button[value=disputed]", "Enter")
    expect(page.locator("#total")).to_have_text("1 frame")
    caption = page.inner_text(".card figcaption")
    assert (shown(page), len(saved()), "%" in caption, "µm" in caption) == ([first], 50, False, True)
    page.click("#classes button[value=aggregate]")
    expect(page.locator("#views button[value=disputed]")).to_have_text("Disputed (0)")
    page.locator(".card").click()
    page.click("#given button")
    expect(page.locator("#mine")).to_have_text("49 labelled by")


def test_two_people_get_other_frames_and_a_clash_outlasts_a_restart(client, new_tab, table, saved):
    one = new_tab(client.base_url)
    with exploring(table, "--by", "B") as other:
        two = new_tab(other.base_url)
        for page in (one, two):
            open_view(page, "queue")
        assert len({*shown(one), *shown(two)}) == 96
        held = shown(one)
        one.goto("about:blank")
        wait_for(
            lambda: (
                other.post("/search", json={"query": {"view": "queue"}}).json()["cards"][0]["particle_id"]
                == held[0]
            ),
            seconds=20,
        )
        one.goto(str(client.base_url))
        for page, key in ((one, "1"), (two, "4")):
            open_view(page, "all")
            page.locator(".card").first.click()
            page.keyboard.press(key)
            expect(page.locator("#mine")).to_have_text("1 labelled by")
        expect(two.locator(".clash")).to_contain_text("A: aggregateB: column")
    two.click("#views button[value=clashes]")
    expect(two.locator("#warning")).to_contain_text("does not answer")
    with exploring(table, port=other.base_url.port):
        open_view(two, "clashes")
        two.keyboard.press("1")
        expect(two.locator("#views button[value=clashes]")).to_have_text("Clashes (0)")
    assert [(each.labelled_by, each.habit, each.reviewed) for each in saved()] == [
        ("A", "aggregate", ""),
        ("B", "column", ""),
        ("B", "aggregate", "yes"),
    ]


def test_names_that_a_spreadsheet_would_run_are_refused(client, rows, saved):
    for wrong in ({"habit": "=1+1"}, {"by": "=A1"}, {"habit": "fern", "parent": "tree"}, {"ids": ["none"]}):
        asked = {"ids": [rows.index[0]], "habit": "plate", "by": "A"} | wrong
        assert client.post("/labels", json=asked).status_code == 422
    assert saved() == []


@pytest.mark.parametrize("column", ["d_max_um", "time", "air_temperature_c", "habit", "flag"])
def test_cards_are_sorted_either_way_with_empty_cells_last(client, rows, column):
    for descending in (False, True):
        cards = client.post(
            "/search", json={"query": {"sort": column, "descending": descending}, "count": 200}
        ).json()["cards"]
        found = rows.loc[[card["particle_id"] for card in cards], column]
        assert (
            found.dropna().tolist()
            == rows[column].sort_values(ascending=not descending).head(200).dropna().tolist()
        )
        assert found.isna().is_monotonic_increasing
