"""The stages as far as `compare`, in one process, for a machine that has no DVC."""

from pathlib import Path

from cloudhabit import pipeline
from cloudhabit.ml.data.datasets import load_dataset
from cloudhabit.ml.training.records import TrainingRecord
from cloudhabit.mlops.params import read_params
from cloudhabit.particles.instrument import HABIT


def compare_networks() -> Path:
    """Returns the page. A network that was trained on this data with this recipe is not trained again."""
    params, task = read_params(HABIT.key), HABIT.key
    pipeline.extract()
    pipeline.validate()
    for stage in (pipeline.simulate, pipeline.dataset, pipeline.incumbents, pipeline.baselines):
        stage(task)
    data = load_dataset(HABIT.paths.dataset).describe()
    for network in params.networks:
        run = HABIT.paths.run(network)
        record = TrainingRecord.read(run) if TrainingRecord.exists(run) else None
        if not record or (record.recipe, record.data) != (params.recipes[network], data):
            pipeline.train(task, network)
    pipeline.compare(task)
    return HABIT.paths.comparison_page
