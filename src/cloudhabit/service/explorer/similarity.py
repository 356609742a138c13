"""The features behind "More like this". They are worked out while the page is already in use."""

import logging
import threading
from collections.abc import Callable
from typing import Any

from cloudhabit.core.parallel import usable_cores
from cloudhabit.errors import InputError
from cloudhabit.models.runtime import Model
from cloudhabit.particles.browsing.neighbours import FeatureIndex, feature_index
from cloudhabit.particles.browsing.pictures import LOCATING, Sources
from cloudhabit.service.explorer.catalogue import Catalogue

log = logging.getLogger(__name__)


class Similarity:
    def __init__(self, catalogue: Catalogue, sources: Sources, model: Model) -> None:
        self.index: FeatureIndex | None = None
        self.failure: str | None = None
        self.name, self.done, self.total = model.card.label, 0, len(catalogue)
        workers = max(usable_cores() - 1, 1)  # one core is left for the page

        def work() -> FeatureIndex:
            return feature_index(catalogue.columns(LOCATING), sources, model, workers, self._count)

        self.thread = threading.Thread(target=self._run, args=(work,), daemon=True)
        self.thread.start()

    def _run(self, work: Callable[[], FeatureIndex]) -> None:
        try:
            self.index = work()
        except Exception as fault:  # the page shows it
            self.failure = str(fault) or type(fault).__name__
            log.warning(
                "There is no search for similar particles: %s",
                fault,
                exc_info=not isinstance(fault, InputError),
            )

    def _count(self, done: int) -> None:
        self.done = done

    @property
    def state(self) -> dict[str, Any]:
        progress = min(self.done / self.total, 0.99)
        return {"ready": bool(self.index), "progress": progress, "failure": self.failure, "model": self.name}
