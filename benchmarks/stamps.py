"""Check the times read from real sheets against the file names, the headers and their own order.

Usage: python benchmarks/stamps.py CAMPAIGNS_FOLDER
"""

import argparse
import time
from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from cloudhabit.particles.frames import FrameTime
from cloudhabit.particles.probes.cpi.clock.fonts import STAMP_LINE_PITCH
from cloudhabit.particles.probes.cpi.clock.lines import DOUBT
from cloudhabit.particles.probes.cpi.clock.text import SheetHeader, Stamp, page_of, read_header, read_stamps
from cloudhabit.particles.probes.cpi.clock.times import (
    continue_exposure,
    read_clock,
    time_in_name,
)
from cloudhabit.particles.probes.cpi.pictures import decode
from cloudhabit.particles.probes.cpi.sheets import Box, find_frames

# Every font's stamp ends this far below its frame.
STAMP_BOTTOM = 2 * STAMP_LINE_PITCH + 1
COVERED_ROWS = (1, 2, 3, 4, 5, 6, 7)


@dataclass(frozen=True)
class Sheet:
    path: Path
    header: SheetHeader
    stamps: list[Stamp | None]
    times: list[FrameTime]
    covered: Counter[tuple[int, str]]
    cpu_s: float


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("campaigns", type=Path, help="a folder with one folder of PNG sheets per campaign")
    paths = sorted(parser.parse_args().campaigns.glob("*/*.png"), key=flight_order)
    if not paths:
        parser.error("there are no sheets; name the folder that holds the campaigns' folders")
    sheets = [read_sheet(path) for path in paths]

    counts = {path.parent.name: Counter[str]() for path in paths}
    previous = FrameTime(None, None)
    for sheet, following in zip(sheets, [*sheets[1:], None], strict=True):
        times = continue_exposure(previous, sheet.times)
        previous = times[-1] if times else previous
        campaign = counts[sheet.path.parent.name]
        campaign.update(count_stamps(sheet) | cross_check(sheet) | check_name(sheet, following))
        campaign.update(f"time_source: {when.source}" for when in times)
    table = pd.DataFrame(counts).fillna(0).astype(int).sort_index()
    print(table.assign(all=table.sum(axis=1)).to_string())

    print("\nLegible stamps read again with their bottom rows covered:")
    covered = pd.Series(sum((sheet.covered for sheet in sheets), Counter())).unstack(fill_value=0)
    print(covered.reindex(columns=["same", "illegible", "different"], fill_value=0).to_string())
    print(f"\n{1000 * np.mean([sheet.cpu_s for sheet in sheets]):.2f} ms of CPU time a sheet")


def flight_order(path: Path) -> tuple[Path, datetime, str]:
    return path.parent, time_in_name(path.name) or datetime.min, path.name


def read_sheet(path: Path) -> Sheet:
    levels = decode(path.read_bytes()).levels
    boxes = find_frames(levels)
    page = page_of(levels, boxes)
    header, stamps = read_header(page), read_stamps(page, boxes)
    start = time.process_time()
    times = read_clock(levels, boxes, path.name).times
    cpu_s = time.process_time() - start
    return Sheet(path, header, stamps, times, read_covered(levels, boxes, stamps), cpu_s)


def read_covered(
    levels: np.ndarray, boxes: list[Box], stamps: list[Stamp | None]
) -> Counter[tuple[int, str]]:
    outcomes: Counter[tuple[int, str]] = Counter()
    for rows in COVERED_ROWS:
        covers = [Box(box.x, box.y + box.height + STAMP_BOTTOM - rows, 60, rows) for box in boxes]
        for whole, cut in zip(stamps, read_stamps(page_of(levels, boxes + covers), boxes), strict=True):
            if whole is None or whole.since_midnight is None:
                continue
            legible = cut is not None and cut.since_midnight is not None
            outcomes[rows, "same" if cut == whole else "different" if legible else "illegible"] += 1
    return outcomes


def count_stamps(sheet: Sheet) -> dict[str, int]:
    texts = [stamp.text for stamp in sheet.stamps if stamp]
    return {
        "sheets": 1,
        "sheets with a date": sheet.header.midnight is not None,
        "sheets with a first time": sheet.header.first is not None,
        "stamps": len(texts),
        "stamps in doubt": sum(DOUBT in text for text in texts),
        "stamps with ***": sum("*" in text for text in texts),
    }


def cross_check(sheet: Sheet) -> dict[str, int]:
    stamped = [when.time for when in sheet.times if when.time and when.source == "stamp"]
    steps = [later - earlier for earlier, later in pairwise(stamped)]
    checks = {
        "order: steps": len(steps),
        "order: steps back": sum(step < timedelta(0) for step in steps),
        "order: steps back by over 0.1 s": sum(step < timedelta(seconds=-0.1) for step in steps),
    }
    if sheet.header.first and sheet.times and sheet.times[0].source == "stamp":
        first = stamped[0].replace(microsecond=0)
        agrees = sheet.header.first in (first, first.replace(second=0))
        checks[f"header: first stamp {'agrees' if agrees else 'differs'}"] = 1
    return checks


def check_name(sheet: Sheet, following: Sheet | None) -> dict[str, int]:
    named = time_in_name(sheet.path.name)
    last = next((stamp for stamp in reversed(sheet.stamps) if stamp), None)
    upcoming = following.stamps[0] if following and following.stamps else None
    if named is None or last is None:
        return {}
    if last.could_be(named):
        return {"name: equals the last stamp": 1}
    if upcoming and upcoming.could_be(named):
        return {"name: equals the next sheet's first stamp": 1}
    return {"name: equals neither": 1}


if __name__ == "__main__":
    main()
