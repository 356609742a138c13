"""The labelling page, on the demo with the labels of all but one sheet taken away."""

import shutil

import pandas as pd
import pytest
from playwright.sync_api import expect
from programs import run, serving

from cloudhabit.ml.data.datasets import load_dataset
from cloudhabit.particles.labels.decisions import DECISIONS_FILE, read_decisions


@pytest.fixture(scope="module")
def workspace(trained, tmp_path_factory):
    folder = shutil.copytree(trained, tmp_path_factory.mktemp("labelling") / "flights")
    shutil.rmtree(folder / "build/habit/champion")
    path = folder / "data/labels/simulated.csv"
    labels, splits = (
        pd.read_csv(path),
        pd.read_csv(folder / "splits.csv", skiprows=1).set_index("id")["split"],
    )
    trained_on = labels[labels["particle_id"].map(splits) == "train"]
    kept = trained_on[trained_on["source"] == trained_on["source"].iloc[0]].copy()
    kept.loc[kept["habit"] == "sphere", "habit"] = "column"
    kept.to_csv(path, index=False)
    return folder


def current_id(page):
    return page.locator(".current img").get_attribute("alt")


def test_two_tabs_label_undo_and_settle_a_dispute_and_the_pipeline_sees_it(workspace, new_tab):
    def saved():
        return [
            (each.particle_id, each.habit)
            for each in read_decisions(workspace / "data/labels" / DECISIONS_FILE)
        ]

    with serving("--by", "A. Keeper", "--no-browser", command="label", cwd=workspace) as client:
        one, two = new_tab(client.base_url), new_tab(client.base_url)
        first = current_id(one)
        for key in "7" + " " * 29:  # faster than the replies come, and on to the next page
            one.keyboard.press(key)
        expect(one.locator("#status")).to_have_text("30 saved as A. Keeper")
        two.keyboard.press("d")
        expect(two.locator(".current")).to_contain_text("labelled column")
        disputed = current_id(two)
        two.keyboard.press("9")
        expect(two.locator("#status")).to_have_text("1 saved as A. Keeper")
        before = saved()
        one.keyboard.press("u")
        expect(one.locator("#status")).to_have_text("29 saved as A. Keeper")
        assert saved() == [(first, "plate"), *before[1:29], (disputed, "sphere")]
        assert len(dict(saved())) == 30
        one.set_viewport_size({"width": 375, "height": 700})
        assert one.evaluate("document.documentElement.scrollWidth") == 375
        assert client.post("/decisions", json={"particle_id": first, "habit": "=1"}).status_code == 422
    assert "Running stage 'dataset'" in run("dvc", "repro", "dataset", cwd=workspace)
    rows = load_dataset(workspace / "build/habit/dataset.parquet").rows.set_index("id")
    assert rows.loc[[first, disputed], ["label", "labelled_by"]].to_numpy().tolist() == [
        ["plate", "A. Keeper"],
        ["sphere", "A. Keeper"],
    ]


def test_the_rules_suggest_without_a_model(workspace):
    with serving("--model", "rules", "--no-browser", command="label", cwd=workspace) as client:
        reply = client.get("/frames?view=new").json()
    assert reply["suggester"] == "the geometric rules"
    assert len({frame["suggestion"] for frame in reply["frames"]}) > 3


def test_a_new_subclass_is_offered_among_its_parents_frames(workspace):
    params, labels = workspace / "params.yaml", workspace / "data/labels/simulated.csv"
    params.write_text(params.read_text().replace("subclasses: {}", "subclasses: {dendrite: plate}"))
    labels.write_text(labels.read_text().replace(",plate,", ",dendrite,"))
    with serving("--no-browser", command="label", cwd=workspace) as client:
        new, disputed = (client.get(f"/frames?view={view}").json() for view in ("new", "disputed"))
    assert (new["classes"][-1], new["suggester"].split(":")[0]) == ("dendrite", "habit-fast")
    assert {frame["suggestion"] for frame in new["frames"][:5]} == {"plate"}
    assert ("dendrite", "plate") not in [
        (frame["label"], frame["suggestion"]) for frame in disputed["frames"]
    ]
