"""The service's own Prometheus metrics, which BentoML publishes at /metrics."""

import threading
from collections import Counter as Tally
from collections import deque

import numpy as np
import pyarrow as pa
from prometheus_client import Counter, Gauge, Histogram

DRIFT_WINDOW, MIN_DRIFT_FRAMES = 2000, 200
MAX_UNUSUAL_SHARE = 0.25

PARTICLES = Counter("cloudhabit_particles", "Frames classified", ["habit"])
CONFIDENCE = Histogram(
    "cloudhabit_confidence", "The probability of each frame's habit", buckets=(0.3, 0.5, 0.7, 0.8, 0.9, 0.97)
)
SKIPPED = Counter("cloudhabit_skipped_files", "Uploads that could not be read")
BATCHES = Histogram(
    "cloudhabit_batch_requests", "Requests that shared one run of the network", buckets=(1, 2, 3, 4)
)
UNUSUAL = Gauge(
    "cloudhabit_unusual_share",
    "The share of recent frames that look unlike the training set",
    multiprocess_mode="livemax",
)
DRIFT = Gauge(
    "cloudhabit_drift_warning", f"1 while that share is over {MAX_UNUSUAL_SHARE}", multiprocess_mode="livemax"
)
REGISTRY_DOWN = Gauge(
    "cloudhabit_registry_down", "1 while the model's alias cannot be followed", multiprocess_mode="livemax"
)

_recent: deque[bool] = deque(maxlen=DRIFT_WINDOW)
_recent_lock = threading.Lock()


def count_rows(table: pa.Table) -> None:
    for habit, count in Tally(filter(None, table["habit"].to_pylist())).items():
        PARTICLES.labels(habit).inc(count)
    for confidence in filter(None, table["confidence"].to_pylist()):
        CONFIDENCE.observe(confidence)


def track_drift(unusual: np.ndarray) -> None:
    with _recent_lock:
        _recent.extend(unusual.tolist())
        share = _recent.count(True) / len(_recent) if len(_recent) >= MIN_DRIFT_FRAMES else 0.0
    UNUSUAL.set(share)
    DRIFT.set(share > MAX_UNUSUAL_SHARE)
