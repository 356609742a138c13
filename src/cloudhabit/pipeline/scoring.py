"""The stages that score and compare a task's models."""

import json
from typing import Any

from cloudhabit.core.files import write_json
from cloudhabit.core.terminal import say
from cloudhabit.ml.data.datasets import load_dataset
from cloudhabit.ml.figures.comparison import Comparison, write_comparison
from cloudhabit.ml.paths import RESULTS
from cloudhabit.mlops import is_tracking
from cloudhabit.mlops.params import read_all_params, read_params


def baselines(task: str) -> None:
    """Score the methods without a network that the models of `task` should beat."""
    own = read_params(task).task
    write_json(
        own.paths.baselines,
        own.score_baselines(load_dataset(own.paths.dataset)) if own.score_baselines else {},
    )


def compare(task: str) -> None:
    """Rank the models of `task`, draw their curves and mistakes, and add these to MLflow."""
    params = read_params(task)
    paths = params.task.paths
    comparison = Comparison(
        paths,
        list(params.recipes),
        params.networks,
        json.loads(paths.baselines.read_bytes()),
        params.release.network,
        params.chosen.smoke_test,
        load_dataset(paths.dataset).for_scoring("validation"),
    )
    write_comparison(comparison, f"Comparison of the models for {params.release.name}")
    write_json(paths.metrics, comparison.metrics())
    say(f"{comparison.table().round(3).to_string(index=False)}\n{comparison.conclusion}")
    if is_tracking():
        from cloudhabit.mlops.comparisons import log_comparison
        from cloudhabit.mlops.store import open_store

        log_comparison(open_store(create=True), params)


def evaluate() -> None:
    """Give each task the test scores that its field uses, in `results/metrics.json`."""
    scores: dict[str, Any] = {}
    for params in read_all_params().values():
        if params.task.evaluate:
            scores |= params.task.evaluate(
                params.own, {name: params.recipes[name] for name in params.networks}
            )
    write_json(RESULTS / "metrics.json", scores)
