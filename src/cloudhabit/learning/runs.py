"""A training run's folder: its weights, its record and its answers on the validation split."""

import subprocess
import time
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file

from cloudhabit.learning.architectures import Classifier, build
from cloudhabit.learning.datasets import Dataset
from cloudhabit.learning.metrics import fit_temperature, score
from cloudhabit.learning.recipe import Recipe
from cloudhabit.learning.records import VALIDATION_FILE, Record
from cloudhabit.learning.training import Trained, best_device, lesson_from, predict, train
from cloudhabit.models.runtime import WEIGHTS_FILE, softmax


def fit(dataset: Dataset, recipe: Recipe) -> Trained:
    return train(lesson_from(dataset.split("train"), recipe), dataset.for_scoring("validation"), recipe)


def logits_of(trained: Trained, dataset: Dataset) -> np.ndarray:
    return predict(trained.network, dataset.images, trained.recipe)


def save_run(trained: Trained, dataset: Dataset, folder: Path) -> Record:
    """Calibrate on the validation split, score there and on the test split, and write it all down."""
    folder.mkdir(parents=True, exist_ok=True)
    known = len(dataset.classes)
    validation, test = dataset.for_scoring("validation"), dataset.for_scoring("test")
    validation_logits = logits_of(trained, validation)[:, :known]
    started = time.perf_counter()
    test_logits = logits_of(trained, test)
    seconds = time.perf_counter() - started
    temperature = fit_temperature(*validation.cases(validation_logits))
    record = Record(
        recipe=trained.recipe,
        classes=list(dataset.classes),
        outputs=test_logits.shape[1],
        parameters=sum(each.numel() for each in trained.network.parameters()),
        data=dataset.describe(),
        git_commit=_git_commit(),
        device=_device_name(),
        history=trained.history,
        train_seconds=trained.seconds,
        predictions_per_second=len(test) / seconds,
        temperature=temperature,
        scores={
            "validation": score(validation, softmax(validation_logits / temperature)),
            "test": score(test, softmax(test_logits[:, :known] / temperature)),
        },
    )
    record.write(folder)
    if not dataset.masks:
        np.save(folder / VALIDATION_FILE, validation_logits)
    weights = {name: each.cpu().contiguous() for name, each in trained.network.state_dict().items()}
    save_file(weights, folder / WEIGHTS_FILE)
    return record


def load_network(folder: Path) -> tuple[Classifier, Record]:
    record = Record.read(folder)
    network = build(record.recipe, record.outputs, download=False)
    network.load_state_dict(load_file(folder / WEIGHTS_FILE))
    return network.to(memory_format=torch.channels_last).eval(), record


def _device_name() -> str:
    if best_device().type == "cuda":
        return torch.cuda.get_device_name()
    return f"CPU, {torch.get_num_threads()} threads"


def _git_commit() -> str | None:
    try:
        answer = subprocess.run(["git", "rev-parse", "HEAD"], capture_output=True, text=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return None
    return answer.stdout.strip()
