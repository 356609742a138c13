"""The stages that take every task's bundles to the registry. Both are safe to repeat."""

from cloudhabit.core.files import write_text
from cloudhabit.ml.data.datasets import load_dataset
from cloudhabit.ml.paths import VERDICTS
from cloudhabit.mlops.comparisons import log_comparison
from cloudhabit.mlops.params import read_all_params
from cloudhabit.mlops.registry import open_registry
from cloudhabit.mlops.release.gate import GATE_RESULTS
from cloudhabit.mlops.release.promotion import evaluate_candidate, fetch_champion, register_candidate


def gate() -> None:
    """Hold each new bundle against the floors and the present champion."""
    tasks, registry, results = read_all_params(), open_registry(create=True), {}
    for params in tasks.values():
        task, dataset = params.task, load_dataset(params.task.paths.dataset)
        for role, release in params.releases.items():
            results[release.name] = evaluate_candidate(
                registry, task, task.paths.bundle(role), dataset, params.chosen.gate
            )
    write_text(VERDICTS, GATE_RESULTS.dump_json(results, indent=2).decode())


def register() -> None:
    """Log the runs that MLflow lacks, register each bundle, and make those that passed the champions."""
    tasks, registry = read_all_params(), open_registry(create=True)
    results = GATE_RESULTS.validate_json(VERDICTS.read_bytes())
    for params in tasks.values():
        runs = log_comparison(registry.store, params)
        for role, release in params.releases.items():
            register_candidate(
                registry, params.task.paths.bundle(role), runs[release.network], results[release.name]
            )
        if role_used := params.chosen.classify_with:
            fetch_champion(registry, params.task, params.releases[role_used].name)
