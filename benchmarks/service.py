"""Load a real `cloudhabit serve` on loopback, and check every reply against the library's own rows.

Usage: python benchmarks/service.py CAMPAIGNS [--port PORT]
"""

import argparse
import http.client
import json
import os
import subprocess
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import psutil
from common import CLOUDHABIT, cost_of

import cloudhabit

REQUESTS, CLIENTS, STAGES = 10_000, 16, 5
CHECKED = ["particle_id", "habit", "confidence", "d_max_um"]


class Reply(NamedTuple):
    status: int
    body: bytes
    seconds: float


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("campaigns", type=Path)
    parser.add_argument("--port", type=int, default=3917)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        command = [CLOUDHABIT, "serve", "--port", str(given.port)]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        server = psutil.Popen(command, env=os.environ | {"CLOUDHABIT_JOBS": f"{scratch}/jobs"}, **quiet)
        try:
            while not is_up(given.port, server):
                time.sleep(0.5)
            single_pictures(given.campaigns, Path(scratch, "crops"), given.port, server)
            whole_sheets(given.campaigns, Path(scratch, "table.parquet"), given.port)
        finally:
            server.terminate()
            server.wait()


def is_up(port: int, server: psutil.Popen) -> bool:
    if server.poll() is not None:
        raise SystemExit("The service stopped; is its port free?")
    with suppress(OSError):
        return (
            any(link.laddr.port == port for link in server.net_connections())
            and post(port, b"").status == 422
        )
    return False


def post(port: int, data: bytes, name: str = "a.png") -> Reply:
    head = f'--cut-here\r\nContent-Disposition: form-data; name="files"; filename="{name}"\r\n\r\n'
    connection, started = http.client.HTTPConnection("127.0.0.1", port, timeout=120), time.perf_counter()
    headers = {"Content-Type": "multipart/form-data; boundary=cut-here"}
    connection.request("POST", "/v1/particles", head.encode() + data + b"\r\n--cut-here--\r\n", headers)
    with connection.getresponse() as reply:
        return Reply(reply.status, reply.read(), time.perf_counter() - started)


def rows_of(replies: list[Reply]) -> pd.DataFrame:
    return pd.DataFrame([row for reply in replies for row in json.loads(reply.body).get("particles", [])])[
        CHECKED
    ]


def wrong_rows(served: pd.DataFrame, expected: pd.DataFrame) -> int:
    return sum(
        one != other
        for one, other in zip(
            *(each.astype(object).fillna(-1).itertuples(False) for each in (served, expected)), strict=True
        )
    )


def percentiles(replies: list[Reply]) -> str:
    middle, tail = np.percentile([1000 * reply.seconds for reply in replies], [50, 99])
    return f"p50 {middle:.0f} ms, p99 {tail:.0f} ms"


def single_pictures(campaigns: Path, crops: Path, port: int, server: psutil.Popen) -> None:
    """Every fifth request is broken: empty, cut short, or no picture."""
    cloudhabit.extract(sorted(campaigns.rglob("*.png"))[::30], crops=crops)
    expected = cloudhabit.classify(crops)
    pictures = [Path(source).read_bytes() for source in expected["source"]]
    drawn = np.random.default_rng(0).integers(len(pictures), size=REQUESTS)
    broken = np.arange(REQUESTS) % 5 == 0
    bodies = [
        (b"", pictures[at][:60], b"hello")[number % 3] if broken[number] else pictures[at]
        for number, at in enumerate(drawn)
    ]
    replies: list[Reply] = []
    memory, started, step = [], time.perf_counter(), REQUESTS // STAGES
    with ThreadPoolExecutor(CLIENTS) as pool:
        for start in range(0, REQUESTS, step):
            replies += pool.map(partial(post, port), bodies[start : start + step])
            memory.append(max(each.memory_info().rss for each in server.children(recursive=True)) >> 20)
    rate, statuses = REQUESTS / (time.perf_counter() - started), Counter(reply.status for reply in replies)
    print(f"Single pictures: {rate:.0f} requests/s, {percentiles(replies)}; statuses {dict(statuses)}")
    print(f"  wrong rows: {wrong_rows(rows_of(replies), expected.loc[drawn[~broken], CHECKED])}")
    print(f"  the largest worker after each {step:,} requests: {memory} MB")


def whole_sheets(campaigns: Path, table: Path, port: int) -> None:
    by_command = cost_of(CLOUDHABIT, "classify", campaigns, "-o", table).seconds
    expected, started = pd.read_parquet(table), time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as pool:
        replies = list(
            pool.map(
                lambda sheet: post(port, sheet.read_bytes(), sheet.name),
                map(Path, expected["source"].unique()),
            )
        )
    seconds = time.perf_counter() - started
    print(f"Sheets: {len(expected) / seconds:,.0f} frames/s, {by_command / seconds:.0%} of the command's")
    print(f"  {percentiles(replies)}; wrong rows: {wrong_rows(rows_of(replies), expected[CHECKED])}")


if __name__ == "__main__":
    main()
