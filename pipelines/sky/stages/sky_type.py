"""Fit the SVM and the nearest neighbours, score them day by day, and export the one to be released."""

from cloudhabit.files import write_json
from cloudhabit.learning.classical import CLASSIFIERS, fit_classical, save_classical, score_by_family
from cloudhabit.learning.datasets import save_dataset
from cloudhabit.models.card import Preprocessing
from cloudhabit.models.runtime import load_model
from cloudhabit.ops.params import check_name
from cloudhabit.ops.studies.params import DATA, read_pipeline
from cloudhabit.ops.suites import validate_labels
from cloudhabit.sky.training.sets import swimcat_set, type_set
from cloudhabit.terminal import plain_errors

FEED = Preprocessing(method="sky_statistics", size=128)


def main() -> None:
    pipeline = read_pipeline()
    study, sky_finder = pipeline.study("type"), load_model(pipeline.study("cover").bundle)
    dataset = type_set(DATA, sky_finder, pipeline.shares, pipeline.test_days)
    validate_labels(dataset, 5, study.result("check.html"))
    save_dataset(dataset, study.dataset)
    by_day = {
        "each_training_day_left_out": dataset.take(dataset.rows["split"] != "test"),
        "each_day_left_out": dataset,
        "swimcat_by_date": swimcat_set(DATA),
    }
    scores = {}
    for name in study.plan.networks:
        check_name(name, CLASSIFIERS, "a classifier")
        model = fit_classical(name, dataset, FEED, study.plan.name, study.plan.task)
        scores[name] = model.card.scores | {
            title: score_by_family(name, each, FEED)
            for title, each in by_day.items()
            if each.rows["family"].nunique() > 1
        }
        if name == study.plan.release:
            save_classical(model, study.bundle)
    write_json(study.baselines, scores)


if __name__ == "__main__":
    with plain_errors():
        main()
