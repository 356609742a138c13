"""Time `cloudhabit classify` against the paper's network and against decoding, on one core.

Usage: python benchmarks/speed.py CAMPAIGNS
"""

import argparse
import os
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import torch
import torchvision
from common import CLOUDHABIT, cost_of
from PIL import Image

ROUNDS = 3
VGG_BATCH = 16


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("campaigns", type=Path)
    campaigns = parser.parse_args().campaigns
    sheets = sorted(campaigns.rglob("*.png"))
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as scratch:
        table = Path(scratch, "table.parquet")
        classify = (CLOUDHABIT, "classify", "-o", table)
        rounds = [  # in turn, so that a busy moment on the machine falls on all alike
            (
                cost_of(*classify, sheets[0]).seconds,
                cost_of(*classify, campaigns, "--fp32").seconds,
                cost_of(*classify, campaigns).seconds,
                vgg_rate(),
                decoding_seconds(sheets),
            )
            for _ in range(ROUNDS)
        ]
        frames = len(pd.read_parquet(table))
    cold, exact, whole, vgg, decoding = map(statistics.median, zip(*rounds, strict=True))
    print(f"{frames:,} frames on {len(sheets)} sheets; medians of {ROUNDS} rounds")
    print(f"(a) classify: {whole:.2f} s, {frames / whole:,.0f} frames/s; with --fp32 {frames / exact:,.0f}")
    print(f"(b) VGG-16 alone: {vgg:.2f} frames/s; (a) is {frames / whole / vgg:,.0f} times as fast")
    print(f"(c) decoding: {frames / decoding:,.0f} frames/s; (a) takes {whole / decoding:.1f} times as long")
    print(f"One sheet from a cold start: {cold:.2f} s")


@torch.inference_mode()
def vgg_rate() -> float:
    network, batch = torchvision.models.vgg16_bn(num_classes=9).eval(), torch.rand(VGG_BATCH, 3, 224, 224)
    network(batch[:1])
    started = time.perf_counter()
    network(batch)
    return VGG_BATCH / (time.perf_counter() - started)


def decoding_seconds(sheets: list[Path]) -> float:
    started = time.perf_counter()
    for sheet in sheets:
        np.asarray(Image.open(sheet))
    return time.perf_counter() - started


if __name__ == "__main__":
    main()
