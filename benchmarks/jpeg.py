"""How far JPEG copies of real sheets change the table: python benchmarks/jpeg.py CAMPAIGNS [QUALITY...]"""

import sys
import tempfile
from pathlib import Path

from PIL import Image

import cloudhabit

PLACE = ["name", "x", "y", "width", "height"]


def table_of(paths):
    table = cloudhabit.classify(paths)
    return table.assign(name=table["source"].map(lambda source: Path(source).stem))


def main():
    sheets = sorted(Path(sys.argv[1]).rglob("*.png"))
    exact = table_of(sheets)
    for quality in map(int, sys.argv[2:] or (95, 75)):
        with tempfile.TemporaryDirectory() as scratch:
            for sheet in sheets:
                Image.open(sheet).convert("RGB").save(Path(scratch, f"{sheet.stem}.jpg"), quality=quality)
            copied = table_of([Path(scratch, f"{sheet.stem}.jpg") for sheet in sheets])
        both = exact.merge(copied, on=PLACE, suffixes=("", "_copy"))
        large = both[both["d_max_um"] > 100]
        change = (large["d_max_um_copy"] / large["d_max_um"] - 1).abs()
        same_time = both["time"].astype(str).fillna("") == both["time_copy"].astype(str).fillna("")
        print(
            f"quality {quality}: {len(both):,} of {len(exact):,} frames, and {len(copied) - len(both)} more; "
            f"same time {same_time.mean():.2%}, "
            f"same habit {(both['habit'] == both['habit_copy']).mean():.1%}; "
            f"median change of size above 100 µm {change.median():.2%}"
        )


if __name__ == "__main__":
    main()
