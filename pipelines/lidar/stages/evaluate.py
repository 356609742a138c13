"""Score every strategy by day and by night."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from cloudhabit.files import write_json
from cloudhabit.learning.datasets import load_dataset
from cloudhabit.learning.runs import load_network
from cloudhabit.learning.training import best_device, predict
from cloudhabit.lidar.training.baseline import fit_thresholds
from cloudhabit.lidar.training.scores import by_lighting, class_table
from cloudhabit.ops.studies.params import read_pipeline
from cloudhabit.terminal import plain_errors


def main() -> None:
    pipeline = read_pipeline()
    study = pipeline.study("scenes")
    dataset = load_dataset(study.dataset)
    rivals: dict[str, Callable] = {}
    for name in study.plan.networks:
        network, record = load_network(study.run(name))
        rivals[name] = partial(predict, network.to(best_device()), recipe=record.recipe)
    if pipeline.target == "feature_type":
        rivals["threshold"] = fit_thresholds(dataset).probabilities
    scores = {name: by_lighting(dataset.split("test"), answers) for name, answers in rivals.items()}
    write_json(
        Path("results/metrics.json"),
        {name: {part: each["macro_f1"] for part, each in parts.items()} for name, parts in scores.items()}
        | {"data": dataset.origin},
    )
    class_table(scores).to_csv(study.result("classes.csv"), index=False, float_format="%.3f")


if __name__ == "__main__":
    with plain_errors():
        main()
