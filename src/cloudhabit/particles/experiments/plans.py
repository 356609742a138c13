"""The trials that each experiment makes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from cloudhabit.errors import InputError
from cloudhabit.ml.data.datasets import Dataset
from cloudhabit.ml.recipe import Recipe
from cloudhabit.particles.experiments import trials
from cloudhabit.particles.experiments.trials import Trial
from cloudhabit.particles.training.settings import ExperimentSettings


@dataclass(frozen=True)
class Design:
    dataset: Dataset
    recipes: Mapping[str, Recipe]  # of the networks, and of the student
    networks: Sequence[str]
    released: str
    sizes: ExperimentSettings


def _folds(design: Design) -> Iterator[Trial]:
    for number, division in enumerate(trials.folds(design.dataset, design.sizes.folds), 1):
        for network in design.networks:
            yield Trial(network, f"fold {number}", design.recipes[network], division)


def _sweep(design: Design, grid: dict[str, list[Any]]) -> Iterator[Trial]:
    division = design.dataset.split("train"), design.dataset.for_scoring("validation")
    for values in product(*grid.values()):
        point = dict(zip(grid, values, strict=True))
        variant = ", ".join(f"{key} {value}" for key, value in point.items())
        yield Trial(design.released, variant, design.recipes[design.released].changed(point), division)


def _campaigns(design: Design) -> Iterator[Trial]:
    """The student learns alone here, for the teacher has seen every campaign."""
    if "student" not in design.recipes:
        raise InputError("The profile in params.yaml has no `student`; copy it from `quick`")
    for campaign, division in trials.without_each_campaign(design.dataset):
        yield Trial("student", f"without {campaign}", design.recipes["student"], division)


def _leakage(design: Design) -> Iterator[Trial]:
    name, recipe = design.released, design.recipes[design.released]
    yield Trial(name, "split, then flipped", recipe, trials.flipped_after_split(design.dataset))
    yield Trial(name, "flipped, then split", recipe, trials.flipped_before_split(design.dataset))


PLANS = {
    "folds": _folds,
    "batch-size": lambda design: _sweep(design, {"batch_size": design.sizes.batch_sizes}),
    "grid": lambda design: _sweep(design, design.sizes.grid),
    "campaigns": _campaigns,
    "leakage": _leakage,
}
