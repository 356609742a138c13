"""Which frames are most worth a label, and who has which."""

import json
import time
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from filelock import FileLock

from cloudhabit.core.files import write_json
from cloudhabit.service.explorer.catalogue import Catalogue
from cloudhabit.service.explorer.labelbook import Labels

CLEAR_SIDE_PX = 48  # a smaller frame shows little, however unsure the model is
CLAIM_S = 600


def most_informative_first(catalogue: Catalogue, labels: Labels) -> np.ndarray:
    """The model's doubt counts, and how few labels the suggested class would have by that frame's turn.

    While the model does not know a subclass, the frames of its parent come first.
    """
    frames, habits = catalogue.columns(["confidence", "width", "height"]), catalogue.habits
    doubt = 1 - frames["confidence"].fillna(0.5).to_numpy()
    side = np.minimum(frames["width"], frames["height"]).fillna(CLEAR_SIDE_PX).to_numpy()
    worth = ((doubt + 0.1) * np.minimum(1, side / CLEAR_SIDE_PX) ** 2).astype(np.float32)
    order, so_far = np.argsort(-worth), labels.given.counts(labels.given.where(bool))
    codes = habits.codes[order]
    counts = (
        pd.Series(codes).groupby(codes).cumcount().to_numpy()
        + np.array([so_far.get(name, 0) for name in habits.names])[codes]
    )
    split = {parent for name, parent in labels.classes.items() if name not in catalogue.facts["classes"]}
    ranks = worth[order] / np.sqrt(np.sqrt(counts + 10)) + habits.where(split.__contains__)[order]
    return order[np.argsort(-ranks.astype(np.float32))]


@dataclass(frozen=True)
class Claims:
    """The frames that each tab is labelling, which no other is offered. Servers share the file."""

    path: Path
    lock: FileLock

    def of_others(self, tab: str) -> list[str]:
        return [name for other, claim in self._read().items() if other != tab for name in claim["ids"]]

    def hold(self, tab: str, ids: Collection[str]) -> None:
        """In place of those that the tab held."""
        if tab and (ids or tab in self._read()):
            with self.lock:
                write_json(
                    self.path, self._read() | {tab: {"ids": list(ids), "until": time.time() + CLAIM_S}}
                )

    def _read(self) -> dict[str, dict]:
        claims = json.loads(self.path.read_bytes()) if self.path.exists() else {}
        return {tab: claim for tab, claim in claims.items() if claim["until"] > time.time() and claim["ids"]}
