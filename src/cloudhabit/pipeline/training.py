"""The stages that train a model, and export it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from cloudhabit.core.files import write_text
from cloudhabit.errors import InputError, nearest
from cloudhabit.ml.data.datasets import Dataset, load_dataset
from cloudhabit.ml.export.bundling import write_bundle
from cloudhabit.ml.training import distillation
from cloudhabit.ml.training.loop import OnEpoch
from cloudhabit.ml.training.runs import fit, save_run
from cloudhabit.mlops import is_tracking
from cloudhabit.mlops.params import NETWORK_STUDENT, Params, read_params


def train(task: str, network: str) -> None:
    """Train `network` on the labels of `task`."""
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
    paths, pictures = params.task.paths, _pictures(params)
    answers = distillation.TeacherAnswers.read(paths.run("teacher"))
    with _logged(params, network, pictures.dataset) as on_epoch:
        recipe, started = params.recipes[network], time.time()
        student = distillation.distil(answers, pictures, params.chosen.distil, recipe, params.task, on_epoch)
        save_run(student, pictures.dataset, recipe, started, paths.run(network))


def bundle(task: str, role: str = "network") -> None:
    """Export the released `network` of `task`, or with the `role` "fast" its student."""
    params = read_params(task)
    _check_known(role, params.releases)
    paths, release = params.task.paths, params.releases[role]
    write_bundle(
        paths.run(release.network), load_dataset(paths.dataset), release.name, params.task, paths.bundle(role)
    )


@contextmanager
def _logged(params: Params, name: str, dataset: Dataset) -> Iterator[OnEpoch | None]:
    _check_known(name, params.recipes)
    if not is_tracking():
        yield None
        return
    from cloudhabit.mlops.comparisons import logged_training

    with logged_training(params, name, dataset.describe()) as on_epoch:
        yield on_epoch


def _leave_empty(params: Params, run: str) -> None:
    """DVC keeps no empty folder."""
    write_text(params.task.paths.run(run) / "none.txt", f"This profile has no {run}.\n")


def _check_known(name: str, known: dict) -> None:
    if name not in known:
        raise InputError(f"The profile in params.yaml has no '{name}'. {nearest(name, known)}")


def _pictures(params: Params) -> distillation.Pictures:
    def images(path: Path) -> list[np.ndarray]:
        return load_dataset(path).images if path.exists() else []

    paths = params.task.paths
    return distillation.Pictures(load_dataset(paths.dataset), images(paths.unlabelled), images(paths.foreign))
