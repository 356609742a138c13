"""An MLflow run that is logged while it happens, and that ends as FAILED if its process dies."""

import json
import logging
import re
import socket
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
from mlflow import entities

from cloudhabit.errors import InputError
from cloudhabit.ml.metrics import Scores
from cloudhabit.mlops.store import Store, reporting_faults
from cloudhabit.models.card import DataSummary

log = logging.getLogger(__name__)

HOST_TAG, PROCESS_TAG = "cloudhabit.host", "cloudhabit.process"
# It reads nothing if its parent dies before the run has ended.
WATCHDOG = f"""import sys
if not sys.stdin.read():
    from cloudhabit.mlops.store import open_store
    from {__name__} import fail_dead_runs
    fail_dead_runs(open_store(uri=sys.argv[1]), sys.argv[2])
"""


@dataclass(frozen=True)
class TrackedRun:
    store: Store
    experiment_id: str
    id: str

    def log(
        self,
        parameters: Mapping[str, Any] | None = None,
        metrics: Mapping[str, float] | None = None,
        tags: Mapping[str, str] | None = None,
        files: Iterable[Path] = (),
    ) -> None:
        """Tags come last, so that one can say that all the rest is there."""
        client = self.store.client
        with reporting_faults():
            for path in files:
                client.log_artifact(self.id, str(path))
            stated = [entities.Param(name, str(value)) for name, value in (parameters or {}).items()]
            client.log_batch(self.id, _metrics(metrics or {}, 0), stated)
            client.log_batch(self.id, tags=[entities.RunTag(*each) for each in (tags or {}).items()])

    def log_epoch(self, entry: Mapping[str, float]) -> None:
        curves = {f"epoch/{name}": value for name, value in entry.items() if name != "epoch"}
        with tolerating_faults():
            self.store.client.log_batch(self.id, _metrics(curves, int(entry["epoch"])))

    def log_scores(self, scores: Mapping[str, Scores]) -> None:
        """By split, under names that sort well in the UI: `validation_macro_f1`, `test_recall/plate`."""
        metrics: dict[str, float] = {}
        for split, each in scores.items():
            metrics |= {
                f"{split}_{name}": each[name] for name in ("accuracy", "macro_f1", "calibration_error")
            }
            for label, own in each["classes"].items():
                allowed = re.sub(r"[^\w -]", "_", label)
                metrics |= {f"{split}_{name}/{allowed}": own[name] for name in ("precision", "recall", "f1")}
        self.log(metrics=metrics, tags={f"{split}_data": each["data"] for split, each in scores.items()})

    def log_dataset(self, data: DataSummary, path: Path) -> None:
        source, profile = json.dumps({"uri": path.as_posix()}), data.model_dump_json()
        dataset = entities.Dataset(path.parent.name, data.hash, "local", source, profile=profile)
        used = entities.DatasetInput(dataset, [entities.InputTag("mlflow.data.context", "training")])
        with reporting_faults():
            self.store.client.log_inputs(self.id, [used])
        self.log({"data_hash": data.hash}, tags={"trained_on": data.origin})


def create_run(
    store: Store, experiment: str, name: str, parent: TrackedRun | None = None, started: float | None = None
) -> TrackedRun:
    tags = _process_tags() | ({"mlflow.parentRunId": parent.id} if parent else {})
    with reporting_faults():
        experiment_id = store.experiment(experiment)
        run = store.client.create_run(experiment_id, _milliseconds(started), tags, name)
    return TrackedRun(store, experiment_id, str(run.info.run_id))


def find_run(store: Store, experiment: str, tags: Mapping[str, str]) -> TrackedRun | None:
    """The newest with these tags, whose values must hold no quote."""
    wanted = " AND ".join(f"tags.`{name}` = '{value}'" for name, value in tags.items())
    with reporting_faults():
        experiment_id = store.experiment(experiment)
        runs = store.client.search_runs([experiment_id], wanted, max_results=1)
    return TrackedRun(store, experiment_id, str(runs[0].info.run_id)) if runs else None


@contextmanager
def running(run: TrackedRun, ended: float | None = None) -> Iterator[TrackedRun]:
    """The run is RUNNING within the block, which decides how it ends."""
    run.log(tags=_process_tags())
    with reporting_faults():
        run.store.client.update_run(run.id, "RUNNING")
    status = "FAILED"
    try:
        yield run
        status = "FINISHED"
    except KeyboardInterrupt:
        status = "KILLED"
        raise
    finally:
        with tolerating_faults():
            run.store.client.set_terminated(run.id, status, _milliseconds(ended))


@contextmanager
def watched(run: TrackedRun) -> Iterator[TrackedRun]:
    """As `running`, for long work. A process that is killed, as for want of memory, cannot say so."""
    fail_dead_runs(run.store, run.experiment_id)  # those whose watchdog died with them
    command = [sys.executable, "-c", WATCHDOG, run.store.client.tracking_uri, run.experiment_id]
    watchdog = subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)
    try:
        with running(run):
            yield run
    finally:
        watchdog.communicate(b"ended")


def fail_dead_runs(store: Store, experiment_id: str) -> None:
    with reporting_faults():
        for run in store.client.search_runs([experiment_id], "attributes.status = 'RUNNING'"):
            tags = run.data.tags
            if tags.get(HOST_TAG) == socket.gethostname() and not _is_alive(int(tags[PROCESS_TAG])):
                store.client.set_terminated(run.info.run_id, "FAILED")


@contextmanager
def tolerating_faults() -> Iterator[None]:
    """Hours of training must not be lost to a server that is down for a minute."""
    try:
        with reporting_faults():
            yield
    except InputError as fault:
        log.warning("Not logged: %s", fault)


def _process_tags() -> dict[str, str]:
    return {HOST_TAG: socket.gethostname(), PROCESS_TAG: str(psutil.Process().pid)}


def _is_alive(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _metrics(values: Mapping[str, float], step: int) -> list[Any]:
    return [entities.Metric(name, value, _milliseconds(), step) for name, value in values.items()]


def _milliseconds(seconds: float | None = None) -> int:
    return round(1000 * (seconds or time.time()))
