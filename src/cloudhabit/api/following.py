"""Keeping the served model in step with a registry alias."""

import logging
import tempfile
import time
from pathlib import Path

import numpy as np

from cloudhabit.api import metrics
from cloudhabit.api.batching import BatchingModel
from cloudhabit.devices import wanted_device
from cloudhabit.models.runtime import Model
from cloudhabit.ops.references import load_on

log = logging.getLogger(__name__)

POLL_S = 3


class Served:
    """A request reads `model` once, so a swap never changes the model under it."""

    def __init__(self, model: Model) -> None:
        self.take(model)

    def take(self, model: Model) -> None:
        model.logits([np.zeros((8, 8), np.uint8)])  # a model that cannot run fails here, not in a request
        self.model = BatchingModel.of(model)

    def follow(self, address: str) -> None:
        """Runs for ever. Whatever goes wrong, the present model stays."""
        from cloudhabit.ops.registry import open_registry

        registry, loaded, trouble = None, None, None
        while True:
            try:
                registry = registry or open_registry()
                version = registry.resolve(address)
                if (current := (version.number, version.tags.get("card_sha256"))) != loaded:
                    with tempfile.TemporaryDirectory() as scratch:
                        self.take(load_on(wanted_device(), registry.download(version, Path(scratch))))
                    log.warning("Serving %s, version %d", self.model.card.label, version.number)
                loaded, trouble = current, None
            except Exception as error:
                if trouble is None:
                    log.warning("Keeping %s, since %s failed: %s", self.model.card.label, address, error)
                registry, trouble = None, error
            metrics.STALE.set(trouble is not None)
            time.sleep(POLL_S)
