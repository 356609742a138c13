"""Grouped, stratified splits that stay put when labels are added.

A new group goes where its hash points, unless that would overfill the split with one of its
classes; then it goes where it is needed most. That choice depends on the other labels, so a ledger
remembers it.
"""

import hashlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import AfterValidator

from cloudhabit.core.files import write_text
from cloudhabit.errors import InputError

SPLITS = ("train", "validation", "gate", "test")
LEDGER_COLUMNS = ["id", "group", "split"]
LEDGER_HEADING = "# cloudhabit splits, format 1"


def _whole(shares: dict[str, float]) -> dict[str, float]:
    if set(shares) != set(SPLITS) or min(shares.values()) <= 0 or abs(sum(shares.values()) - 1) > 1e-6:
        raise ValueError(f"give {', '.join(SPLITS)} each a share above 0, and let them add up to 1")
    return shares


Shares = Annotated[dict[str, float], AfterValidator(_whole)]


def read_ledger(path: Path) -> pd.DataFrame:
    if not path.exists():
        return pd.DataFrame(columns=LEDGER_COLUMNS, dtype=str)
    with path.open(encoding="utf-8-sig") as file:
        if not file.readline().startswith(LEDGER_HEADING):
            raise InputError(f"{path} does not start with '{LEDGER_HEADING}'; restore it from git")
        return pd.read_csv(file, dtype=str, keep_default_na=False)


def write_ledger(path: Path, earlier: pd.DataFrame, items: pd.DataFrame) -> None:
    """Entries are never dropped: a label that returns finds its split again."""
    ledger = pd.concat([earlier, items[LEDGER_COLUMNS]]).drop_duplicates("id", keep="last").sort_values("id")
    write_text(path, LEDGER_HEADING + "\n" + ledger.to_csv(index=False, lineterminator="\n"))


def assign_splits(
    items: pd.DataFrame, copies: Iterable[tuple[int, int]], shares: Mapping[str, float], ledger: pd.DataFrame
) -> pd.DataFrame:
    """Fill in the `split` of items that have an `id`, a `label` and a `group`, and add their `family`.

    `copies` pairs the positions of near copies, whose groups then form one family. A split that is
    already given stands. A new item that copies pictures in two splits is left with none.
    """
    remembered = items["id"].map(ledger.set_index("id")["split"]).astype(object).fillna("")
    given = items["split"].where(items["split"] != "", remembered)
    pins = dict(zip(ledger["group"], ledger["split"], strict=True))
    pins |= dict(zip(items["group"][given != ""], given[given != ""], strict=True))
    family, bridges = _join_groups(items["group"].tolist(), copies, pins)
    items = items.assign(family=family)
    settled = _place_families(pd.crosstab(items["family"], items["label"]), pins, shares)
    fresh = items["family"].map(settled).where(~np.isin(np.arange(len(items)), bridges), "")
    return items.assign(split=given.where(given != "", fresh))


def _join_groups(
    groups: list[str], copies: Iterable[tuple[int, int]], pins: dict[str, str]
) -> tuple[list[str], list[int]]:
    """Each item's family, and the items that would tie two splits together. Families inherit `pins`."""
    parent = {group: group for group in groups}

    def root(group: str) -> str:
        while parent[group] != group:
            parent[group] = parent[parent[group]]
            group = parent[group]
        return group

    bridges: list[int] = []
    for pair in copies:
        first, second = sorted(root(groups[item]) for item in pair)
        held = {pins[family] for family in (first, second) if family in pins}
        if len(held) > 1:
            bridges += pair
            continue
        parent[second] = first
        if held:
            pins[first] = held.pop()
    return [root(group) for group in groups], bridges


def _place_families(
    counts: pd.DataFrame, pins: Mapping[str, str], shares: Mapping[str, float]
) -> dict[str, str]:
    totals = counts.sum().to_numpy()
    quota = np.outer([shares[split] for split in SPLITS], totals)
    filled = np.zeros_like(quota)
    placed = {}
    sizes = dict(zip(counts.index, counts.to_numpy(), strict=True))
    for family in sorted(sizes, key=lambda name: (name not in pins, -sizes[name].sum(), _unit_hash(name))):
        size = sizes[family]
        place = SPLITS.index(pins[family] if family in pins else split_by_hash(family, shares))
        if family not in pins and (filled[place] + size / 2 > quota[place])[size > 0].any():
            # The rise in chi-squared against the quotas, with every class counting alike.
            place = int((size * (2 * filled + size) / quota / totals).sum(axis=1).argmin())
        filled[place] += size
        placed[family] = SPLITS[place]
    return placed


def split_by_hash(name: str, shares: Mapping[str, float]) -> str:
    edges = np.cumsum([shares[split] for split in SPLITS])
    return SPLITS[np.searchsorted(edges / edges[-1], _unit_hash(name))]


def _unit_hash(name: str) -> float:
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:6]) / 2**48


def deal_folds(items: pd.DataFrame, count: int) -> pd.Series:
    """A fold for each item, by its `label` and `family`. Families stay whole, and classes spread evenly."""
    counts = pd.crosstab(items["family"], items["label"])
    shares = dict(zip(counts.index, (counts / counts.sum()).to_numpy(), strict=True))
    filled, folds = np.zeros((count, counts.shape[1])), {}
    for family in sorted(shares, key=lambda name: (-shares[name].sum(), _unit_hash(name))):
        fold = int((filled @ (shares[family] + 1e-3)).argmin())  # with no class in common, the emptiest
        filled[fold] += shares[family]
        folds[family] = str(fold + 1)
    return items["family"].map(folds)
