"""Splitting dendrites from plates with 40 labels: python benchmarks/dendrites.py SHEETS WORK [SEED]...

dendrites.csv gives each plate of labels/cpi.csv a second look. It is model-labelled.
A dendrite there is a planar crystal with separate arms, or a piece that shows such arms.
`unsure` marks notched sector plates and lone tips, which could be either.
"""

import json
import sys
from pathlib import Path

import pandas as pd
from common import make_workspace, reproduce

import cloudhabit

LABELS = 40


def trial(sheets: Path, labels: pd.DataFrame, workspace: Path, seed: int) -> list[dict]:
    """Labels come from the training split's stretches. No model has learnt from those that are scored."""
    clear = labels[
        (labels["split"] == "train") & labels["habit"].isin(["plate", "dendrite"]) & labels["sure"]
    ]
    given = clear.sample(LABELS, random_state=seed)[["particle_id", "habit", "labelled_by"]]
    make_workspace(workspace, sheets, {"networks": ["vgg16"], "labels.subclasses": {"dendrite": "plate"}})
    reproduce(workspace, given, "register")
    verdicts = json.loads((workspace / "build/verdicts.json").read_bytes())
    held, rows = labels[labels["split"] != "train"], []
    models = [workspace / "build/habit/bundles" / role for role in ("network", "fast")]
    for frames, chosen in (("all", held), ("clear", held[held["sure"]])):
        chosen.to_csv(path := workspace.with_suffix(".csv"), index=False)
        for row in cloudhabit.evaluate(path, sheets, models).to_dict("records"):
            name = row["model"].partition(":")[0]
            facts = {"model": name, "frames": frames, "passed": not verdicts[name]["verdict"]["objections"]}
            facts["dendrites_given"] = (given["habit"] == "dendrite").sum()
            rows.append(
                facts | {key: row[f"{key}_dendrite"] for key in ("support", "precision", "recall", "f1")}
            )
            print(seed, rows[-1], flush=True)
    return rows


def main(sheets: Path, work: Path, seeds: list[int]) -> None:
    here = Path(__file__).parent
    labels = pd.read_csv(here.parent / "labels/cpi.csv").drop(columns=["votes", "unsure"])
    second = pd.read_csv(here / "dendrites.csv", index_col="particle_id").reindex(labels["particle_id"])
    second.index = labels.index
    labels = labels.assign(habit=second["habit"].fillna(labels["habit"]), sure=second["unsure"].isna())
    work.mkdir(parents=True, exist_ok=True)
    table = pd.DataFrame(row for seed in seeds for row in trial(sheets, labels, work / f"seed-{seed}", seed))
    print(table.groupby(["model", "frames"]).agg(["mean", "min", "max"]).T.astype(float).round(2).to_string())


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve(), list(map(int, sys.argv[3:])) or [0, 1, 2])
