"""Time and peak memory of `cloudhabit summarise` on a large simulated table.

python benchmarks/summarise.py [--rows 10000000] [--format parquet]
"""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from common import CLOUDHABIT, cost_of
from large_table import write_large_table

CALLS = {
    "by size, by area": ["--by", "size", "--weight", "area", "--where", "d_max_um > 100"],
    "by temperature, one leg": ["--by", "temperature", "--campaign", "simulated-01", "--leg", "1"],
    "by time, in bins of 1 s": ["--by", "time", "--bin-width", "1s", "--weight", "mass"],
}
READ_ALL = """
import sys
from cloudhabit.particles.tables.reading import open_table
sum(map(len, open_table(sys.argv[1]).groups()))
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--format", choices=["parquet", "csv", "nc"], default="parquet")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        table = Path(folder, f"particles.{options.format}")
        write_large_table(table, options.rows, campaigns=10)
        reading_s = cost_of(sys.executable, "-c", READ_ALL, table).seconds
        print(f"{options.rows:,} rows, {table.stat().st_size / 1e6:,.0f} MB and read in {reading_s:.1f} s")
        for name, arguments in CALLS.items():
            seconds, peak_mb, _ = cost_of(
                CLOUDHABIT, "summarise", table, *arguments, "-o", Path(folder, "summary.parquet")
            )
            print(f"{name}: {seconds:.1f} s, {seconds / reading_s:.1f} times that, in {peak_mb:.0f} MB")


if __name__ == "__main__":
    main()
