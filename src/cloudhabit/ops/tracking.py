"""Logging finished work to MLflow. Logging the same work again changes nothing."""

import hashlib
import json
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mlflow.entities import Metric, Param

from cloudhabit.learning.metrics import Scores
from cloudhabit.learning.records import Record
from cloudhabit.ops.store import Store

KEY_TAG = "cloudhabit.key"


@dataclass(frozen=True)
class Entry:
    name: str
    parameters: Mapping[str, Any] = field(default_factory=dict)
    metrics: Mapping[str, float] = field(default_factory=dict)
    curves: Sequence[Mapping[str, float]] = ()  # one mapping for each epoch
    tags: Mapping[str, str] = field(default_factory=dict)
    files: Sequence[Path] = ()


def score_metrics(scores: Mapping[str, Scores]) -> dict[str, float]:
    """Flat names that sort well in the UI, such as `validation_macro_f1` and `test_recall/plate`."""
    metrics: dict[str, float] = {}
    for split, each in scores.items():
        metrics |= {f"{split}_{name}": each[name] for name in ("accuracy", "macro_f1", "calibration_error")}
        for label, own in each["classes"].items():
            metrics |= {f"{split}_{name}/{label}": own[name] for name in ("precision", "recall", "f1")}
    return metrics


def training_entry(name: str, record: Record, tags: Mapping[str, str], files: Sequence[Path]) -> Entry:
    own_tags = {
        "mlflow.source.git.commit": record.git_commit or "none",
        "data_hash": record.data.hash,
        "trained_on": record.data.origin,
        "device": record.device,
    } | _origins(record.scores)
    costs = record.model_dump(
        include={"parameters", "train_seconds", "predictions_per_second", "temperature"}
    )
    parameters = record.recipe.model_dump() | {"data_hash": record.data.hash}
    return Entry(
        name, parameters, score_metrics(record.scores) | costs, record.history, own_tags | dict(tags), files
    )


def baseline_entry(name: str, scores: Mapping[str, Scores], data_hash: str, tags: Mapping[str, str]) -> Entry:
    return Entry(name, {"data_hash": data_hash}, score_metrics(scores), tags=_origins(scores) | dict(tags))


def _origins(scores: Mapping[str, Scores]) -> dict[str, str]:
    return {f"{split}_data": each["data"] for split, each in scores.items()}


def log_entry(store: Store, experiment: str, entry: Entry) -> str:
    """The id of the entry's run, which is logged only if it is new."""
    client, experiment_id = store.client, store.experiment(experiment)
    facts = [entry.name, entry.parameters, entry.metrics, entry.curves]
    key = hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()
    if runs := client.search_runs(
        [experiment_id], f"tags.`{KEY_TAG}` = '{key}' AND attributes.status = 'FINISHED'"
    ):
        return str(runs[0].info.run_id)
    run_id = client.create_run(
        experiment_id, tags={KEY_TAG: key, **entry.tags}, run_name=entry.name
    ).info.run_id
    parameters = [Param(name, str(value)) for name, value in entry.parameters.items()]
    client.log_batch(run_id, list(_metrics(entry)), parameters)
    for path in entry.files:
        client.log_artifact(run_id, str(path))
    client.set_terminated(run_id)
    return str(run_id)


def _metrics(entry: Entry) -> Iterator[Metric]:
    now = int(time.time() * 1000)
    yield from (Metric(name, value, now, 0) for name, value in entry.metrics.items())
    for epoch, values in enumerate(entry.curves, 1):
        yield from (
            Metric(f"epoch/{name}", value, now, epoch) for name, value in values.items() if name != "epoch"
        )
