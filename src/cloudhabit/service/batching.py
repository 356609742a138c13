"""Adaptive batching across requests.

No request waits for others to come. Those that arrive while the network is busy go through it
together, so batches grow with the load. Pictures are decoded and checked before they join one.
BentoML's own batcher would add a public route, a deadline and an HTTP hop.
"""

import threading
from concurrent.futures import Future
from dataclasses import dataclass, field

import numpy as np

from cloudhabit.models.appearance import is_unusual
from cloudhabit.models.runtime import Model
from cloudhabit.service import metrics


@dataclass(frozen=True)
class BatchingModel(Model):
    inner: Model
    _waiting: list[tuple[np.ndarray, Future]] = field(default_factory=list)
    _running: threading.Lock = field(default_factory=threading.Lock)
    batch_size = 64  # of one request at a time, so that a sheet does not hold up a single image

    @classmethod
    def of(cls, model: Model) -> BatchingModel:
        return cls(model.card, model.weights, model.feed, model)

    def run(self, inputs: np.ndarray) -> np.ndarray:
        metrics.track_drift(is_unusual(inputs, self.card.input_ranges))
        answer: Future[np.ndarray] = Future()
        self._waiting.append((inputs, answer))
        with self._running:
            if not answer.done():
                requests = [self._waiting.pop(0) for _ in range(len(self._waiting))]
                for size in {batch.shape[-1] for batch, _ in requests}:
                    self._run_together([each for each in requests if each[0].shape[-1] == size])
        return answer.result()

    def _run_together(self, requests: list[tuple[np.ndarray, Future]]) -> None:
        metrics.BATCHES.observe(len(requests))
        joined, size = np.concatenate([inputs for inputs, _ in requests]), self.inner.batch_size
        try:
            logits = np.concatenate(
                [self.inner.run(joined[at : at + size]) for at in range(0, len(joined), size)]
            )
        except Exception as error:  # every caller must get it
            for _, answer in requests:
                answer.set_exception(error)
            return
        for inputs, answer in requests:
            answer.set_result(logits[: len(inputs)])
            logits = logits[len(inputs) :]
