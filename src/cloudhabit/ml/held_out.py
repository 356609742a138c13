"""Fair answers for pictures that a model has learnt: those of the fold that left each out."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from cloudhabit.ml.data.datasets import Dataset
from cloudhabit.ml.tasks import Task
from cloudhabit.models.runtime import HELD_OUT_FILE, Model

type HeldOut = pd.DataFrame  # probabilities, by picture id and class


def read_held_out(folder: Path) -> HeldOut | None:
    """Of a run or a bundle. Only a fine-tuned one has any."""
    path = folder / HELD_OUT_FILE
    return pd.read_csv(path, index_col=0, converters={0: str}) if path.is_file() else None


def write_held_out(held_out: HeldOut, folder: Path) -> None:
    held_out.to_csv(folder / HELD_OUT_FILE, index_label="id", float_format="%.4g", lineterminator="\n")


def with_held_out(probabilities: np.ndarray, dataset: Dataset, held_out: HeldOut | None) -> np.ndarray:
    if held_out is None:
        return probabilities
    kept = held_out.reindex(dataset.rows["id"]).to_numpy(float)
    return np.where(np.isnan(kept), probabilities, kept)


@dataclass(frozen=True)
class ScoredModel:
    """A bundle, as it is scored on labels."""

    model: Model
    held_out: HeldOut | None = None

    @classmethod
    def load(cls, folder: Path, task: Task) -> ScoredModel:
        return cls(task.load(folder), read_held_out(folder))

    def own_answers(self, dataset: Dataset) -> np.ndarray:
        """Probabilities of the model's classes."""
        return with_held_out(self.model.probabilities(dataset.images), dataset, self.held_out)

    def answers(self, dataset: Dataset) -> np.ndarray:
        """Probabilities of the data set's classes, which must include the model's."""
        own = self.own_answers(dataset)
        if dataset.masks and own.shape[2:] != dataset.masks[0].shape:  # it works at another size
            size = dataset.masks[0].shape[::-1]
            own = np.array(
                [[cv2.resize(plane, size, interpolation=cv2.INTER_AREA) for plane in each] for each in own]
            )
        answers = np.zeros((len(own), len(dataset.classes), *own.shape[2:]), own.dtype)
        answers[:, [dataset.classes.index(name) for name in self.model.card.classes]] = own
        return answers
