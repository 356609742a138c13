"""A task's training runs in MLflow, under one parent run that compares them.

Each run is logged as it trains. One that DVC skipped, or restored from its cache, is logged from its record,
so that every parent holds the whole comparison.
"""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from cloudhabit.ml.metrics import Scores
from cloudhabit.ml.recipe import Recipe
from cloudhabit.ml.training.records import RECORD_FILE, TrainingRecord
from cloudhabit.mlops.params import Params
from cloudhabit.mlops.release.candidates import finished_runs
from cloudhabit.mlops.store import Store, open_store
from cloudhabit.mlops.tracking import TrackedRun, create_run, find_run, running, tolerating_faults, watched
from cloudhabit.models.card import DataSummary

if TYPE_CHECKING:
    from cloudhabit.ml.training.loop import OnEpoch

# A parent's is a hash of its data and recipes while it gathers runs, and then of their results.
KEY_TAG = "cloudhabit.key"
COSTS = {"parameters", "train_seconds", "predictions_per_second", "temperature"}


@contextmanager
def logged_training(params: Params, name: str, recipe: Recipe, data: DataSummary) -> Iterator[OnEpoch]:
    """The block must leave the run's record in its folder."""
    store = open_store(create=True)
    with (
        watched(_open_parent(store, params, data)) as parent,
        running(create_run(store, params.release.name, name, parent)) as run,
    ):
        _log_setup(run, params, data, recipe.model_dump())
        yield run.log_epoch
        with tolerating_faults():
            _log_result(run, params, name)


def log_comparison(store: Store, params: Params) -> dict[str, str]:
    """The id of each training run. Logging the same comparison again changes nothing."""
    paths, experiment = params.task.paths, params.release.name
    records = finished_runs(params)
    data, baselines = records[params.release.network].data, json.loads(paths.baselines.read_bytes())
    key = _hash([[each.model_dump() for each in records.values()], baselines])
    whole = find_run(store, experiment, {KEY_TAG: key})
    parent = whole or _open_parent(store, params, data)
    runs = {name: _run_of(parent, params, name, record) for name, record in records.items()}
    if whole:
        return {name: run.id for name, run in runs.items()}
    with running(parent):
        for name, run in runs.items():
            run.log(files=sorted((paths.figures / name).iterdir()))
        baselines |= json.loads(paths.incumbent_scores.read_bytes())
        for name, scores in baselines.items():
            with running(create_run(store, experiment, name, parent)) as run:
                _log_setup(run, params, data, {})
                run.log_scores(scores)
        _log_ranking(parent, params, {name: each.scores for name, each in records.items()} | baselines)
        parent.log(tags={KEY_TAG: key})
    return {name: run.id for name, run in runs.items()}


def _log_ranking(parent: TrackedRun, params: Params, scores: dict[str, dict[str, Scores]]) -> None:
    paths = params.task.paths
    parent.log(
        {"winner": json.loads(paths.metrics.read_bytes())["winner"]},
        {f"validation_macro_f1/{name}": each["validation"]["macro_f1"] for name, each in scores.items()},
        {"mlflow.note.content": paths.conclusion.read_text(encoding="utf-8")},
        sorted({paths.comparison_page, *(path for path in paths.figures.iterdir() if path.is_file())}),
    )


def _open_parent(store: Store, params: Params, data: DataSummary) -> TrackedRun:
    recipes = {name: recipe.model_dump() for name, recipe in params.recipes.items()}
    key = _hash([data.hash, recipes, params.model_dump(include={"fine_tune"})])
    if parent := find_run(store, params.release.name, {KEY_TAG: key}):
        return parent
    parent = create_run(store, params.release.name, "comparison")
    _log_setup(parent, params, data, {})
    parent.log(tags={KEY_TAG: key})
    return parent


def _run_of(parent: TrackedRun, params: Params, name: str, record: TrainingRecord) -> TrackedRun:
    store, experiment = parent.store, params.release.name
    if run := find_run(
        store, experiment, {"mlflow.parentRunId": parent.id, KEY_TAG: _hash(record.model_dump())}
    ):
        return run
    run = create_run(store, experiment, name, parent, record.started)
    with running(run, record.started + record.total_seconds):
        _log_setup(run, params, record.data, record.recipe.model_dump())
        run.log(tags={"restored": "true"})
        for entry in record.history:
            run.log_epoch(entry)
        _log_result(run, params, name)
    return run


def _log_setup(run: TrackedRun, params: Params, data: DataSummary, recipe: dict[str, Any]) -> None:
    run.log_dataset(data, params.task.paths.dataset)
    run.log(recipe, tags={"profile": params.profile, "smoke_test": str(params.chosen.smoke_test)})


def _log_result(run: TrackedRun, params: Params, name: str) -> None:
    record = TrainingRecord.read(folder := params.task.paths.run(name))
    tags = {"mlflow.source.git.commit": record.git_commit or "none", "device": record.device}
    run.log_scores(record.scores)
    run.log(metrics=record.model_dump(include=COSTS), files=[folder / RECORD_FILE])
    run.log(tags=tags | {KEY_TAG: _hash(record.model_dump())})


def _hash(facts: Any) -> str:
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()
