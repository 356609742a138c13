"""`cloudhabit label`, on the demo with the labels of all but one sheet taken away."""

import shutil

import pandas as pd
import pytest
import yaml
from PIL import Image
from programs import run, serving

from cloudhabit.ml.data.datasets import load_dataset
from cloudhabit.particles.probes.cpi.simulation.sets import simulate_set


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
    (folder / "data/labels/rimed").mkdir()
    Image.fromarray(simulate_set(["column"], 1, 0, seed=0).images[0]).save(folder / "data/labels/rimed/a.png")
    return folder


def cards(client, **query):
    return client.post("/search", json={"query": query, "count": 200}).raise_for_status().json()["cards"]


def give(client, card, habit, **more):
    asked = {"ids": [card["particle_id"]], "habit": habit, "by": "A. Keeper"} | more
    return client.post("/labels", json=asked).raise_for_status().json()["decision_id"]


def test_labels_disputes_and_a_new_class_reach_the_pipeline(workspace):
    params = workspace / "params.yaml"
    with serving("--no-browser", command="label", cwd=workspace) as client:
        assert client.get("/about").json()["view"] == "queue"
        disputed = cards(client, view="disputed")
        (loose,) = [card for card in disputed if card["source"].endswith("rimed/a.png")]
        assert list(client.post("/pictures", json=[loose["particle_id"]]).json()) == [loose["particle_id"]]
        sphere = next(
            card for card in disputed if (card["habit"], card["labels"][0]["habit"]) == ("sphere", "column")
        )
        give(client, sphere, "sphere", reviewed=True)
        give(client, loose, "rimed", reviewed=True)
        assert len(cards(client, view="disputed")) == len(disputed) - 2

        plate, clashing = cards(client, view="queue", habits=["plate"])[:2]
        client.post("/labels/withdraw", json={"decision_id": give(client, plate, "dendirte", parent="plate")})
        give(client, plate, "Dendrite", parent="plate")
        assert yaml.safe_load(params.read_text())["labels"]["subclasses"] == {"dendrite": "plate"}
        assert {card["habit"] for card in cards(client, view="queue")[:5]} == {"plate"}
        assert plate["particle_id"] not in [card["particle_id"] for card in cards(client, view="disputed")]
        give(client, clashing, "plate")
        give(client, clashing, "column", by="B")
    assert "clashing labels of 1 frames" in run("dvc", "repro", "dataset", cwd=workspace)
    rows = load_dataset(workspace / "build/habit/dataset.parquet").rows.set_index("id")
    assert rows.loc[
        [plate["particle_id"], sphere["particle_id"]], ["label", "labelled_by"]
    ].to_numpy().tolist() == [
        ["dendrite", "A. Keeper"],
        ["sphere", "A. Keeper"],
    ]
    assert clashing["particle_id"] not in rows.index


def test_the_rules_suggest_without_a_model_and_held_out_labels_are_not_disputed(workspace):
    ledger = pd.read_csv(workspace / "splits.csv", skiprows=1)
    held = ledger.loc[ledger["split"] == "gate", "id"].iloc[0]
    with serving("--model", "rules", "--no-browser", command="label", cwd=workspace) as client:
        assert client.get("/about").json()["model"] == "the geometric rules"
        assert len({card["habit"] for card in cards(client, view="queue")}) > 3
        before = client.post("/search", json={}).json()
        (card,) = cards(client, where=f"particle_id == '{held}'")
        give(client, card, "rimed" if card["habit"] == "column" else "column")
        after = client.post("/search", json={}).json()
    assert (after["views"]["disputed"], after["withheld"]) == (
        before["views"]["disputed"],
        before["withheld"] + 1,
    )
