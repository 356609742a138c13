"""The paper's experiments, on a workspace's labelled set. Each is logged to MLflow with its figure."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path

import pandas as pd
import torch
from matplotlib.figure import Figure
from pydantic import ValidationError

from cloudhabit.core.figures import save_figure
from cloudhabit.errors import InputError
from cloudhabit.ml.data.datasets import MIN_REAL_VALIDATION, Dataset, load_dataset
from cloudhabit.ml.figures.experiments import fold_spread, saliency_maps
from cloudhabit.ml.figures.training import bars
from cloudhabit.ml.metrics import Scores
from cloudhabit.ml.networks.saliency import explain
from cloudhabit.ml.paths import RESULTS
from cloudhabit.ml.recipe import Recipe
from cloudhabit.ml.training import trials
from cloudhabit.ml.training.runs import load_network
from cloudhabit.ml.training.trials import Trial
from cloudhabit.mlops.params import Changes, Experiments, Params, check_recipe, explain_fault
from cloudhabit.mlops.store import open_store
from cloudhabit.mlops.tracking import TrackedRun, create_run, running, watched

Changed = Callable[[Recipe], Recipe]


def _sizes(params: Params) -> Experiments:
    if not params.chosen.experiments:
        raise InputError(
            f"params.yaml: profiles.{params.profile} has no `experiments`; copy them from `quick`"
        )
    return params.chosen.experiments


def _folds(params: Params, dataset: Dataset, changed: Changed) -> Iterator[Trial]:
    for number, division in enumerate(trials.folds(dataset, _sizes(params).folds), 1):
        for network in params.networks:
            yield Trial(network, f"fold {number}", changed(params.recipes[network]), division)


def _sweep(params: Params, dataset: Dataset, changed: Changed, grid: dict[str, list]) -> Iterator[Trial]:
    recipe = changed(params.recipes[params.release.network])
    for values in product(*grid.values()):
        point = dict(zip(grid, values, strict=True))
        variant = ", ".join(f"{key} {value}" for key, value in point.items())
        yield Trial(
            recipe.network,
            variant,
            _with(recipe, point),
            (dataset.split("train"), dataset.for_scoring("validation")),
        )


def _batch_size(params: Params, dataset: Dataset, changed: Changed) -> Iterator[Trial]:
    return _sweep(params, dataset, changed, {"batch_size": _sizes(params).batch_sizes})


def _grid(params: Params, dataset: Dataset, changed: Changed) -> Iterator[Trial]:
    return _sweep(params, dataset, changed, _sizes(params).grid)


def _campaigns(params: Params, dataset: Dataset, changed: Changed) -> Iterator[Trial]:
    """The student learns alone here, for the teacher has seen every campaign."""
    if "student" not in params.recipes:
        raise InputError(f"params.yaml: profiles.{params.profile} has no `student`; copy it from `quick`")
    for campaign, division in trials.without_each_campaign(dataset):
        yield Trial("student", f"without {campaign}", changed(params.recipes["student"]), division)


def _leakage(params: Params, dataset: Dataset, changed: Changed) -> Iterator[Trial]:
    recipe = changed(params.recipes[params.release.network])
    yield Trial(recipe.network, "split, then flipped", recipe, trials.flipped_after_split(dataset))
    yield Trial(recipe.network, "flipped, then split", recipe, trials.flipped_before_split(dataset))


PLANS = {
    "folds": _folds,
    "batch-size": _batch_size,
    "grid": _grid,
    "campaigns": _campaigns,
    "leakage": _leakage,
}


def run_experiment(name: str, params: Params, changes: Changes) -> tuple[pd.DataFrame, Path]:
    """The results, and the path of their figure. `changes` apply to every recipe."""
    if not (path := params.task.paths.dataset).is_file():
        raise InputError(f"There is no {path}. Work in a workspace, and run `dvc repro dataset` first.")
    dataset, experiment = load_dataset(path), f"{params.release.name}-{name}"
    files = [RESULTS / "experiments" / f"{name}.{suffix}" for suffix in ("png", "csv")]
    with watched(create_run(open_store(create=True), experiment, "summary")) as parent:
        parent.log_dataset(dataset.describe(), path)
        if name == "saliency":
            table, figure = _saliency(params, dataset)
        else:
            wanted = _sizes(params).changes | changes
            planned = PLANS[name](params, dataset, lambda recipe: _with(recipe, wanted))
            results = [(trial, _run_trial(trial, params, dataset, experiment, parent)) for trial in planned]
            table, figure = _summarise(name, results, params.chosen.smoke_test)
        save_figure(figure, files[0])
        table.to_csv(files[1], index=False)
        parent.log(files=files)
    return table, files[0]


def _run_trial(trial: Trial, params: Params, dataset: Dataset, experiment: str, parent: TrackedRun) -> Scores:
    check_recipe(trial.recipe, params.task)
    with running(create_run(parent.store, experiment, f"{trial.name}, {trial.variant}", parent)) as run:
        run.log(trial.recipe.model_dump(), tags={"profile": params.profile})
        run.log_dataset(dataset.describe(), params.task.paths.dataset)
        scores = trial.run(dataset.for_scoring("validation"), params.task, run.log_epoch)
        run.log_scores({"held_out": scores})
    return scores


def _with(recipe: Recipe, changes: Changes) -> Recipe:
    try:
        return Recipe(**recipe.model_dump() | changes)
    except ValidationError as error:
        raise InputError(explain_fault(error)) from None


def _summarise(
    name: str, results: list[tuple[Trial, Scores]], smoke_test: bool
) -> tuple[pd.DataFrame, Figure]:
    if not results:
        raise InputError(f"This needs a campaign with {MIN_REAL_VALIDATION} real labels or more; add some")
    keys = ("data", "count", "accuracy", "macro_f1")
    table = pd.DataFrame(
        {"model": trial.name, "trial": trial.variant} | {key: scores[key] for key in keys}
        for trial, scores in results
    )
    title = f"{name}: held-out {table['data'][0]} pictures" + (" (smoke test)" if smoke_test else "")
    if name != "folds":
        return table, bars(
            {key: dict(zip(table["trial"], table[key], strict=True)) for key in keys[2:]},
            f"{table['model'][0]}, {title}",
        )
    by_network = defaultdict(list)
    for trial, scores in results:
        by_network[trial.name].append(scores)
    return table, fold_spread(by_network, title)


def _saliency(params: Params, dataset: Dataset) -> tuple[pd.DataFrame, Figure]:
    """The first validation picture of each class, which is a real one if there is any."""
    if not (run := params.task.paths.run(params.release.network)).is_dir():
        raise InputError(f"There is no {run}; run `dvc repro` first")
    network, _ = load_network(run, params.task)
    validation = dataset.split("validation")
    shown = validation.take(validation.rows.drop_duplicates("label").sort_values("label").index)
    inputs = torch.from_numpy(network.feed.inputs(shown.images))
    guesses, gradients, grad_cams = explain(network, inputs)
    table = shown.rows[["id", "origin", "label"]].assign(
        predicted=[shown.classes[guess] for guess in guesses]
    )
    captions = [f"({row.origin})\n{row.label}\n→ {row.predicted}" for row in table.itertuples()]
    return table, saliency_maps(
        captions, inputs[:, 0].numpy(), gradients, grad_cams, f"What {params.release.network} looks at"
    )
