"""Comparing a study's models, logging them to MLflow, and putting the chosen one through the gate."""

import json

from cloudhabit.learning.datasets import load_dataset
from cloudhabit.learning.metrics import Scores
from cloudhabit.learning.records import RECORD_FILE, Record
from cloudhabit.ops.registry import open_registry
from cloudhabit.ops.release import hear, release
from cloudhabit.ops.store import reporting_faults
from cloudhabit.ops.studies.params import Study
from cloudhabit.ops.tracking import Entry, baseline_entry, log_entry, training_entry
from cloudhabit.reports.study import write_study


def publish(study: Study) -> None:
    """Safe to repeat: what MLflow holds already is not logged or registered again."""
    trained = [name for name in study.plan.networks if study.run(name).is_dir()]
    records = {name: Record.read(study.run(name)) for name in trained}
    baselines: dict[str, dict[str, Scores]] = json.loads(study.baselines.read_bytes())
    page, dataset = study.result("comparison.html"), load_dataset(study.dataset)
    write_study(
        study.plan.name, records, baselines, study.plan.release, dataset.classes, study.smoke_test, page
    )
    registry = open_registry(create=True)
    tags = {"profile": study.profile, "smoke_test": str(study.smoke_test)}
    entries = [
        training_entry(name, each, tags, [study.run(name) / RECORD_FILE]) for name, each in records.items()
    ]
    data = {"data_hash": dataset.describe().hash}
    entries += [baseline_entry(name, scores, data["data_hash"], tags) for name, scores in baselines.items()]
    with reporting_faults():
        runs = {entry.name: log_entry(registry.store, study.plan.name, entry) for entry in entries}
        summary = Entry("comparison", data | {"runs": ",".join(runs.values())}, tags=tags, files=[page])
        log_entry(registry.store, study.plan.name, summary)
    release(
        registry,
        study.bundle,
        runs[study.plan.release],
        hear(registry, study.bundle, dataset, study.budget.gate),
    )
