"""Measure how `cloudhabit classify` grows: with workers, on a Dask cluster, and with the count of frames.

Usage: python benchmarks/scale.py CAMPAIGNS workers|memory
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from common import CLOUDHABIT, cost_of, multiply_sheets
from distributed import LocalCluster
from PIL import Image

from cloudhabit.particles.probes.cpi.sheets import find_frames

WORKERS_FRAMES = 50_000
MEMORY_FRAMES = (100_000, 1_000_000)
FULLEST_SHEETS = 8


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("campaigns", type=Path)
    parser.add_argument("what", choices=["workers", "memory"])
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        (workers if given.what == "workers" else memory)(
            sorted(given.campaigns.rglob("*.png")), Path(scratch)
        )


def workers(sheets: list[Path], scratch: Path) -> None:
    frames = multiply_sheets(sheets, WORKERS_FRAMES, scratch / "sheets")
    classify = (CLOUDHABIT, "classify", scratch / "sheets", "-o")
    one, two = (cost_of(*classify, scratch / f"{cores}.parquet", cores=cores) for cores in (1, 2))
    same = (scratch / "1.parquet").read_bytes() == (scratch / "2.parquet").read_bytes()
    print(f"{frames:,} frames. One worker: {frames / one.seconds:,.0f} frames/s")
    print(f"Two workers: {one.seconds / two.seconds:.2f} times as fast; the same file: {same}")
    with LocalCluster(2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        spread = cost_of(*classify, scratch / "dask.parquet", "--scheduler", cluster.scheduler_address)
    print(f"Two Dask workers: {one.seconds / spread.seconds:.2f} times as fast")
    print(f"The command that feeds them: {frames / spread.own_cpu_s:,.0f} frames for each second of its CPU")


def memory(sheets: list[Path], scratch: Path) -> None:
    """The sheets with the most frames keep a million of them within a few GB."""
    fullest = sorted(sheets, key=lambda sheet: -len(find_frames(np.asarray(Image.open(sheet)))))[
        :FULLEST_SHEETS
    ]
    for wanted in MEMORY_FRAMES:
        frames = multiply_sheets(fullest, wanted, scratch / "sheets")
        for suffix in ("parquet", "csv", "nc"):
            cost = cost_of(CLOUDHABIT, "classify", scratch / "sheets", "-o", scratch / f"table.{suffix}")
            print(
                f"{frames:>9,} frames as {suffix:7} {cost.peak_mb:4.0f} MB at most, {cost.seconds:.0f} s",
                flush=True,
            )


if __name__ == "__main__":
    main()
