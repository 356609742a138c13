"""The tables that the suites `frames`, `labels`, `classes` and `masks` are run on."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from cloudhabit.errors import nearest
from cloudhabit.ml.data.copies import fingerprint
from cloudhabit.ml.data.datasets import Dataset
from cloudhabit.ml.data.splits import SPLITS
from cloudhabit.mlops.validation.checkpoints import Checkpoints, Finding, conclude


def validate_frames(
    checkpoints: Checkpoints, chunks: Iterable[pd.DataFrame], columns: Sequence[str], page: Path
) -> None:
    """The table comes in runs of rows. Of those that are past, only a hash of each id is kept."""
    findings: list[Finding] = []
    seen, files = np.empty(0, np.uint64), []
    for frames in chunks:
        place = frames.reindex(columns=["source", "particle_id", "campaign"]).fillna("").astype(str)
        hashes = pd.util.hash_pandas_object(place["particle_id"], index=False).to_numpy()
        again = np.searchsorted(seen, hashes) != np.searchsorted(seen, hashes, "right")
        table = frames.assign(
            repeated_id=place["particle_id"].where(again | place["particle_id"].duplicated(False))
        )
        names = place["source"] + ", frame " + place["particle_id"]
        findings += checkpoints.run("frames", table, names, columns=[*columns, "repeated_id"])
        seen = np.sort(np.concatenate([seen, hashes]))
        files.append(place.value_counts(["campaign", "source"]).reset_index())
    counts = pd.concat(files).groupby("campaign").agg(files=("source", "nunique"), frames=("count", "sum"))
    conclude("The check of the extracted frames", findings, page, [counts.reset_index()])


def validate_labels(checkpoints: Checkpoints, dataset: Dataset, min_per_class: int, page: Path) -> None:
    rows, classes = _with_leaks(dataset), list(dataset.classes)
    hints = {name: f" ({nearest(name, classes)})" for name in set(rows["label"]) - set(classes)}
    names = rows["source"] + rows["label"].map(lambda name: hints.get(name, ""))
    # A subclass can learn from its parent's pictures, and the gate asks for its own.
    families = rows.assign(label=rows["label"].replace(dataset.parents))
    roots = [name for name in classes if name not in dataset.parents]
    counts = _by_split(families, "label").reindex(roots, fill_value=0).reset_index()
    findings = checkpoints.run("labels", rows, names, classes=classes)
    findings += checkpoints.run("classes", counts, counts["label"], min_per_class=min_per_class)
    conclude(
        "The check of the labelled set", findings, page, [_by_split(rows, "origin", "label").reset_index()]
    )


def validate_masks(checkpoints: Checkpoints, dataset: Dataset, page: Path) -> None:
    rows = _with_leaks(dataset).assign(
        fits=[
            mask.shape == image.shape[:2] for mask, image in zip(dataset.masks, dataset.images, strict=True)
        ],
        known=[float(np.mean(mask > 0)) for mask in dataset.masks],
    )
    cells = pd.DataFrame({split: dataset.split(split).support() for split in SPLITS}).rename_axis("cells of")
    summaries = [_by_split(rows, "campaign").reset_index(), cells.reset_index()]
    conclude("The check of the masks", checkpoints.run("masks", rows, rows["source"]), page, summaries)


def _by_split(rows: pd.DataFrame, *columns: str) -> pd.DataFrame:
    return pd.crosstab([rows[name] for name in columns], rows["split"]).reindex(columns=SPLITS, fill_value=0)


def _with_leaks(dataset: Dataset) -> pd.DataFrame:
    greys = (image if image.ndim == 2 else image[..., 0] for image in dataset.images)
    rows = dataset.rows.assign(picture=list(map(fingerprint, greys)))
    for shared in ("group", "picture"):
        spread = rows.groupby(shared)["split"].transform("nunique") > 1
        rows[f"splits_of_{shared}"] = ("in " + rows["split"] + f", with {shared} " + rows[shared]).where(
            spread
        )
    return rows
