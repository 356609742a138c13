"""Beyond generated scenes: python benchmarks/lidar.py real|speed WORKSPACE [DATA]

DATA holds a real Vertical Feature Mask, and NASA's pictures in browse/.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from cloudhabit.lidar.curtains import curtain_of
from cloudhabit.lidar.formats.grid import MASK_LEVELS
from cloudhabit.lidar.formats.hdf import MASK
from cloudhabit.lidar.instrument import SCENES
from cloudhabit.lidar.level1b import read_level1b
from cloudhabit.lidar.masks import read_mask
from cloudhabit.lidar.scenes import classify_granule
from cloudhabit.lidar.targets import TARGETS, truth_in
from cloudhabit.lidar.training.baseline import fit_thresholds
from cloudhabit.lidar.training.browse import read_browse
from cloudhabit.lidar.training.scores import cloud_scores
from cloudhabit.lidar.training.sets import catalogue
from cloudhabit.lidar.training.simulation import scene_in, write_generated, write_hdf, write_pair
from cloudhabit.ml.data.datasets import load_dataset
from cloudhabit.ml.metrics import score_targets

SHOTS = 56_000


def real(workspace, scratch):
    from cloudhabit.ml.export.bundling import write_bundle

    data, dataset = Path(sys.argv[3]), load_dataset(workspace / SCENES.paths.dataset)
    rule = fit_thresholds(dataset)
    rivals = {"threshold": lambda level1b: rule.classify(curtain_of(level1b))[MASK_LEVELS].T}
    for run in sorted((workspace / SCENES.paths.built / "runs").iterdir()):
        write_bundle(run, dataset, run.name, SCENES, scratch / run.name)
        model = SCENES.load(scratch / run.name)
        rivals[run.name] = lambda level1b, model=model: classify_granule(level1b, model)[
            "feature_type"
        ].to_numpy()
    pictured, types = read_browse(data / "browse")
    mask = read_mask(catalogue(data, MASK)[0].path)
    simulated = read_level1b(write_pair(scratch, scene_in(mask), 0, False, np.random.default_rng(0))[0])
    truth, classes = truth_in(mask, "feature_type"), TARGETS["feature_type"]
    for name, classify in rivals.items():
        cloud = ", ".join(
            f"{key} {value:.3f}" for key, value in cloud_scores(types, classify(pictured)).items()
        )
        answers = np.eye(len(classes), dtype=np.float32)[classify(simulated)[truth > 0] - 1]
        macro_f1 = score_targets(truth[truth > 0].astype(int) - 1, answers, classes)["macro_f1"]
        print(f"{name}: cloud in NASA's pictures: {cloud}; from the real mask, macro F1 {macro_f1:.3f}")


def speed(workspace, scratch):
    from pyhdf.SD import SD

    write_generated(scratch, 1, 200)
    short = SD(str(min(scratch.glob("*L1*"))))
    fields = {name: short.select(name).get() for name in short.datasets()}
    granule = write_hdf(
        scratch / "whole.hdf",
        {name: np.resize(each, (SHOTS, each.shape[1])) for name, each in fields.items()},
    )
    started = time.perf_counter()
    read_level1b(granule)
    reading = time.perf_counter() - started
    command = ["cloudhabit", "lidar", "classify", granule, "--model", workspace / SCENES.paths.bundle()]
    subprocess.run([*command, "-o", scratch / "whole.nc"], check=True)
    seconds = time.perf_counter() - started - reading
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024
    print(f"{seconds:.0f} s on {os.cpu_count()} cores, {seconds / reading:.0f} times the reading alone")
    print(f"{peak / 1e9:.1f} GB at most, {peak / granule.stat().st_size:.1f} times the file")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        {"real": real, "speed": speed}[sys.argv[1]](Path(sys.argv[2]), Path(folder))
