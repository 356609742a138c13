"""The service's settings. They come by the environment, for BentoML starts the workers."""

import os
from pathlib import Path

MODEL_VARIABLES = {
    "habit": "CLOUDHABIT_MODEL",
    "sky-genus": "CLOUDHABIT_GENUS_MODEL",
    "sky-cover": "CLOUDHABIT_COVER_MODEL",
}
KEY_VARIABLE = "CLOUDHABIT_API_KEY"
JOBS_VARIABLE = "CLOUDHABIT_JOBS"
WORKERS_VARIABLE = "CLOUDHABIT_WORKERS"
# The server fetches each model once, so that a worker can start while the registry is down.
DOWNLOADED_BUNDLE = "{}_DOWNLOADED_BUNDLE"

JOBS_ROUTE, BENTO_JOBS_ROUTE = "/v1/jobs", "/submit_job"

MAX_REQUEST_BYTES = 64 * 2**20
MAX_PARTS = 2000
MAX_PHOTOS = 100
MAX_ROWS = 20_000
MAX_JOB_BYTES = 2 * 2**30
MAX_QUICK_JOB_BYTES = 16 * 2**20
MAX_WAITING_JOBS = 16
MAX_STALL_S = 30
# For each worker process.
MAX_WORKING = 4
MAX_ADMITTED = 32


def api_key() -> str:
    return os.environ.get(KEY_VARIABLE, "")


def jobs_folder(port: int = 3000) -> Path:
    """Each port has its own, so that two services never take each other's jobs."""
    state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state")
    return Path(os.environ.get(JOBS_VARIABLE) or state / "cloudhabit" / f"jobs-{port}").absolute()
