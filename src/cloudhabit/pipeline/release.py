"""The stages that face the registry. All are safe to repeat."""

from cloudhabit.core.files import write_text
from cloudhabit.ml.data.datasets import load_dataset
from cloudhabit.ml.paths import SUMMARY, VERDICTS
from cloudhabit.mlops import has_mlflow, is_tracking
from cloudhabit.mlops.params import read_all_params, read_params
from cloudhabit.mlops.release.candidates import candidate_run
from cloudhabit.mlops.release.gate import GATE_RESULTS, evaluate_candidate
from cloudhabit.mlops.release.incumbents import fetch_incumbents, seed_registry
from cloudhabit.mlops.release.summary import summarise
from cloudhabit.models.card import read_card


def incumbents(task: str) -> None:
    """Fetch the champions of `task`. A new registry gets the bundled models as its first."""
    params, registry = read_params(task), None
    dataset = load_dataset(params.task.paths.dataset)
    if has_mlflow():
        from cloudhabit.mlops.registry import open_registry
        from cloudhabit.mlops.store import store_exists

        registry = open_registry(create=True) if is_tracking() or store_exists() else None
    if registry and is_tracking():
        seed_registry(registry, params, dataset.classes)
    fetch_incumbents(registry, params, dataset)


def gate() -> None:
    """Hold each new bundle against the floors and its incumbent."""
    results = {}
    for params in read_all_params().values():
        dataset = load_dataset(params.task.paths.dataset)
        for role, release in params.releases.items():
            results[release.name] = evaluate_candidate(params, role, dataset)
    write_text(VERDICTS, GATE_RESULTS.dump_json(results, indent=2).decode())
    write_text(SUMMARY, summarise(results))


def register() -> None:
    """Log the runs that MLflow lacks, register each bundle, and make those that passed the champions."""
    from cloudhabit.mlops.comparisons import log_comparison
    from cloudhabit.mlops.registry import open_registry
    from cloudhabit.mlops.release.promotion import fetch_champion, register_candidate

    tasks, registry = read_all_params(), open_registry(create=True)
    results = GATE_RESULTS.validate_json(VERDICTS.read_bytes())
    for params in tasks.values():
        paths = params.task.paths
        seed_registry(registry, params, read_card(paths.bundle()).classes)
        runs = log_comparison(registry.store, params)
        for role, release in params.releases.items():
            run = runs[candidate_run(params, role)]
            register_candidate(
                registry, paths.bundle(role), paths.incumbents / role, run, results[release.name]
            )
        if role_used := params.chosen.classify_with:
            fetch_champion(registry, params.task, params.releases[role_used].name)
