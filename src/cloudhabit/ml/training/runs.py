"""Fitting any recipe, and a training run's folder: its model, its record and its validation answers."""

import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import numpy as np
import torch
from safetensors.torch import load_file

from cloudhabit.core.terminal import counted
from cloudhabit.ml.data.datasets import Dataset
from cloudhabit.ml.held_out import with_held_out, write_held_out
from cloudhabit.ml.metrics import fit_temperature, score
from cloudhabit.ml.networks.architectures import NETWORKS, Classifier, build, feed_for
from cloudhabit.ml.recipe import Recipe
from cloudhabit.ml.tasks import Task
from cloudhabit.ml.training.fine_tuning import FineTuned
from cloudhabit.ml.training.frozen import fit_frozen
from cloudhabit.ml.training.loop import OnEpoch, best_device, train_on
from cloudhabit.ml.training.records import VALIDATION_FILE, TrainingRecord
from cloudhabit.models.runtime import WEIGHTS_FILE, softmax


class TrainedModel(Protocol):
    @property
    def history(self) -> list[dict[str, float]]: ...

    @property
    def parameters(self) -> int: ...

    def logits(self, images: Sequence[np.ndarray]) -> np.ndarray: ...

    def save(self, folder: Path) -> None: ...


def fit(dataset: Dataset, recipe: Recipe, task: Task, on_epoch: OnEpoch | None = None) -> TrainedModel:
    """Learn from the labels of the training split."""
    learnt = dataset.split("train")
    if recipe.frozen:
        return fit_frozen(learnt, recipe, task)
    if recipe.network not in {*NETWORKS, *task.networks}:
        from cloudhabit.ml.networks.classical import CLASSIFIERS, fit_classifier  # slow to import

        if recipe.network in CLASSIFIERS:
            return fit_classifier(recipe.network, learnt, feed_for(recipe, task))
    return train_on(learnt, dataset.for_scoring("validation"), recipe, task, on_epoch)


def save_run(
    trained: TrainedModel,
    dataset: Dataset,
    recipe: Recipe,
    started: float,
    folder: Path,
    fine_tuned: FineTuned | None = None,
) -> TrainingRecord:
    """Calibrate on the validation split, score there and on the test split, and write it all down."""
    train_seconds, known = time.time() - started, len(dataset.classes)
    validation, test = dataset.for_scoring("validation"), dataset.for_scoring("test")
    validation_logits = trained.logits(validation.images)[:, :known]
    asked = time.perf_counter()
    test_logits = trained.logits(test.images)
    seconds = time.perf_counter() - asked
    held_out = fine_tuned.held_out if fine_tuned else None
    temperature = (
        fine_tuned.temperature if fine_tuned else fit_temperature(*validation.cases(validation_logits))
    )
    validation_answers, test_answers = (
        with_held_out(softmax(logits[:, :known] / temperature), held, held_out)
        for logits, held in ((validation_logits, validation), (test_logits, test))
    )
    record = TrainingRecord(
        recipe=recipe,
        classes=list(dataset.classes),
        parents=dataset.parents,
        outputs=test_logits.shape[1],
        parameters=trained.parameters,
        data=dataset.describe(),
        git_commit=_git_commit(),
        device=_device_name(),
        history=trained.history,
        predictions_per_second=len(test) / seconds,
        temperature=temperature,
        scores={"validation": score(validation, validation_answers), "test": score(test, test_answers)},
        start=fine_tuned.start if fine_tuned else None,
        started=started,
        train_seconds=train_seconds,
        total_seconds=time.time() - started,
    )
    folder.mkdir(parents=True, exist_ok=True)
    if not dataset.masks:
        fair = validation_logits if held_out is None else np.log(validation_answers + 1e-9)
        np.save(folder / VALIDATION_FILE, fair)
    if held_out is not None:
        write_held_out(held_out, folder)
    trained.save(folder)
    record.write(folder)  # last, since it marks the run as whole
    return record


def load_network(folder: Path, task: Task) -> tuple[Classifier, TrainingRecord]:
    record = TrainingRecord.read(folder)
    network = build(record.recipe, task, record.outputs, download=False).split(record.classes, record.parents)
    network.load_state_dict(load_file(folder / WEIGHTS_FILE))
    return network.to(memory_format=torch.channels_last).eval(), record


def _device_name() -> str:
    if best_device().type == "cuda":
        return torch.cuda.get_device_name()
    return f"CPU, {counted(torch.get_num_threads(), 'thread')}"


def _git_commit() -> str | None:
    try:
        answer = subprocess.run(["git", "rev-parse", "HEAD"], capture_output=True, text=True, check=True)
    except OSError, subprocess.CalledProcessError:
        return None
    return answer.stdout.strip()
