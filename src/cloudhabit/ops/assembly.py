"""Assembling a workspace's labelled set from its labels, frames and simulated particles."""

import logging
from dataclasses import replace

import pandas as pd

from cloudhabit.learning.copies import near_copies
from cloudhabit.learning.datasets import Dataset
from cloudhabit.learning.splits import assign_splits
from cloudhabit.ops.params import Labels

log = logging.getLogger(__name__)


def split_labelled(dataset: Dataset, settings: Labels, ledger: pd.DataFrame) -> Dataset:
    """Give every label its split, and its family: the groups that near copies tie together."""
    if settings.conflicts == "leave_out":
        dataset = _without(dataset, dataset.rows["id"].duplicated(keep=False), "whose labels conflict")
    if not len(dataset):
        return dataset
    rows = assign_splits(dataset.rows, near_copies(dataset.images), settings.shares, ledger)
    return _without(replace(dataset, rows=rows), rows["split"] == "", "that copy pictures in two splits")


def _without(dataset: Dataset, unwanted: pd.Series, reason: str) -> Dataset:
    if unwanted.any():
        first = dataset.rows.loc[unwanted, "source"].iloc[0]
        log.warning("Left out %d labelled pictures %s; the first is %s", unwanted.sum(), reason, first)
    return dataset.take(~unwanted)
