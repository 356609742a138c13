"""Hold the service's batcher and jobs against BentoML's batcher and tasks, on loopback.

Usage: python benchmarks/against_bentoml.py CAMPAIGNS [--model REF] [--port PORT]
"""

import argparse
import os
import subprocess
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from statistics import median

import httpx
import psutil
from common import CLOUDHABIT, high_water_kb
from service import CLIENTS, post

import cloudhabit

OURS, TASKS = "cloudhabit.service.service:Cloudhabit", "bentoml_rivals:BentoTasks"
BATCHERS = {"ours": OURS, "none": "bentoml_rivals:NoBatcher", "BentoML's": "bentoml_rivals:BentoBatcher"}
ROUNDS, PICTURES, SHEETS = 7, 600, 32
ARCHIVE_COPIES = 4
PATIENCE_S = 90


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("campaigns", type=Path)
    parser.add_argument("--model", default="")
    parser.add_argument("--port", type=int, default=3917, help="the first of three")
    parser.add_argument("--only", choices=("batchers", "jobs"))
    given = parser.parse_args()
    sheets = sorted(given.campaigns.rglob("*.png"))
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"CLOUDHABIT_MODEL": given.model, "BENTOML_HOME": scratch, "OMP_NUM_THREADS": "1"}
        os.environ |= {"CLOUDHABIT_JOBS": f"{scratch}/jobs", "TMPDIR": scratch}
        if given.only != "jobs":
            compare_batchers(sheets, Path(scratch, "crops"), given.port)
        if given.only != "batchers":
            compare_jobs(sheets, Path(scratch, "flight.zip"), given.port)


@contextmanager
def serving(service: str, port: int, workers: int) -> Iterator[psutil.Popen]:
    """It is killed at the end, as by a crash."""
    command = [CLOUDHABIT.with_name("bentoml"), "serve", service, "--host", "127.0.0.1", "--port", str(port)]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    variables = os.environ | {"CLOUDHABIT_WORKERS": str(workers)}
    server = psutil.Popen(command, cwd=Path(__file__).parent, env=variables, **quiet)
    try:
        if not happens(lambda: httpx.get(f"http://127.0.0.1:{port}/readyz").is_success, PATIENCE_S):
            raise SystemExit(f"{service} did not start; is port {port} free?")
        yield server
    finally:
        with suppress(psutil.NoSuchProcess):
            for process in [server, *server.children(recursive=True)]:
                process.kill()
        server.wait()


def happens(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if condition():
                return True
        time.sleep(0.5)
    return False


def compare_batchers(sheets: list[Path], crops: Path, first_port: int) -> None:
    """The services take turns, so a change in the machine's load falls on all."""
    cloudhabit.extract(sheets[::30], crops=crops)
    loads = {"single pictures": sorted(crops.rglob("*.png"))[:PICTURES], "sheets": sheets[:SHEETS]}
    ports = {name: first_port + number for number, name in enumerate(BATCHERS)}
    with ExitStack() as servers:
        for name, service in BATCHERS.items():
            servers.enter_context(serving(service, ports[name], workers=2))
        for load, files in loads.items():
            bodies = [file.read_bytes() for file in files]
            rounds = [{name: rate(port, bodies) for name, port in ports.items()} for _ in range(ROUNDS + 1)][
                1:
            ]
            for name in BATCHERS:
                ratios = sorted(each[name] / each["ours"] for each in rounds)
                print(
                    f"{load}, batcher {name}: {median(each[name] for each in rounds):.1f} requests/s, "
                    f"{median(ratios):.2f} of ours ({ratios[0]:.2f} to {ratios[-1]:.2f})"
                )


def rate(port: int, bodies: list[bytes]) -> float:
    started = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as pool:
        statuses = {reply.status for reply in pool.map(partial(post, port), bodies)}
    if statuses != {200}:
        raise SystemExit(f"Port {port} answered {statuses}")
    return len(bodies) / (time.perf_counter() - started)


def compare_jobs(sheets: list[Path], archive: Path, port: int) -> None:
    """The archive holds each sheet several times, so it is large and soon classified."""
    with zipfile.ZipFile(archive, "w") as zipped:
        for number, sheet in enumerate(sheets * ARCHIVE_COPIES):
            zipped.write(sheet, f"{number}/{sheet.name}")
    print(f"An archive of {archive.stat().st_size >> 20} MB")
    with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=600) as client:
        for name, service, submit in (("our job", OURS, submit_job), ("BentoML's task", TASKS, submit_task)):
            with serving(service, port, workers=1) as server:
                started = time.perf_counter()
                if not happens(submit(client, archive), 20 * PATIENCE_S):
                    raise SystemExit(f"{name} did not finish")
                seconds = time.perf_counter() - started
                peak = max(map(high_water_kb, server.children(recursive=True))) >> 10
                is_done = submit(client, archive)
            with serving(service, port, workers=1):
                survived = happens(is_done, 3 * seconds)
            print(f"{name}: {seconds:.0f} s, {peak} MB at most; finished after a crash: {survived}")


def submit_job(client: httpx.Client, archive: Path) -> Callable[[], bool]:
    with archive.open("rb") as file:
        job = client.post("/v1/jobs", files={"files": file}).headers["Location"]
    return lambda: client.get(job).json()["state"] == "done"


def submit_task(client: httpx.Client, archive: Path) -> Callable[[], bool]:
    with archive.open("rb") as file:
        task = {"task_id": client.post("/batch/submit", files={"files": file}).json()["task_id"]}
    return lambda: client.get("/batch/status", params=task).json().get("status") == "completed"


if __name__ == "__main__":
    main()
