"""The ways in which the experiments divide the labelled set. None of them touches the gate split."""

import hashlib
import json
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedGroupKFold

from cloudhabit import __version__
from cloudhabit.core.files import write_json
from cloudhabit.ml.data.datasets import MIN_REAL_VALIDATION, Dataset
from cloudhabit.ml.metrics import Scores, score
from cloudhabit.ml.paths import BUILD
from cloudhabit.ml.recipe import Recipe
from cloudhabit.ml.tasks import Task
from cloudhabit.ml.training.loop import OnEpoch, best_device, train_on
from cloudhabit.models.runtime import softmax

CHECKPOINTS = BUILD / "trials"

Division = tuple[Dataset, Dataset]  # what to train on, and what to score


@dataclass(frozen=True)
class Trial:
    name: str
    variant: str  # the fold, value or campaign within `name`
    recipe: Recipe
    division: Division

    def run(self, validation: Dataset, task: Task, on_epoch: OnEpoch | None = None) -> Scores:
        """The scores, with the times and the history. A trial that was finished before is not run again."""
        data = [each.describe().hash for each in (*self.division, validation)]
        facts = [__version__, self.recipe.model_dump(exclude_defaults=True), data, best_device().type]
        checkpoint = CHECKPOINTS / f"{hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:16]}.json"
        if not checkpoint.exists():
            write_json(checkpoint, result := self._train(validation, task, on_epoch))
            return result
        result = json.loads(checkpoint.read_bytes())
        if on_epoch:
            for entry in result["history"]:
                on_epoch(entry)
        return result

    def _train(self, validation: Dataset, task: Task, on_epoch: OnEpoch | None) -> Scores:
        # A CPU's time leaves out the machine's other work.
        clock = time.process_time if best_device().type == "cpu" else time.perf_counter
        (learnt, scored), started = self.division, clock()
        trained = train_on(learnt, validation, self.recipe, task, on_epoch)
        asked, logits = clock(), trained.logits(scored.images)
        times = {"train_s": asked - started, "predict_ms": 1000 * (clock() - asked) / len(scored)}
        return score(scored, softmax(logits)) | times | {"history": trained.history}


def folds(dataset: Dataset, count: int) -> Iterator[Division]:
    """Stratified, grouped folds of the training split. With enough real pictures, only those are scored."""
    pool = dataset.split("train")
    dealt = np.flatnonzero(pool.is_real if pool.is_real.sum() >= MIN_REAL_VALIDATION else np.ones(len(pool)))
    dealer = StratifiedGroupKFold(count, shuffle=True, random_state=0)
    for _, held in dealer.split(dealt, pool.targets[dealt], pool.rows["family"].iloc[dealt]):
        yield pool.take(np.setdiff1d(np.arange(len(pool)), dealt[held])), pool.take(dealt[held])


def without_each_campaign(dataset: Dataset) -> Iterator[tuple[str, Division]]:
    pool = dataset.split("train")
    real = dataset.take(
        dataset.is_real & (dataset.rows["split"] != "gate") & (dataset.rows["campaign"] != "")
    )
    for campaign, count in real.rows["campaign"].value_counts().items():
        if count >= MIN_REAL_VALIDATION:
            yield (
                str(campaign),
                (pool.take(pool.rows["campaign"] != campaign), real.take(real.rows["campaign"] == campaign)),
            )


def flipped_after_split(dataset: Dataset) -> Division:
    learnt, scored = next(folds(dataset, 5))
    return _with_flips(learnt), _with_flips(scored)


def flipped_before_split(dataset: Dataset) -> Division:
    """As the paper did: four copies of each picture, then a random 80:20 split."""
    pool = _with_flips(dataset.split("train"))
    held = np.random.default_rng(0).random(len(pool)) < 0.2
    if pool.is_real.sum() >= 4 * MIN_REAL_VALIDATION:
        held &= pool.is_real
    return pool.take(~held), pool.take(held)


def _with_flips(dataset: Dataset) -> Dataset:
    images = [
        np.ascontiguousarray(np.flip(image, axes)) for axes in ((), 0, 1, (0, 1)) for image in dataset.images
    ]
    return replace(dataset, rows=pd.concat([dataset.rows] * 4, ignore_index=True), images=images)
