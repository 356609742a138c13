"""The paper's experiments, on a workspace's labelled set. Each is logged to MLflow with its figure."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from pydantic import ValidationError

from cloudhabit.errors import InputError
from cloudhabit.learning import trials
from cloudhabit.learning.datasets import MIN_REAL_VALIDATION, Dataset, load_dataset
from cloudhabit.learning.metrics import Scores
from cloudhabit.learning.recipe import Recipe
from cloudhabit.learning.runs import load_network
from cloudhabit.learning.saliency import explain
from cloudhabit.learning.training import inputs_for
from cloudhabit.learning.trials import Trial
from cloudhabit.ops import layout
from cloudhabit.ops.params import Changes, Params, explain_fault
from cloudhabit.ops.store import open_store
from cloudhabit.ops.tracking import Entry, log_entry, score_metrics
from cloudhabit.reports.experiments import fold_spread, saliency_maps
from cloudhabit.reports.style import save_figure
from cloudhabit.reports.training import bars

Changed = Callable[[Recipe], Recipe]


def _folds(params: Params, dataset: Dataset, changed: Changed) -> Iterator[Trial]:
    for number, division in enumerate(trials.folds(dataset, params.chosen.experiments.folds), 1):
        for network in params.networks:
            yield Trial(network, f"fold {number}", changed(params.network_recipe(network)), division)


def _sweep(params: Params, dataset: Dataset, changed: Changed, grid: dict[str, list]) -> Iterator[Trial]:
    recipe = changed(params.network_recipe(params.release.network))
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
    return _sweep(params, dataset, changed, {"batch_size": params.chosen.experiments.batch_sizes})


def _grid(params: Params, dataset: Dataset, changed: Changed) -> Iterator[Trial]:
    return _sweep(params, dataset, changed, params.chosen.experiments.grid)


def _campaigns(params: Params, dataset: Dataset, changed: Changed) -> Iterator[Trial]:
    """The student learns alone here, for the teacher has seen every campaign."""
    for campaign, division in trials.without_each_campaign(dataset):
        yield Trial("student", f"without {campaign}", changed(params.student_recipe()), division)


def _leakage(params: Params, dataset: Dataset, changed: Changed) -> Iterator[Trial]:
    recipe = changed(params.network_recipe(params.release.network))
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
    if not layout.LABELLED.is_file():
        raise InputError(
            f"There is no {layout.LABELLED}. Work in a workspace, and run `dvc repro dataset` first."
        )
    dataset, store = load_dataset(layout.LABELLED), open_store(create=True)
    experiment, data = f"{params.release.prefix}-{name}", {"data_hash": dataset.describe().hash}
    if name == "saliency":
        table, figure = _saliency(params, dataset)
    else:
        results: list[tuple[Trial, Scores]] = []
        for trial in PLANS[name](
            params, dataset, lambda recipe: _with(recipe, params.chosen.experiments.changes | changes)
        ):
            trained, scores = trial.run(dataset.for_scoring("validation"))
            metrics = score_metrics({"held_out": scores}) | {"train_seconds": trained.seconds}
            tags = {"held_out_data": scores["data"], "profile": params.profile}
            entry = Entry(
                f"{trial.name}, {trial.variant}",
                trial.recipe.model_dump() | data,
                metrics,
                trained.history,
                tags,
            )
            log_entry(store, experiment, entry)
            results.append((trial, scores))
        table, figure = _summarise(name, results, params.chosen.smoke_test)
    files = [layout.EXPERIMENTS / f"{name}.png", layout.EXPERIMENTS / f"{name}.csv"]
    save_figure(figure, files[0])
    table.to_csv(files[1], index=False)
    figure_hash = hashlib.sha256(files[0].read_bytes()).hexdigest()[:16]
    log_entry(store, experiment, Entry("summary", data | {"figure_hash": figure_hash}, files=files))
    return table, files[0]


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
    if not (run := layout.NETWORKS / params.release.network).is_dir():
        raise InputError(f"There is no {run}; run `dvc repro` first")
    network, record = load_network(run)
    validation = dataset.split("validation")
    shown = validation.take(validation.rows.drop_duplicates("label").sort_values("label").index)
    inputs = inputs_for(shown.images, record.recipe)
    guesses, gradients, grad_cams = explain(network, inputs)
    table = shown.rows[["id", "origin", "label"]].assign(
        predicted=[shown.classes[guess] for guess in guesses]
    )
    captions = [f"({row.origin})\n{row.label}\n→ {row.predicted}" for row in table.itertuples()]
    return table, saliency_maps(
        captions, inputs[:, 0].numpy(), gradients, grad_cams, f"What {params.release.network} looks at"
    )
