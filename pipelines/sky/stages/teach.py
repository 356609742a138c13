"""Ask the teacher for each genus photo's class and features, and for the ground in those that are learnt."""

import numpy as np

from cloudhabit.files import write_json
from cloudhabit.learning.datasets import Dataset, load_dataset, save_dataset
from cloudhabit.learning.metrics import score
from cloudhabit.learning.probing import embed, teach
from cloudhabit.ops.studies.params import read_pipeline
from cloudhabit.sky.training.horizons import horizon_set
from cloudhabit.terminal import plain_errors


def main() -> None:
    pipeline = read_pipeline()
    study, probe = pipeline.study("genus"), pipeline.chosen.probe
    dataset, folder = load_dataset(study.dataset), study.built("teacher")
    horizons, baselines = Dataset.of([], [], []), {}
    folder.mkdir(exist_ok=True)
    if probe:
        features, patches = map(np.array, zip(*embed(dataset.images, probe), strict=True))
        taught, splits = teach(dataset, features, probe.hints), dataset.rows["split"].to_numpy()
        np.savez(folder / "answers.npz", **vars(taught))
        baselines["teacher"] = {
            split: score(dataset.split(split), taught.probabilities[splits == split])
            for split in ("validation", "test")
        }
        size = pipeline.study("cover").recipe("unet").image_size
        horizons = horizon_set(dataset.split("train"), patches[splits == "train"], size)
    save_dataset(horizons, folder / "horizons.parquet")
    write_json(study.baselines, baselines)


if __name__ == "__main__":
    with plain_errors():
        main()
