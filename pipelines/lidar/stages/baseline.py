"""Fit the scattering-ratio thresholds, which know feature types alone, and score them."""

from cloudhabit.files import write_json
from cloudhabit.learning.datasets import load_dataset
from cloudhabit.learning.metrics import score
from cloudhabit.lidar.training.baseline import fit_thresholds
from cloudhabit.ops.studies.params import read_pipeline
from cloudhabit.terminal import plain_errors


def main() -> None:
    pipeline = read_pipeline()
    study, baselines = pipeline.study("scenes"), {}
    if pipeline.target == "feature_type":
        dataset = load_dataset(study.dataset)
        rule, held = (
            fit_thresholds(dataset),
            {split: dataset.split(split) for split in ("validation", "test")},
        )
        baselines["threshold"] = {
            split: score(each, rule.probabilities(each.images)) for split, each in held.items()
        }
    write_json(study.baselines, baselines)


if __name__ == "__main__":
    with plain_errors():
        main()
