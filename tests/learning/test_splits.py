import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cloudhabit.ml.data.copies import near_copies
from cloudhabit.ml.data.splits import assign_splits, deal_folds, read_ledger, write_ledger
from cloudhabit.models.preprocessing import stretch_square

SHARES = {"train": 0.7, "validation": 0.1, "gate": 0.1, "test": 0.1}
NO_LEDGER = pd.DataFrame(columns=["id", "group", "split"], dtype=str)
pairs = st.lists(st.tuples(st.integers(0, 25), st.sampled_from("abc")), min_size=1, max_size=60)


def items(groups_and_labels):
    return pd.DataFrame(
        {"id": f"i{k}", "group": f"g{group}", "label": label, "split": ""}
        for k, (group, label) in enumerate(groups_and_labels)
    )


@given(pairs, pairs, st.lists(st.tuples(st.integers(0, 119), st.integers(0, 119)), max_size=12))
def test_adding_labels_moves_nothing_and_leaks_nothing(old, new, links):
    def copies(count):
        return [pair for pair in links if max(pair) < count]

    before = assign_splits(items(old), copies(len(old)), SHARES, NO_LEDGER)
    after = assign_splits(items(old + new), copies(len(old + new)), SHARES, before)
    assert after["split"][: len(old)].tolist() == before["split"].tolist()
    assert "" not in set(before["split"])
    assert after[after["split"] != ""].groupby("group")["split"].nunique().max() == 1
    for pair in copies(len(after)):
        assert len(set(after["split"][list(pair)]) - {""}) <= 1


def test_even_a_rare_class_is_split_in_the_given_shares():
    rows = assign_splits(items(enumerate(["common"] * 500 + ["rare"] * 20)), [], SHARES, NO_LEDGER)
    counts = pd.crosstab(rows["label"], rows["split"])[list(SHARES)]
    assert counts.to_numpy().tolist() == [[350, 50, 50, 50], [14, 2, 2, 2]]


def test_the_order_of_labels_does_not_matter():
    rows = items((k // 3, "ab"[k % 2]) for k in range(90))
    forward, backward = (
        assign_splits(each.reset_index(drop=True), [], SHARES, NO_LEDGER) for each in (rows, rows[::-1])
    )
    assert forward["split"].tolist() == backward["split"].tolist()[::-1]


def test_a_given_split_takes_its_group_along():
    rows = items([(1, "a"), (1, "a")]).assign(split=["test", ""])
    assert assign_splits(rows, [], SHARES, NO_LEDGER)["split"].tolist() == ["test", "test"]


def test_the_ledger_remembers_labels_that_were_removed(tmp_path):
    path, rows = tmp_path / "splits.csv", items([(1, "a"), (2, "a")]).assign(split=["gate", "test"])
    write_ledger(path, read_ledger(path), rows)
    write_ledger(path, read_ledger(path), rows[:1])
    assert read_ledger(path).to_numpy().tolist() == [["i0", "g1", "gate"], ["i1", "g2", "test"]]


@pytest.mark.parametrize(
    "change", [np.flipud, np.transpose, lambda image: stretch_square(image[:, ::-1].copy(), 200)]
)
def test_flipped_and_resized_copies_are_found(change):
    first, other = (
        stretch_square(np.random.default_rng(seed).integers(0, 255, (6, 6), np.uint8), 60) for seed in (0, 1)
    )
    assert set(near_copies([first, other, np.ascontiguousarray(change(first))])) == {(0, 2)}


@given(st.lists(st.tuples(st.integers(0, 12), st.sampled_from("abc")), min_size=1), st.integers(2, 5))
def test_folds_keep_families_whole_and_none_stays_empty(items, count):
    rows = pd.DataFrame([(str(family), label) for family, label in items], columns=["family", "label"])
    folds = deal_folds(rows, count)
    assert folds.groupby(rows["family"]).nunique().max() == 1
    assert folds.nunique() == min(count, rows["family"].nunique())
    assert deal_folds(rows[::-1], count).sort_index().equals(folds)
