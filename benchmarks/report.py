"""Time and size of `cloudhabit report` on a large simulated table.

python benchmarks/report.py [--rows 1000000] [--campaigns 14] [--format parquet] [--keep DIR]
"""

import argparse
import resource
import subprocess
import sys
import time
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

from large_table import write_large_table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--campaigns", type=int, default=14)
    parser.add_argument("--format", choices=["parquet", "csv", "nc"], default="parquet")
    parser.add_argument("--keep", type=Path, help="leave the table and the page in this folder")
    options = parser.parse_args()
    with nullcontext(options.keep) if options.keep else TemporaryDirectory() as name:
        folder = Path(name)
        folder.mkdir(parents=True, exist_ok=True)
        table, page = folder / f"particles.{options.format}", folder / "report.html"
        write_large_table(table, options.rows, options.campaigns)
        start = time.perf_counter()
        subprocess.run(
            [Path(sys.executable).with_name("cloudhabit"), "report", table, "-o", page], check=True
        )
        wall_s, used = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
        print(
            f"{options.rows:,} rows ({table.stat().st_size / 1e6:.0f} MB): {wall_s:.0f} s, "
            f"{used.ru_utime + used.ru_stime:.0f} s of CPU, a page of {page.stat().st_size / 1e6:.1f} MB"
        )


if __name__ == "__main__":
    main()
