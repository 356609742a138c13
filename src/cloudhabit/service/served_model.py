"""Keeping the served model in step with a registry alias."""

import logging
import tempfile
import time
from pathlib import Path

import numpy as np

from cloudhabit.core.devices import wanted_device
from cloudhabit.mlops.instruments import TASKS
from cloudhabit.mlops.references import load_on
from cloudhabit.models.runtime import Model
from cloudhabit.particles.instrument import HABIT
from cloudhabit.service import metrics
from cloudhabit.service.batching import BatchingModel

log = logging.getLogger(__name__)

POLL_S = 3

_registry_down: dict[str, bool] = {}  # by address


class ServedModel:
    """A request reads `model` once, so a swap never changes the model under it."""

    def __init__(self, model: Model) -> None:
        self.swap_in(model)

    def swap_in(self, model: Model) -> None:
        habits = model.card.task == HABIT.name
        blank = np.zeros((8, 8) if habits else (8, 8, 3), np.uint8)
        model.logits([blank])  # a model that cannot run fails here, not in a request
        self.model = BatchingModel.of(model) if habits else model

    def follow_alias(self, address: str) -> None:
        """Runs for ever. Whatever goes wrong, the present model stays."""
        from cloudhabit.mlops.registry import CARD_HASH, open_registry

        registry, loaded, failure = None, None, None
        while True:
            try:
                registry = registry or open_registry()
                version = registry.resolve(address)
                if (current := (version.number, version.tags.get(CARD_HASH))) != loaded:
                    with tempfile.TemporaryDirectory() as scratch:
                        folder = registry.download(version, Path(scratch))
                        self.swap_in(load_on(wanted_device(), folder, task=TASKS[self.model.card.task]))
                    log.warning("Serving %s, version %d", self.model.card.label, version.number)
                loaded, failure = current, None
            except Exception as error:
                if failure is None:
                    log.warning("Keeping %s, since %s failed: %s", self.model.card.label, address, error)
                registry, failure = None, error
            _registry_down[address] = failure is not None
            metrics.REGISTRY_DOWN.set(True in _registry_down.values())
            time.sleep(POLL_S)
