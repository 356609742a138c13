"""Finding the model that a user names."""

import logging
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cloudhabit.devices import Device, use_cuda, wanted_device
from cloudhabit.errors import InputError, require
from cloudhabit.models.runtime import BUNDLED, WEIGHTS_FILE, Model, load_model
from cloudhabit.particles.habits import TASK

log = logging.getLogger(__name__)


@contextmanager
def bundle_folder(reference: str | os.PathLike | None, task: str = TASK) -> Iterator[Path]:
    """The folder named, a download of a registry address, or with no reference the task's bundled model."""
    if not str(reference).startswith("models:"):
        yield Path(reference or BUNDLED / task)
        return
    require("mlflow", "registry")
    from cloudhabit.ops.registry import open_registry

    registry = open_registry()
    with tempfile.TemporaryDirectory() as scratch:
        yield registry.download(registry.resolve(str(reference)), Path(scratch))


def open_model(
    reference: str | os.PathLike | None, device: str | None = None, fp32: bool = False, task: str = TASK
) -> Model:
    wanted = wanted_device(device)
    with bundle_folder(reference, task) as folder:
        return load_on(wanted, folder, fp32, task)


def load_on(device: Device, folder: Path, fp32: bool = False, task: str = TASK) -> Model:
    """A GPU needs the bundle's safetensors weights. The bundled models have none, and no need of one."""
    model = load_model(folder, fp32)
    if model.card.task != task:
        raise InputError(
            f"{model.card.name} is a model for the task {model.card.task}, and this needs one for {task}"
        )
    if task.startswith("sky-"):  # these are quick on a CPU, and the sky page needs their ONNX form
        return model
    if not (folder / WEIGHTS_FILE).is_file():
        if device is Device.cuda and use_cuda(device):
            log.warning("%s has weights for the CPU alone, so it runs there", model.card.name)
        return model
    if not use_cuda(device):
        return model
    require("safetensors", "gpu")
    from cloudhabit.learning.accelerated import load_torch_model

    return load_torch_model(folder)
