"""The sets that habits are learnt from: a workspace's labelled frames, and simulated particles."""

import logging
from dataclasses import replace

import numpy as np
import pandas as pd

from cloudhabit.ml.data.copies import near_copies
from cloudhabit.ml.data.datasets import MIN_REAL_VALIDATION, Dataset, DatasetParts, load_dataset, save_dataset
from cloudhabit.ml.data.splits import assign_splits, deal_folds, read_ledger
from cloudhabit.ml.paths import LEDGER
from cloudhabit.ml.recipe import Recipe
from cloudhabit.particles.columns import ARTEFACT_FLAGS, has_flag
from cloudhabit.particles.instrument import FRAMES, HABIT, LABELS
from cloudhabit.particles.labels.joining import labelled_set, read_index, unlabelled_set
from cloudhabit.particles.labels.reading import read_labels
from cloudhabit.particles.probes.known import DEFAULT_PROBE
from cloudhabit.particles.probes.probe import FOREIGN
from cloudhabit.particles.training.settings import LabelSettings, ProbeSettings

log = logging.getLogger(__name__)

SIMULATED = HABIT.paths.built / "simulated.parquet"


def simulate(settings: ProbeSettings) -> None:
    """Particles of each habit among the classes, and pictures that are no particles."""
    wanted, probe = settings.simulate, DEFAULT_PROBE
    habits = [name for name in settings.labels.classes if name in probe.classes and wanted.per_class]
    save_dataset(probe.simulate(habits, wanted.per_class, wanted.held_out, wanted.seed), SIMULATED)
    save_dataset(probe.simulate([FOREIGN], wanted.foreign, 0, wanted.seed), HABIT.paths.foreign)


def build_dataset(settings: ProbeSettings, recipe: Recipe) -> DatasetParts:
    own = settings.labels
    labels = read_labels(LABELS, own.all_classes)
    index = read_index(FRAMES, labels, settings.max_unlabelled, own.stretch_s)
    labelled = replace(labelled_set(labels, index, own.all_classes, own.stretch_s), parents=own.subclasses)
    labelled = _split(labelled, own, read_ledger(LEDGER))
    unlabelled = unlabelled_set(index, labelled, settings.max_unlabelled)
    return DatasetParts(labelled + load_dataset(SIMULATED), labelled.rows, unlabelled, own.min_per_class)


def counted_as_ice(dataset: Dataset, probabilities: np.ndarray) -> np.ndarray:
    """The frames that a report would count, given these answers."""
    is_ice = np.array([DEFAULT_PROBE.is_ice(name, dataset.parents) for name in dataset.classes])
    cut = has_flag(dataset.rows["flag"], ["no_particle", "cut_off", *ARTEFACT_FLAGS])
    return is_ice[probabilities.argmax(axis=1)] & ~cut


def _split(dataset: Dataset, settings: LabelSettings, ledger: pd.DataFrame) -> Dataset:
    """Give every label its split, and its family: the groups that near copies tie together."""
    if settings.conflicts == "leave_out":
        dataset = _without(dataset, dataset.rows["id"].duplicated(keep=False), "whose labels conflict")
    if not len(dataset):
        return dataset
    rows = assign_splits(dataset.rows, near_copies(dataset.images), settings.shares, ledger)
    folds = deal_folds(rows[_to_fine_tune_on(rows, dataset.rows["split"])], settings.folds)
    dataset = replace(dataset, rows=rows.assign(fold=folds.reindex(rows.index, fill_value="")))
    return _without(dataset, rows["split"] == "", "that copy pictures in two splits")


def _to_fine_tune_on(rows: pd.DataFrame, given: pd.Series) -> pd.Series:
    """All the labels, but for a test split that is large enough to tell something, or that the user chose."""
    in_test = rows["split"] == "test"
    stays_apart = (given == "test").any() or in_test.sum() >= MIN_REAL_VALIDATION
    return (rows["split"] != "") & ~(in_test & stays_apart)


def _without(dataset: Dataset, unwanted: pd.Series, reason: str) -> Dataset:
    if unwanted.any():
        first = dataset.rows.loc[unwanted, "source"].iloc[0]
        log.warning("Left out %d labelled pictures %s; the first is %s", unwanted.sum(), reason, first)
    return dataset.take(~unwanted)
