"""What the benchmarks share. They run on Linux."""

import os
import subprocess
import sys
import time
from functools import reduce
from itertools import cycle
from operator import getitem
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import psutil
import yaml
from PIL import Image

from cloudhabit.particles.probes.cpi.sheets import find_frames

CLOUDHABIT = Path(sys.executable).with_name("cloudhabit")


class Cost(NamedTuple):
    seconds: float
    peak_mb: float  # of the largest process
    own_cpu_s: float  # of the first process, without its workers


def cost_of(*command: object, cores: int | None = None, cwd: Path | None = None) -> Cost:
    """Run a whole process, on that many cores."""
    allowed = sorted(os.sched_getaffinity(0))[:cores]
    started, peak, cpu = time.perf_counter(), 0, 0.0
    process = psutil.Popen(
        list(map(str, command)),
        cwd=cwd,
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: os.sched_setaffinity(0, allowed),
    )
    while process.poll() is None:
        try:
            peak = max(peak, *map(high_water_kb, [process, *process.children(recursive=True)]))
            cpu = sum(process.cpu_times()[:2])
            process.wait(0.2)
        except psutil.Error, OSError:
            continue
    if process.returncode:
        raise SystemExit(f"{command} failed")
    return Cost(time.perf_counter() - started, peak / 1024, cpu)


def high_water_kb(process: psutil.Process) -> int:
    """A process that is ending lists none."""
    lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith("VmHWM"))


def multiply_sheets(sheets: list[Path], frames: int, folder: Path) -> int:
    """Write copies that hold at least `frames`, each made new by three pixels. Returns their count."""
    originals = [(path.name, Image.open(path)) for path in sheets]
    boxes = [find_frames(np.asarray(image)) for _, image in originals]
    written = 0
    folder.mkdir(parents=True, exist_ok=True)
    for number, ((name, image), own) in enumerate(cycle(zip(originals, boxes, strict=True))):
        if written >= frames:
            break
        for place in range(3):
            image.putpixel((own[0].x + 1 + place, own[0].y + 1), 100 + number // 100**place % 100)
        image.save(folder / f"{number}_{name}", compress_level=1)
        written += len(own)
    return written


def make_workspace(folder: Path, campaigns: Path, changes: dict) -> None:
    """`changes` to params.yaml go by dotted keys. A workspace that is there already is carried on."""
    if not folder.exists():
        subprocess.run([CLOUDHABIT, "init", folder, "--campaigns", campaigns], check=True)
    params = yaml.safe_load((folder / "params.yaml").read_bytes())
    for key, value in changes.items():
        *sections, last = key.split(".")
        reduce(getitem, sections, params)[last] = value
    (folder / "params.yaml").write_text(yaml.safe_dump(params, sort_keys=False), encoding="utf-8")


def reproduce(workspace: Path, labels: pd.DataFrame, *stages: str) -> None:
    labels.to_csv(workspace / "data/labels/labels.csv", index=False)
    with (workspace.parent / f"{workspace.name}.log").open("a") as log:
        subprocess.run(["dvc", "repro", *stages], cwd=workspace, check=True, stdout=log, stderr=log)
