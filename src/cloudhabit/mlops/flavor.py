"""A bundle as an MLflow model: its own files, and beside them a signature, requirements and a loader."""

import sys
import warnings
from importlib.metadata import requires, version
from pathlib import Path
from typing import Any

import mlflow
import pyarrow as pa
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, Schema
from mlflow.types.schema import Array, DataType
from packaging.requirements import Requirement

from cloudhabit.core.files import copy_files, files_under
from cloudhabit.ml.tasks import Task
from cloudhabit.mlops import cloudhabit_loader
from cloudhabit.mlops.instruments import INSTRUMENTS, task_of
from cloudhabit.mlops.store import Store
from cloudhabit.models.card import read_card
from cloudhabit.models.runtime import BUNDLED

PACKAGE = Path(__file__).parents[1]
LEFT_OUT = {"__pycache__", "bundled", "cli", "service", "templates", "pipeline", "report", "training"}
INPUTS = Schema([ColSpec("binary", "file"), ColSpec("string", "name", required=False)])
TYPES = {"string": "string", "int32": "integer", "double": "double", "float": "float", "bool": "boolean"}


def log_model(store: Store, bundle: Path, run_id: str) -> Any:
    mlflow.set_tracking_uri(store.client.tracking_uri)
    run = store.client.get_run(run_id)
    name = read_card(bundle).name.replace(".", "_")  # a logged model's may hold no dot
    made = store.client.create_logged_model(run.info.experiment_id, name, run_id, params=run.data.params)
    return mlflow.models.Model.log(
        None, sys.modules[__name__], run_id=run_id, model_id=made.model_id, bundle=bundle
    )


def save_model(path: str, bundle: Path, mlflow_model: Any = None) -> None:
    """cloudhabit is on no package index, so the model carries a copy of its source, and not a requirement."""
    task = task_of(bundle)
    outputs = Schema([ColSpec(_type(each.type), each.name) for each in task.schema(task.load(bundle))])
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*input example")  # it would be a user's own file
        mlflow.pyfunc.save_model(
            path,
            loader_module=Path(cloudhabit_loader.__file__).stem,
            code_paths=[cloudhabit_loader.__file__],
            mlflow_model=mlflow_model,
            signature=ModelSignature(INPUTS, outputs),
            pip_requirements=_requirements(task),
        )
    _copy(bundle, Path(path))
    source = Path(path, cloudhabit_loader.SOURCE, PACKAGE.name)
    _copy(PACKAGE, source)
    for model in task.needs_bundled:
        _copy(model, source / BUNDLED.relative_to(PACKAGE) / model.name)


def _copy(folder: Path, target: Path) -> None:
    wanted = (file for file in files_under(folder) if LEFT_OUT.isdisjoint(file.relative_to(folder).parts))
    copy_files(wanted, folder, target)


def _type(arrow: pa.DataType) -> Any:
    if pa.types.is_list(arrow):
        return Array(DataType[_type(arrow.value_type)])
    return "datetime" if pa.types.is_timestamp(arrow) else TYPES[str(arrow)]


def _requirements(task: Task) -> list[str]:
    """The base install's and the instrument's, at the versions that are installed now."""
    extra = next(each.extra for each in INSTRUMENTS.values() if task in each.tasks)
    wanted = map(Requirement, requires(PACKAGE.name) or [])
    names = [each.name for each in wanted if not each.marker or each.marker.evaluate({"extra": extra or ""})]
    return [f"{name}=={version(name)}" for name in names]
