"""Pair the granules with their masks, split them, cut them into tiles, and check the result."""

from pathlib import Path

from cloudhabit.learning.datasets import save_dataset
from cloudhabit.lidar.training.sets import curtain_set, find_pairs
from cloudhabit.ops.studies.params import DATA, read_pipeline
from cloudhabit.ops.suites import validate_masks
from cloudhabit.terminal import plain_errors


def main() -> None:
    pipeline, pairs = read_pipeline(), find_pairs(DATA) or find_pairs(Path("build/simulated"))
    study = pipeline.study("scenes")
    dataset = curtain_set(
        pairs, pipeline.target, pipeline.shares, pipeline.chosen.max_tiles, Path("splits.csv")
    )
    validate_masks(dataset, study.result("check.html"))
    save_dataset(dataset, study.dataset)


if __name__ == "__main__":
    with plain_errors():
        main()
