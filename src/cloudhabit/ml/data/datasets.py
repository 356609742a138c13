"""A set of pictures with their labels or masks and their splits, and its Parquet file."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from cloudhabit.core.files import replacing
from cloudhabit.models.card import DataSummary, Origin

# `votes` are all the labels that a picture was given, and `flag` is as in its table. Both are joined by `;`.
# `fold` is the picture's part in the cross-validation of fine-tuning, and empty if that must not learn it.
COLUMNS = (
    "id",
    "label",
    "votes",
    "split",
    "group",
    "family",
    "origin",
    "labelled_by",
    "campaign",
    "source",
    "flag",
    "fold",
)
# Fewer real pictures than this are too few to pick an epoch or a temperature by themselves.
MIN_REAL_VALIDATION = 100


@dataclass(frozen=True)
class Dataset:
    rows: pd.DataFrame  # COLUMNS, all text; `origin` is "real" or "simulated"
    images: list[np.ndarray]
    classes: tuple[str, ...]
    # In place of labels: int16 for each cell, with bit k set if class k may be right. 0 is no truth.
    masks: list[np.ndarray] = field(default_factory=list)
    # The class that each subclass was split from. A simulated picture of it may be of either.
    parents: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        rows: Sequence[dict],
        images: Sequence[np.ndarray],
        classes: Sequence[str],
        masks: Sequence[np.ndarray] = (),
    ) -> Dataset:
        table = pd.DataFrame(rows, columns=COLUMNS, dtype=object).fillna("").astype(str)
        return cls(table, list(images), tuple(classes), list(masks))

    def __len__(self) -> int:
        return len(self.images)

    def __add__(self, other: Dataset) -> Dataset:
        rows = pd.concat([self.rows, other.rows], ignore_index=True)
        return replace(self, rows=rows, images=self.images + other.images, masks=self.masks + other.masks)

    @property
    def targets(self) -> np.ndarray:
        """Each label's place among the classes, or -1."""
        return pd.Index(self.classes).get_indexer(self.rows["label"])

    @property
    def vote_shares(self) -> np.ndarray:
        """What to learn for each picture. Votes count only if they bear its label out."""
        shares = np.eye(len(self.classes))[self.targets]
        for place in np.flatnonzero(self.rows["votes"] != ""):
            votes = self.rows["votes"].iloc[place].split(";")
            counts = np.array([votes.count(name) for name in self.classes])
            if counts @ shares[place] == counts.max() > 0:
                shares[place] = counts / counts.sum()
        return shares

    def parent_places(self, known: Sequence[str] = ()) -> np.ndarray:
        """For each class, its parent's place, or its own if it has none or is among the `known`."""
        names = [name if name in known else self.parents.get(name, name) for name in self.classes]
        return np.array([self.classes.index(name) for name in names])

    def cases(self, answers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The true class, and the logits or probabilities, of each picture or of each cell with a truth.

        Where a mask or a simulated picture allows several classes, the answer's favourite is taken for true.
        """
        if not self.masks:
            targets, guesses = self.targets, answers.argmax(axis=1)
            either = ~self.is_real & (self.parent_places()[guesses] == targets)
            return np.where(either, guesses, targets), answers
        masks = np.array(self.masks)
        cells = np.moveaxis(answers, 1, -1)[masks > 0]
        allowed = masks[masks > 0, None] >> np.arange(len(self.classes), dtype=np.int16) & 1
        return np.where(allowed, cells, -np.inf).argmax(axis=1), cells

    def support(self) -> dict[str, int]:
        """How many pictures, or cells, are known to be of each class."""
        if not self.masks:
            return self.rows["label"].value_counts().to_dict()
        return {
            name: sum(int((mask == 1 << k).sum()) for mask in self.masks)
            for k, name in enumerate(self.classes)
        }

    @property
    def is_real(self) -> np.ndarray:
        return (self.rows["origin"] == "real").to_numpy()

    @property
    def origin(self) -> Origin:
        return "simulated" if not self.is_real.any() else "real" if self.is_real.all() else "mixed"

    def take(self, chosen: np.ndarray | pd.Series) -> Dataset:
        """The pictures that a mask or an array of positions picks."""
        places = np.arange(len(self))[np.asarray(chosen)]
        rows = self.rows.iloc[places].reset_index(drop=True)
        masks = [self.masks[place] for place in places] if self.masks else []
        return replace(self, rows=rows, images=[self.images[place] for place in places], masks=masks)

    def split(self, name: str) -> Dataset:
        return self.take(self.rows["split"] == name)

    def for_scoring(self, name: str) -> Dataset:
        """A split's real pictures alone where there are any, for a simulated score says little."""
        split = self.split(name)
        enough = MIN_REAL_VALIDATION if name == "validation" and not self.masks else 1
        return split.take(split.is_real) if split.is_real.sum() >= enough else split

    def sample(self, limit: int | None, seed: int = 0) -> Dataset:
        """At most `limit` pictures, with the classes in about their present shares."""
        if limit is None or len(self) <= limit:
            return self
        shuffled = np.random.default_rng(seed).permutation(len(self))
        by_class = shuffled[np.argsort(self.targets[shuffled], kind="stable")]
        return self.take(np.sort(by_class[np.linspace(0, len(self) - 1, limit).round().astype(int)]))

    def describe(self) -> DataSummary:
        """The whole set's hash, and where its training split came from."""
        digest = hashlib.sha256(self.rows[["id", "label", "split"]].to_csv(lineterminator="\n").encode())
        digest.update("".join(self.rows["votes"]).encode())
        for image in self.images + self.masks:
            digest.update(image.tobytes())
        train = self.split("train")
        labellers = train.rows["labelled_by"].value_counts().sort_index().to_dict()
        return DataSummary(hash=digest.hexdigest()[:16], origin=train.origin, labelled_by=labellers)


@dataclass(frozen=True)
class DatasetParts:
    """What a task's builder hands to the `dataset` stage, which checks it before anything is kept."""

    labelled: Dataset
    placed: pd.DataFrame | None = None  # the id, group and split of what the ledger is to remember
    unlabelled: Dataset | None = None
    min_per_class: int = 5  # in the training split


def save_dataset(dataset: Dataset, path: Path) -> None:
    columns = {name: pa.array(dataset.rows[name], pa.string()) for name in COLUMNS}
    columns["width"] = pa.array([image.shape[1] for image in dataset.images], pa.int32())
    columns["pixels"] = pa.array([image.tobytes() for image in dataset.images], pa.large_binary())
    if dataset.masks:
        columns["mask"] = pa.array(
            [mask.astype("<i2").tobytes() for mask in dataset.masks], pa.large_binary()
        )
    channels = dataset.images[0].shape[2:] if dataset.images else ()
    facts = {"classes": dataset.classes, "channels": channels, "parents": dataset.parents}
    table = pa.table(columns, metadata={name: json.dumps(value) for name, value in facts.items()})
    with replacing(path) as draft:
        pq.write_table(table, draft, row_group_size=256, write_statistics=False, use_dictionary=False)


def load_dataset(path: Path) -> Dataset:
    file = pq.ParquetFile(path)
    facts = file.schema_arrow.metadata

    def arrays(column: str, kind: str, *channels: int) -> list[np.ndarray]:
        return [
            np.frombuffer(row[column], kind).reshape(-1, row["width"], *channels)
            for batch in file.iter_batches(256, columns=["width", column])
            for row in batch.to_pylist()
        ]

    images = arrays("pixels", "u1", *json.loads(facts.get(b"channels", "[]")))
    masks = arrays("mask", "<i2") if "mask" in file.schema_arrow.names else []
    classes, parents = (json.loads(facts[name]) for name in (b"classes", b"parents"))
    return Dataset(file.read(COLUMNS).to_pandas(), images, tuple(classes), masks, parents)
