"""Retraining as CI does it: from a bare checkout, against a registry and a DVC remote that outlast it."""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from dvc.config import Config

from cloudhabit.errors import InputError
from cloudhabit.ml.data.splits import read_ledger, write_ledger
from cloudhabit.ml.paths import DATA, LEDGER, VERDICTS
from cloudhabit.mlops import TRACKING_VARIABLE
from cloudhabit.mlops.params import read_all_params
from cloudhabit.mlops.release.gate import GATE_RESULTS
from cloudhabit.mlops.store import SQLITE, Store, open_store, reporting_faults, store_uri
from cloudhabit.mlops.tracking import create_run, running
from cloudhabit.particles.instrument import HABIT, LABELS


def retrain(release: bool, labels: Path | None = None) -> list[str]:
    """Train, judge and write the summary. Returns the gate's objections to the models that are to be used.

    Without `release` it writes to neither MLflow nor the remote.
    """
    tasks = read_all_params()
    if labels and HABIT.key not in tasks:
        raise InputError("--labels is for a probe's workspace; add this instrument's labels to data/")
    _check_registry()
    _check_remote()
    store, experiment = open_store(), f"{next(iter(tasks.values())).release.name}-splits"
    if not DATA.exists():  # data that is here may hold new labels
        _dvc("pull", "data.dvc")
    if labels:
        shutil.copytree(labels, LABELS / "project", dirs_exist_ok=True)
    _fetch_ledger(store, experiment)
    _dvc("repro", "--pull", "compare", "gate", tracking=release)
    results = GATE_RESULTS.validate_json(VERDICTS.read_bytes())
    if release:
        with running(create_run(store, experiment, "splits")) as run:
            run.log({"sha256": hashlib.sha256(LEDGER.read_bytes()).hexdigest()}, files=[LEDGER])
        _dvc("repro")
        _dvc("push", "--run-cache")
    used = [params.releases[params.chosen.classify_with or "network"].name for params in tasks.values()]
    return [f"{name}: {objection}" for name in used for objection in results[name].verdict.objections]


def _check_registry() -> None:
    uri = store_uri() if os.environ.get("MLFLOW_TRACKING_URI") else ""
    shared_file = uri.startswith(SQLITE) and _lasts(Path(uri.removeprefix(SQLITE)))
    if not shared_file and not uri.startswith(("http://", "https://", "databricks")):
        raise InputError(
            "Set MLFLOW_TRACKING_URI to a registry that outlasts this checkout: a server, or a SQLite file "
            "that exists outside it. An empty one has lost your champion, and would pass a worse model."
        )


def _check_remote() -> None:
    config = Config.from_cwd()
    url = config["remote"].get(config["core"].get("remote", "").lower(), {}).get("url", "")
    if not url or ("://" not in url and not _lasts(Path(url))):
        raise InputError(
            "DVC needs a default remote that outlasts this checkout. "
            "Run `dvc remote add --default storage URL` and `dvc push`, and commit .dvc/config."
        )


def _lasts(path: Path) -> bool:
    return path.exists() and not path.resolve().is_relative_to(Path.cwd().resolve())


def _fetch_ledger(store: Store, experiment: str) -> None:
    """CI commits nothing, so the registry remembers the splits that its models were trained under."""
    with reporting_faults(), tempfile.TemporaryDirectory() as scratch:
        if not (found := store.client.get_experiment_by_name(experiment)):
            return
        runs = store.client.search_runs(
            [found.experiment_id], "attributes.status = 'FINISHED'", max_results=1
        )
        for run in runs:
            kept = read_ledger(Path(store.client.download_artifacts(run.info.run_id, LEDGER.name, scratch)))
            own = read_ledger(LEDGER)
            moved = own["group"].map(dict(zip(kept["group"], kept["split"], strict=True)))
            write_ledger(LEDGER, own.assign(split=moved.fillna(own["split"])), kept)


def _dvc(*arguments: str, tracking: bool = True) -> None:
    """The stages call `python`, which must be this one."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', '')}"
    variables = os.environ | {"PATH": path} | ({} if tracking else {TRACKING_VARIABLE: "off"})
    if subprocess.run([sys.executable, "-m", "dvc", *arguments], env=variables).returncode:
        raise InputError(f"`dvc {' '.join(arguments)}` failed; its message is above")
