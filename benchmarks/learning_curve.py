"""What a new campaign's labels gain: python benchmarks/learning_curve.py SHEETS WORK [SEED]...

SHEETS is the folder of campaigns that labels/README.md describes. Models that never saw IPHEx are trained
in WORK, in over an hour of one core. Then, for each seed, a workspace gets more and more of IPHEx's labels.
"""

import json
import shutil
import sys
from pathlib import Path

import pandas as pd
from common import make_workspace, reproduce

import cloudhabit

CAMPAIGN, COUNTS, ROLES = "IPHEx", (100, 300, 1000), {"network": "habit-vgg16", "fast": "habit-fast"}
SHORTER = {"distil.views": 8000, "student.epochs": 8, "network_student.epochs": 7}


def train_without(sheets: Path, labels: pd.DataFrame, work: Path) -> Path:
    """As the bundled models are trained, but for less long."""
    if not (bundles := work / "without/build/habit/bundles").exists():
        shutil.copytree(sheets, work / "others", ignore=shutil.ignore_patterns(CAMPAIGN), dirs_exist_ok=True)
        changes = {f"profiles.standard.{key}": value for key, value in SHORTER.items()}
        make_workspace(
            work / "without", work / "others", changes | {"profile": "standard", "fine_tune": None}
        )
        reproduce(work / "without", labels, "bundle", "bundle_fast")
    return bundles


def curve(sheets: Path, own: pd.DataFrame, starts: Path, work: Path, seed: int) -> pd.DataFrame:
    """Labels come from the stretches of train and validation, and the others are scored."""
    is_held, workspace = own["split"].isin(["gate", "test"]), work / f"seed-{seed}"
    own[is_held].to_csv(held := work / "held.csv", index=False)
    pool = own.loc[~is_held, ["particle_id", "habit", "labelled_by"]].sample(frac=1, random_state=seed)
    first = {role: str(starts / role) for role in ROLES}
    make_workspace(workspace, sheets / CAMPAIGN, {"networks": ["vgg16"], "release.first_champions": first})
    rows, serving = [], {}
    for count in COUNTS:
        reproduce(workspace, pool.head(count), "register")
        verdicts = json.loads((workspace / "build/verdicts.json").read_bytes())
        for role, name in ROLES.items():
            models = [starts / role, workspace / "build/habit/bundles" / role]
            start, candidate = cloudhabit.evaluate(held, sheets / CAMPAIGN, models).to_dict("records")
            if passed := not verdicts[name]["verdict"]["objections"]:
                serving[role] = candidate
            scored = {"start": start, "candidate": candidate, "champion": serving.get(role, start)}
            rows.append(
                {"model": name, "seed": seed, "labels": count, "passed": passed}
                | {
                    who + suffix: each[key]
                    for who, each in scored.items()
                    for suffix, key in (("", "accuracy"), ("_f1", "macro_f1"))
                }
            )
            print(rows[-1], flush=True)
    return pd.DataFrame(rows)


def main(sheets: Path, work: Path, seeds: list[int]) -> None:
    labels = pd.read_csv(Path(__file__).parents[1] / "labels/cpi.csv")
    is_own = labels["source"].str.startswith(CAMPAIGN)
    starts = train_without(sheets, labels[~is_own], work)
    for seed in seeds:
        if not (path := work / f"seed-{seed}.csv").exists():
            curve(sheets, labels[is_own], starts, work, seed).to_csv(path, index=False)
    table = pd.concat(map(pd.read_csv, work.glob("seed-*.csv")))
    table["errors_gone"] = (table["champion"] - table["start"]) / (1 - table["start"])
    print(
        table.drop(columns="seed")
        .groupby(["model", "labels"])
        .agg(["mean", "min", "max"])
        .astype(float)
        .T.round(3)
        .to_string()
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve(), list(map(int, sys.argv[3:])) or [0, 1, 2])
