"""Split the photos that have masks, check them, and score the red-to-blue threshold."""

from cloudhabit.files import write_json
from cloudhabit.learning.datasets import load_dataset, save_dataset
from cloudhabit.ops.studies.params import DATA, read_pipeline
from cloudhabit.ops.suites import validate_masks
from cloudhabit.sky.training.scores import threshold_scores
from cloudhabit.sky.training.sets import cover_set, masked_samples, placed_rows
from cloudhabit.terminal import plain_errors


def main() -> None:
    pipeline, samples = read_pipeline(), masked_samples(DATA)
    study, rows = pipeline.study("cover"), placed_rows(samples, pipeline.shares, pipeline.test_days)
    dataset = cover_set(samples, rows, study.recipe("unet").image_size)
    dataset += load_dataset(pipeline.study("genus").built("teacher") / "horizons.parquet")
    validate_masks(dataset, study.result("check.html"))
    save_dataset(dataset, study.dataset)
    write_json(study.baselines, {"threshold": threshold_scores(dataset)})


if __name__ == "__main__":
    with plain_errors():
        main()
