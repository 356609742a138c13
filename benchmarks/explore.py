"""How soon `cloudhabit explore` opens and answers, beside reading its table with pandas.

python benchmarks/explore.py [TABLE]

Without a table it simulates a million rows, which share a hundred pictures. Each question is asked
once, so nothing is answered from memory.
"""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
from common import CLOUDHABIT
from large_table import write_large_table

import cloudhabit

QUERIES = {
    "a habit": {"habits": ["plate"]},
    "size, temperature and flag": {
        "ranges": {"d_max_um": [100, 400], "air_temperature_c": [-40, -10]},
        "flags": {"cut_off": False},
    },
    "a condition": {"where": "aspect_ratio < 0.3 and habit != sphere"},
    "sorted by confidence": {"sort": "confidence"},
    "sorted by habit": {"sort": "habit"},
    "to label": {"view": "queue"},
}


@contextmanager
def opened(table: Path, scratch: str) -> Iterator[tuple[httpx.Client, float]]:
    """A client, and the seconds until the first page had its pictures."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [CLOUDHABIT, "explore", table, "--no-browser"]
    command += ["--port", str(port), "--labels", Path(scratch, "labels")]
    with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=600, trust_env=False) as client:
        start = time.perf_counter()
        server = subprocess.Popen(
            command, env=os.environ | {"XDG_CACHE_HOME": scratch}, stderr=subprocess.DEVNULL
        )
        try:
            cards = None
            while cards is None and server.poll() is None:
                time.sleep(0.02)
                with suppress(httpx.TransportError):
                    cards = client.post("/search", json={}).json()["cards"]
            client.post("/pictures", json=[card["particle_id"] for card in cards]).raise_for_status()
            opening_s = time.perf_counter() - start
            while not client.get("/features").json()["ready"]:
                time.sleep(0.1)
            yield client, opening_s
        finally:
            server.terminate()
            server.wait()


def main() -> None:
    with TemporaryDirectory() as scratch:
        table = Path(sys.argv[1] if sys.argv[1:] else f"{scratch}/particles.parquet")
        if not sys.argv[1:]:
            write_large_table(table, 1_000_000)
        start = time.perf_counter()
        rows, _ = cloudhabit.read_table(table)
        reading_s, example = time.perf_counter() - start, rows["particle_id"].iloc[0]
        print(f"{len(rows):,} rows; read_table takes {reading_s:.2f} s")
        del rows
        with opened(table, scratch) as (_, first_s):
            times = {"opening, the first time": first_s}
        with opened(table, scratch) as (client, times["opening again"]):
            for name, query in (QUERIES | {"more like this": {"like": [example]}}).items():
                reply = client.post("/search", json={"query": query}).raise_for_status()
                times[name] = reply.elapsed.total_seconds()
        for name, seconds in times.items():
            print(f"{name}: {seconds:.2f} s, {seconds / reading_s:.2f} times that")


if __name__ == "__main__":
    main()
