"""Running one of the paper's experiments in a workspace, and logging it to MLflow with its figure."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
from pydantic import ValidationError

from cloudhabit.core.figures import save_figure
from cloudhabit.errors import InputError
from cloudhabit.ml.data.datasets import Dataset, load_dataset
from cloudhabit.ml.metrics import Scores
from cloudhabit.ml.paths import RESULTS
from cloudhabit.ml.training.runs import load_network
from cloudhabit.mlops import is_tracking
from cloudhabit.mlops.params import Changes, Params, check_recipe, explain_fault
from cloudhabit.particles.experiments.figures import over_folds, summarise
from cloudhabit.particles.experiments.plans import PLANS, Design
from cloudhabit.particles.experiments.saliency import saliency
from cloudhabit.particles.experiments.trials import Trial

if TYPE_CHECKING:
    from cloudhabit.mlops.tracking import TrackedRun


def run_experiment(name: str, params: Params, changes: Changes) -> tuple[pd.DataFrame, Path]:
    """The results, and the path of their figure. `changes` apply to every recipe."""
    paths, released = params.task.paths, params.release.network
    if not (needed := paths.run(released) if name == "saliency" else paths.dataset).exists():
        raise InputError(f"There is no {needed}; run `dvc repro` or `cloudhabit compare` first")
    dataset, experiment = load_dataset(paths.dataset), f"{params.release.name}-{name}"
    files = [RESULTS / "experiments" / f"{name}.{suffix}" for suffix in ("png", "csv")]
    with _logged(experiment, dataset, paths.dataset, files) as parent:
        if name == "saliency":
            network, _ = load_network(paths.run(released), params.task)
            table, figure = saliency(network, dataset.split("validation"), released)
        else:
            planned = _trials(name, params, dataset, changes)
            results = [(trial, _run_trial(trial, params, dataset, experiment, parent)) for trial in planned]
            table, figure = summarise(name, results, params.chosen.smoke_test)
        save_figure(figure, files[0])
        table.to_csv(files[1], index=False)
    return over_folds(table) if name == "folds" else table, files[0]


@contextmanager
def _logged(experiment: str, dataset: Dataset, path: Path, files: list[Path]) -> Iterator[TrackedRun | None]:
    if not is_tracking():
        yield None
        return
    from cloudhabit.mlops.store import open_store
    from cloudhabit.mlops.tracking import create_run, watched

    with watched(create_run(open_store(create=True), experiment, "summary")) as parent:
        parent.log_dataset(dataset.describe(), path)
        yield parent
        parent.log(files=files)


def _trials(name: str, params: Params, dataset: Dataset, changes: Changes) -> list[Trial]:
    sizes = params.own.experiments
    try:
        recipes = {run: recipe.changed(sizes.changes | changes) for run, recipe in params.recipes.items()}
        return list(PLANS[name](Design(dataset, recipes, params.networks, params.release.network, sizes)))
    except ValidationError as error:
        raise InputError(explain_fault(error)) from None


def _run_trial(
    trial: Trial, params: Params, dataset: Dataset, experiment: str, parent: TrackedRun | None
) -> Scores:
    check_recipe(trial.recipe, params.task)
    if not parent:
        return trial.run(dataset.for_scoring("validation"), params.task)
    from cloudhabit.mlops.tracking import create_run, running

    with running(create_run(parent.store, experiment, f"{trial.name}, {trial.variant}", parent)) as run:
        run.log(trial.recipe.model_dump(), tags={"profile": params.profile})
        run.log_dataset(dataset.describe(), params.task.paths.dataset)
        scores = trial.run(dataset.for_scoring("validation"), params.task, run.log_epoch)
        run.log_scores({"held_out": scores})
    return scores
