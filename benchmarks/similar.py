"""How many dendrites `cloudhabit.similar` finds from one, on real sheets.

python benchmarks/similar.py CAMPAIGNS

Each model-labelled dendrite in dendrites.csv is the example in turn. Frames with no label count as misses.
"""

import sys
from pathlib import Path

import pandas as pd

import cloudhabit

PAGE = 48


def main() -> None:
    rows, labels = cloudhabit.classify(sys.argv[1]), pd.read_csv(Path(__file__).with_name("dendrites.csv"))
    dendrites = labels.loc[labels["habit"] == "dendrite", "particle_id"]
    found = pd.Series(
        [
            cloudhabit.similar(rows, example, PAGE)["particle_id"].isin(dendrites).sum()
            for example in dendrites
        ]
    )
    print(f"{len(dendrites)} dendrites among {len(rows):,} frames")
    print(f"Among the {PAGE} nearest: a median of {found.median():g}, from {found.min()} to {found.max()}")
    print(f"Examples that find 20 or more: {(found >= 20).sum()}")


if __name__ == "__main__":
    main()
