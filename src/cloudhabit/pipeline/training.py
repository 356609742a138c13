"""The stages that train a model, and export it. Torch is slow to import, so one with no work does without."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from cloudhabit.core.files import write_text
from cloudhabit.errors import InputError, nearest
from cloudhabit.ml.data.datasets import Dataset, load_dataset
from cloudhabit.ml.recipe import Recipe
from cloudhabit.mlops import is_tracking
from cloudhabit.mlops.params import FINE_TUNED, NETWORK_STUDENT, Params, read_params
from cloudhabit.mlops.release.candidates import candidate_run
from cloudhabit.models.card import read_card
from cloudhabit.models.runtime import WEIGHTS_FILE

if TYPE_CHECKING:
    from cloudhabit.ml.training.distillation import Pictures
    from cloudhabit.ml.training.loop import OnEpoch


def train(task: str, network: str) -> None:
    """Train `network` on the labels of `task`."""
    from cloudhabit.ml.training.runs import fit, save_run

    params = read_params(task)
    dataset = load_dataset(params.task.paths.dataset)
    with _logged(params, network, dataset) as on_epoch:
        recipe, started = params.recipes[network], time.time()
        trained = fit(dataset, recipe, params.task, on_epoch)
        save_run(trained, dataset, recipe, started, params.task.paths.run(network))


def teach(task: str) -> None:
    """Train the teacher of `task`, and keep its answers for the pictures that a student will see."""
    params = read_params(task)
    folder = params.task.paths.run("teacher")
    if not (recipe := params.recipes.get("teacher")):
        _leave_empty(params, "teacher")
        return
    from cloudhabit.ml.training import distillation
    from cloudhabit.ml.training.runs import fit, save_run

    pictures = _pictures(params)
    with _logged(params, "teacher", pictures.dataset) as on_epoch:
        started = time.time()
        teacher = fit(pictures.dataset, recipe, params.task, on_epoch)
        record = save_run(teacher, pictures.dataset, recipe, started, folder)
        distillation.ask(teacher, record.temperature, pictures, params.chosen.distil).save(folder)


def distil(task: str, network: str = "student") -> None:
    """Train `network` on the labels and the teacher's answers. With no teacher it is `train`."""
    params = read_params(task)
    if network == NETWORK_STUDENT and network not in params.recipes:
        _leave_empty(params, network)
        return
    if "teacher" not in params.recipes:
        train(task, network)
        return
    from cloudhabit.ml.training import distillation
    from cloudhabit.ml.training.runs import save_run

    paths, pictures = params.task.paths, _pictures(params)
    answers = distillation.TeacherAnswers.read(paths.run("teacher"))
    with _logged(params, network, pictures.dataset) as on_epoch:
        recipe, started = params.recipes[network], time.time()
        student = distillation.distil(answers, pictures, params.chosen.distil, recipe, params.task, on_epoch)
        save_run(student, pictures.dataset, recipe, started, paths.run(network))


def fine_tune(task: str, role: str = "network") -> None:
    """Fine-tune the incumbent `network` of `task`, or with the `role` "fast" its small model."""
    from cloudhabit.ml.training import fine_tuning
    from cloudhabit.ml.training.runs import save_run

    params = read_params(task)
    _check_known(role, FINE_TUNED)
    paths, name, pictures = params.task.paths, FINE_TUNED[role], _pictures(params)
    dataset, start = pictures.dataset, paths.starts / role
    if not params.fine_tune or not _can_be_fine_tuned(start, params, role, dataset):
        _leave_empty(params, name)
        return
    recipe = fine_tuning.fine_tuning_recipe(start, params.fine_tune, (dataset.rows["fold"] != "").sum())
    with _logged(params, name, dataset, recipe) as on_epoch:
        started = time.time()
        tuned = fine_tuning.fine_tune(
            dataset, pictures.unlabelled, pictures.foreign, params.fine_tune, recipe, params.task, on_epoch
        )
        save_run(tuned.trained, dataset, recipe, started, paths.run(name), tuned)


def _can_be_fine_tuned(start: Path, params: Params, role: str, dataset: Dataset) -> bool:
    if not (start / WEIGHTS_FILE).is_file():
        return False
    card = read_card(start)
    is_wanted = role == "fast" or card.network["network"] == params.release.network
    return is_wanted and set(card.classes) <= set(dataset.classes)


def bundle(task: str, role: str = "network") -> None:
    """Export the best released `network` of `task`, or with the `role` "fast" its best small model."""
    from cloudhabit.ml.export.bundling import write_bundle

    params = read_params(task)
    _check_known(role, params.releases)
    paths, name = params.task.paths, params.releases[role].name
    run = paths.run(candidate_run(params, role))
    write_bundle(run, load_dataset(paths.dataset), name, params.task, paths.bundle(role))


@contextmanager
def _logged(
    params: Params, name: str, dataset: Dataset, recipe: Recipe | None = None
) -> Iterator[OnEpoch | None]:
    if not recipe:
        _check_known(name, params.recipes)
    if not is_tracking():
        yield None
        return
    from cloudhabit.mlops.comparisons import logged_training

    with logged_training(params, name, recipe or params.recipes[name], dataset.describe()) as on_epoch:
        yield on_epoch


def _leave_empty(params: Params, run: str) -> None:
    """DVC keeps no empty folder."""
    write_text(params.task.paths.run(run) / "none.txt", f"These settings make no {run}.\n")


def _check_known(name: str, known: dict) -> None:
    if name not in known:
        raise InputError(f"The profile in params.yaml has no '{name}'. {nearest(name, known)}")


def _pictures(params: Params) -> Pictures:
    from cloudhabit.ml.training.distillation import Pictures

    def images(path: Path) -> list[np.ndarray]:
        return load_dataset(path).images if path.exists() else []

    paths = params.task.paths
    return Pictures(load_dataset(paths.dataset), images(paths.unlabelled), images(paths.foreign))
