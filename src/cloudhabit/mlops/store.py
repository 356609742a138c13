"""The MLflow store: the workspace's own SQLite file, or the one that MLFLOW_TRACKING_URI names."""

import logging
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import mlflow
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException
from sqlalchemy.exc import SQLAlchemyError

from cloudhabit.errors import InputError
from cloudhabit.ml.paths import workspace_root

DATABASE = "mlflow.db"
ARTIFACTS = "mlruns/cloudhabit"
SQLITE = "sqlite:///"
# MLflow keeps paths in these columns. It makes relative ones absolute, and has no call that changes them.
PATH_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "storage_location"),
    ("model_versions", "source"),
)


@dataclass(frozen=True)
class Store:
    client: MlflowClient
    artifacts: str | None  # None: wherever the server keeps them

    def experiment(self, name: str) -> str:
        if found := self.client.get_experiment_by_name(name):
            if found.lifecycle_stage == "deleted":
                self.client.restore_experiment(found.experiment_id)
            return str(found.experiment_id)
        # Without the tag, the UI opens on its view for language models.
        tags = {"mlflow.experimentKind": "custom_model_development"}
        return str(self.client.create_experiment(name, self.artifacts, tags))


def store_uri(create: bool = False) -> str:
    uri = os.environ.get("MLFLOW_TRACKING_URI") or f"{SQLITE}{_own_database(create)}"
    return f"{SQLITE}{Path(uri.removeprefix(SQLITE)).absolute()}" if uri.startswith(SQLITE) else uri


def store_exists() -> bool:
    uri = store_uri(create=True)
    return not uri.startswith(SQLITE) or Path(uri.removeprefix(SQLITE)).is_file()


def open_store(create: bool = False, uri: str | None = None) -> Store:
    """With `create`, it lies at the top of the DVC workspace. Otherwise it is the nearest one above."""
    logging.getLogger("mlflow").setLevel(logging.WARNING)
    # MLflow's own patience with a server that is down lasts minutes.
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")
    os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
    os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
    uri = uri or store_uri(create)
    artifacts = None
    if uri.startswith(SQLITE):
        database = Path(uri.removeprefix(SQLITE))
        if not create and not database.is_file():
            raise InputError(
                f"There is no model registry at {database}. Run `dvc repro` in a workspace "
                "and work from there, or set MLFLOW_TRACKING_URI."
            )
        artifacts = (database.parent / ARTIFACTS).as_uri()
        with reporting_faults():
            _follow_move(database, artifacts) if database.is_file() else _create(database, artifacts)
    with reporting_faults():
        return Store(mlflow.MlflowClient(uri, uri), artifacts)


@contextmanager
def reporting_faults() -> Iterator[None]:
    try:
        yield
    except MlflowException as error:
        raise InputError(f"MLflow failed: {error.message}") from None
    except (SQLAlchemyError, sqlite3.Error) as error:
        raise InputError(f"MLflow's database failed: {getattr(error, 'orig', error)}") from None


def _own_database(create: bool) -> Path:
    if create:
        return workspace_root() / DATABASE
    folders = [Path.cwd(), *Path.cwd().parents]
    return next((folder for folder in folders if (folder / DATABASE).is_file()), folders[0]) / DATABASE


def _create(database: Path, artifacts: str) -> None:
    """MLflow cannot open a file whose tables it made only in part, so the file gets its name last."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    draft = database.with_name(f"{database.name}.draft")
    with FileLock(f"{database}.lock"):
        if not database.exists():
            for stale in (draft, Path(f"{draft}-journal")):
                stale.unlink(missing_ok=True)
            SqlAlchemyStore(f"{SQLITE}{draft}", artifacts).engine.dispose()
            draft.replace(database)


def _follow_move(database: Path, artifacts: str) -> None:
    """Point the stored paths at the artifacts beside the database, if the folder was moved or copied."""
    if not (database.parent / ARTIFACTS).is_dir():
        return
    with closing(sqlite3.connect(database, timeout=60)) as connection, connection:
        query = "SELECT DISTINCT artifact_location AS at FROM experiments WHERE at LIKE ? AND at != ?"
        for (old,) in connection.execute(query, (f"file:%/{ARTIFACTS}", artifacts)).fetchall():
            for table, column in PATH_COLUMNS:
                connection.execute(f"UPDATE {table} SET {column} = replace({column}, ?, ?)", (old, artifacts))
