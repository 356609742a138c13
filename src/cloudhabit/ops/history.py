"""Logging what the pipeline left in a workspace to MLflow."""

import json

from cloudhabit.learning.records import RECORD_FILE, Record
from cloudhabit.ops import layout
from cloudhabit.ops.params import Params
from cloudhabit.ops.store import Store, reporting_faults
from cloudhabit.ops.tracking import Entry, baseline_entry, log_entry, training_entry


def log_pipeline(store: Store, params: Params) -> dict[str, str]:
    """The run id of each network, and of the `teacher` and the `student`."""
    experiment, metrics = params.release.prefix, json.loads(layout.METRICS.read_bytes())
    tags = {"profile": params.profile, "smoke_test": str(params.chosen.smoke_test)}
    runs = {}
    with reporting_faults():
        for name, folder in layout.run_folders(params.networks).items():
            record = Record.read(folder)
            files = [folder / RECORD_FILE, *(layout.COMPARISON / name).iterdir()]
            runs[name] = log_entry(store, experiment, training_entry(name, record, tags, files))
        data = {"data_hash": record.data.hash}
        for name, scores in json.loads(layout.BASELINES.read_bytes()).items():
            log_entry(store, experiment, baseline_entry(name, scores, record.data.hash, tags))
        outcome = {"winner": metrics["winner"], "runs": ",".join(runs[name] for name in params.networks)}
        files = [path for path in layout.COMPARISON.iterdir() if path.is_file()]
        summary = {
            "mlflow.note.content": (layout.COMPARISON / "conclusion.txt").read_text(),
            "winner": metrics["winner"],
        }
        log_entry(store, experiment, Entry("comparison", data | outcome, tags=tags | summary, files=files))
    return runs
