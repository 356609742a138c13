"""The stages that score and compare a task's models."""

import json
from collections.abc import Iterator
from typing import Any

from cloudhabit.core.files import write_json
from cloudhabit.core.terminal import say
from cloudhabit.ml.data.datasets import Dataset, load_dataset
from cloudhabit.ml.figures.comparison import Comparison, write_comparison
from cloudhabit.ml.held_out import ScoredModel
from cloudhabit.ml.metrics import Scores, score
from cloudhabit.ml.paths import RESULTS
from cloudhabit.mlops import is_tracking
from cloudhabit.mlops.params import Params, read_all_params, read_params
from cloudhabit.mlops.release.candidates import candidate_run, finished_runs
from cloudhabit.models.card import read_card


def baselines(task: str) -> None:
    """Score the methods without a network that the models of `task` should beat."""
    own = read_params(task).task
    write_json(
        own.paths.baselines,
        own.score_baselines(load_dataset(own.paths.dataset)) if own.score_baselines else {},
    )


def compare(task: str) -> None:
    """Rank the models and incumbents of `task`, draw their curves and mistakes, and add these to MLflow."""
    params = read_params(task)
    paths = params.task.paths
    dataset, records = load_dataset(paths.dataset), finished_runs(params)
    write_json(paths.incumbent_scores, incumbents := dict(_incumbent_scores(params, dataset)))
    comparison = Comparison(
        paths,
        records,
        params.networks,
        json.loads(paths.baselines.read_bytes()) | incumbents,
        params.release.network,
        candidate_run(params, "network"),
        params.chosen.smoke_test,
        dataset.for_scoring("validation"),
    )
    write_comparison(comparison, f"Comparison of the models for {params.release.name}")
    write_json(paths.metrics, comparison.metrics())
    say(f"{comparison.table().round(3).to_string(index=False)}\n{comparison.conclusion}")
    if is_tracking():
        from cloudhabit.mlops.comparisons import log_comparison
        from cloudhabit.mlops.store import open_store

        log_comparison(open_store(create=True), params)


def _incumbent_scores(params: Params, dataset: Dataset) -> Iterator[tuple[str, dict[str, Scores]]]:
    splits = {name: dataset.for_scoring(name) for name in ("validation", "test")}
    for role, release in params.releases.items():
        folder = params.task.paths.incumbents / role
        if folder.is_dir() and set(read_card(folder).classes) <= set(dataset.classes):
            model = ScoredModel.load(folder, params.task)
            scores = {name: score(held, model.answers(held)) for name, held in splits.items()}
            yield f"champion {release.name}", scores


def evaluate() -> None:
    """Give each task the test scores that its field uses, in `results/metrics.json`."""
    scores: dict[str, Any] = {}
    for params in read_all_params().values():
        if params.task.evaluate:
            scores |= params.task.evaluate(
                params.own, {name: params.recipes[name] for name in params.networks}
            )
    write_json(RESULTS / "metrics.json", scores)
