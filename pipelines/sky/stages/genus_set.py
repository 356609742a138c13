"""Group the genus photos by their near copies, split them, and check the result."""

from pathlib import Path

from cloudhabit.learning.datasets import save_dataset
from cloudhabit.ops.studies.params import DATA, read_pipeline
from cloudhabit.ops.suites import validate_labels
from cloudhabit.sky.training.sets import genus_set
from cloudhabit.terminal import plain_errors


def main() -> None:
    pipeline = read_pipeline()
    study, dataset = pipeline.study("genus"), genus_set(DATA, pipeline.shares, Path("splits.csv"))
    validate_labels(dataset, 5, study.result("check.html"))
    save_dataset(dataset, study.dataset)


if __name__ == "__main__":
    with plain_errors():
        main()
