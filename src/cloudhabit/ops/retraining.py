"""Retraining as CI does it: from a bare checkout, against a registry and a DVC remote that outlast it."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from dvc.config import Config

from cloudhabit.errors import InputError
from cloudhabit.files import write_text
from cloudhabit.learning.splits import read_ledger, write_ledger
from cloudhabit.ops import layout
from cloudhabit.ops.params import read_params
from cloudhabit.ops.store import SQLITE, Store, open_store, reporting_faults, store_uri
from cloudhabit.ops.summary import summarise
from cloudhabit.ops.tracking import Entry, log_entry


def retrain(release: bool, labels: Path | None = None) -> list[str]:
    """Train, judge and write the summary. Returns the gate's objections to the model that classifies.

    Without `release` it writes to neither the registry nor the remote.
    """
    params = read_params()
    _check_registry()
    _check_remote()
    store, experiment = open_store(), f"{params.release.prefix}-splits"
    if not layout.LABELS.parent.exists():  # data that is here may hold new labels
        _dvc("pull", "data.dvc")
    if labels:
        shutil.copytree(labels, layout.LABELS / "project", dirs_exist_ok=True)
    _fetch_ledger(store, experiment)
    _dvc("repro", "--pull", "compare", "gate")
    hearings = json.loads(layout.VERDICTS.read_bytes())
    write_text(layout.SUMMARY, summarise(hearings, params.labels.classes))
    if release:
        digest = hashlib.sha256(layout.LEDGER.read_bytes()).hexdigest()
        with reporting_faults():
            log_entry(store, experiment, Entry("splits", {"sha256": digest}, files=[layout.LEDGER]))
        _dvc("repro")
        _dvc("push", "--run-cache")
    return hearings[params.chosen.classify_with]["verdict"]["objections"]


def _check_registry() -> None:
    uri = store_uri() if os.environ.get("MLFLOW_TRACKING_URI") else ""
    shared_file = uri.startswith(SQLITE) and _lasts(Path(uri.removeprefix(SQLITE)))
    if not shared_file and not uri.startswith(("http://", "https://", "databricks")):
        raise InputError(
            "Set MLFLOW_TRACKING_URI to a registry that outlasts this checkout: a server, or a SQLite file "
            "that exists outside it. An empty registry has no champion, and would pass a worse model."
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
            kept = read_ledger(
                Path(store.client.download_artifacts(run.info.run_id, layout.LEDGER.name, scratch))
            )
            own = read_ledger(layout.LEDGER)
            moved = own["group"].map(dict(zip(kept["group"], kept["split"], strict=True)))
            write_ledger(layout.LEDGER, own.assign(split=moved.fillna(own["split"])), kept)


def _dvc(*arguments: str) -> None:
    """The stages call `python`, which must be this one."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', '')}"
    if subprocess.run([sys.executable, "-m", "dvc", *arguments], env=os.environ | {"PATH": path}).returncode:
        raise InputError(f"`dvc {' '.join(arguments)}` failed; its message is above")
