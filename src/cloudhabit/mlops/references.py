"""Finding the model that a user names."""

import logging
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from cloudhabit.core.devices import Device, use_cuda, wanted_device
from cloudhabit.errors import InputError, require
from cloudhabit.ml.tasks import Task
from cloudhabit.models.runtime import WEIGHTS_FILE, Model
from cloudhabit.particles.instrument import HABIT

log = logging.getLogger(__name__)

GPU_PACKAGES = ("torch", "torchvision", "safetensors")


def is_address(reference: str | os.PathLike | None) -> bool:
    return str(reference).startswith("models:")


@contextmanager
def bundle_folder(reference: str | os.PathLike | None, task: Task = HABIT) -> Iterator[Path]:
    """The folder or the bundled model named, or a download of a registry address. None is the default."""
    if not is_address(reference):
        if not (folder := task.folder_of(reference) if reference else task.bundled):
            raise InputError(f"No model is bundled for the task {task.name}; name one")
        yield folder
        return
    require("mlflow", "registry")
    from cloudhabit.mlops.registry import open_registry

    registry = open_registry()
    with tempfile.TemporaryDirectory() as scratch:
        yield registry.download(registry.resolve(str(reference)), Path(scratch))


def open_model(
    reference: str | os.PathLike | None, device: str | None = None, fp32: bool = False, task: Task = HABIT
) -> Model:
    wanted = wanted_device(device)
    with bundle_folder(reference, task) as folder:
        return load_on(wanted, folder, fp32, task)


def load_on(device: Device, folder: Path, fp32: bool = False, task: Task = HABIT) -> Model:
    """A GPU needs the bundle's safetensors weights, and the packages that run them.

    The default model takes one only if asked: it is so small that more CPU workers gain more.
    """
    model = task.load(folder, fp32)
    worth_a_gpu = folder != task.bundled and all(map(find_spec, GPU_PACKAGES))
    if not task.runs_on_gpu or (device is Device.auto and not worth_a_gpu):
        return model
    if not (folder / WEIGHTS_FILE).is_file():
        if device is Device.cuda and use_cuda(device):
            log.warning("%s has weights for the CPU alone, so it runs there", model.card.name)
        return model
    if not use_cuda(device):
        return model
    for package in GPU_PACKAGES:
        require(package, "gpu")
    from cloudhabit.ml.export.accelerated import load_torch_model

    return load_torch_model(folder, task)
