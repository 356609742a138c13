"""The services that against_bentoml.py compares. Each has the real routes, and differs in one part."""

import os
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bentoml
import numpy as np

import cloudhabit
from cloudhabit.mlops.references import open_model
from cloudhabit.models.appearance import is_unusual
from cloudhabit.models.runtime import Model
from cloudhabit.particles.instrument import HABIT
from cloudhabit.service import metrics, settings
from cloudhabit.service.batching import BatchingModel
from cloudhabit.service.service import Cloudhabit, app

WORKERS = int(os.environ.get(settings.WORKERS_VARIABLE, 1))
# By default the connection to the batcher is recycled every 100 calls, which fails requests under load.
LASTING = {"max_requests": 10**9, "max_age": 1e9}


@dataclass(frozen=True)
class RoutedModel(Model):
    network: Any
    batch_size = BatchingModel.batch_size

    def run(self, inputs: np.ndarray) -> np.ndarray:
        metrics.track_drift(is_unusual(inputs, self.card.input_ranges))
        return self.network(inputs)


def in_slices(model: Model, inputs: np.ndarray) -> np.ndarray:
    size = model.batch_size
    return np.concatenate([model.run(inputs[at : at + size]) for at in range(0, len(inputs), size)])


def route_through(network: Any) -> None:
    served = app.state.served[HABIT.name]
    model = served.model.inner
    served.model = RoutedModel(model.card, model.weights, model.feed, lambda inputs: network(model, inputs))


@bentoml.service(workers=WORKERS)
@bentoml.asgi_app(app)
class NoBatcher:
    def __init__(self) -> None:
        Cloudhabit.inner()
        route_through(in_slices)


@bentoml.service(workers=WORKERS, runner_connection=LASTING)
class Network:
    def __init__(self) -> None:
        self.model = open_model(os.environ.get("CLOUDHABIT_MODEL"))

    @bentoml.api(batchable=True, max_batch_size=BatchingModel.batch_size, max_latency_ms=60_000)
    def run(self, inputs: list[np.ndarray]) -> list[np.ndarray]:
        logits = {}
        for shape in {each.shape for each in inputs}:
            places = [at for at, each in enumerate(inputs) if each.shape == shape]
            logits |= zip(places, in_slices(self.model, np.stack([inputs[at] for at in places])), strict=True)
        return [logits[at] for at in range(len(inputs))]


@bentoml.service(workers=WORKERS, runner_connection=LASTING)
@bentoml.asgi_app(app)
class BentoBatcher:
    network = bentoml.depends(Network)

    def __init__(self) -> None:
        Cloudhabit.inner()
        route_through(lambda _, inputs: np.stack(self.network.run(list(inputs))))


@bentoml.service(workers=WORKERS, traffic={"timeout": 3600})
class BentoTasks:
    @bentoml.task
    def batch(self, files: Path) -> int:
        """The count of rows. The table is written, as a job's is."""
        rows = cloudhabit.classify(files, workers=1)
        with tempfile.TemporaryFile() as table:
            rows.to_parquet(table)
        return len(rows)
