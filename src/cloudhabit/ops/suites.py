"""What must be true of the extracted frames and of the sets that are learnt from."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from great_expectations import expectations as expect

from cloudhabit.errors import nearest
from cloudhabit.learning.copies import fingerprint
from cloudhabit.learning.datasets import Dataset
from cloudhabit.learning.splits import SPLITS
from cloudhabit.ops.expectations import Finding, check, conclude, merge
from cloudhabit.particles.columns import EXTRACTED
from cloudhabit.reports.page import html_table
from cloudhabit.tables.columns import COUNT, NUMBER

UNIQUE = "particle ids are unique"
TIME_SOURCES = ["stamp", "exposure", "file_name", "header", "roi"]


def validate_frames(chunks: Iterable[pd.DataFrame], page: Path) -> None:
    """The table comes in runs of rows. Of those that are past, only a hash of each id is kept."""
    findings: list[Finding] = []
    seen, files = np.empty(0, np.uint64), []
    for frames in chunks:
        place = frames.reindex(columns=["source", "particle_id", "campaign"]).fillna("").astype(str)
        names = place["source"] + ", frame " + place["particle_id"]
        hashes = pd.util.hash_pandas_object(place["particle_id"], index=False).to_numpy()
        again = place["particle_id"].where(
            np.searchsorted(seen, hashes) != np.searchsorted(seen, hashes, "right")
        )
        findings += check(frames, names, _frame_claims())
        findings += check(
            again.to_frame("again"), names, {UNIQUE: expect.ExpectColumnValuesToBeNull(column="again")}
        )
        seen = np.sort(np.concatenate([seen, hashes]))
        files.append(place.value_counts(["campaign", "source"]).reset_index())
    counts = pd.concat(files).groupby("campaign").agg(files=("source", "nunique"), frames=("count", "sum"))
    conclude("The check of the extracted frames", merge(findings), page, html_table(counts.reset_index()))


def _frame_claims() -> dict[str, Any]:
    claims: dict[str, Any] = {
        "the columns are the particle table's": expect.ExpectTableColumnsToMatchSet(
            column_set=[column.name for column in EXTRACTED]
        ),
        UNIQUE: expect.ExpectColumnValuesToBeUnique(column="particle_id"),
        "time sources are known": expect.ExpectColumnValuesToBeInSet(
            column="time_source", value_set=TIME_SOURCES
        ),
    }
    for column in EXTRACTED:
        name = column.name
        if column.required:
            claims[f"{name} is never empty"] = expect.ExpectColumnValuesToNotBeNull(column=name)
        if column.type in (NUMBER, COUNT):
            bounds = (
                f"at least {column.low}" if column.high is None else f"from {column.low} to {column.high}"
            )
            claims[f"{name} is a number {bounds}"] = expect.ExpectColumnValuesToBeBetween(
                column=name, min_value=column.low, max_value=column.high
            )
    return claims


def validate_labels(dataset: Dataset, min_per_class: int, page: Path) -> None:
    rows = _with_leaks(dataset)
    unknown = {
        name: f" ({nearest(name, dataset.classes)})" for name in set(rows["label"]) - set(dataset.classes)
    }
    claims = {
        "each frame has one label": expect.ExpectColumnValuesToBeUnique(column="id"),
        "classes are known": expect.ExpectColumnValuesToBeInSet(
            column="label", value_set=list(dataset.classes)
        ),
    } | _split_claims()
    findings = check(rows, rows["source"] + rows["label"].map(lambda name: unknown.get(name, "")), claims)
    counts = pd.crosstab(rows["label"], rows["split"]).reindex(
        index=dataset.classes, columns=SPLITS, fill_value=0
    )
    enough = {
        f"each class has {min_per_class} training pictures or more": expect.ExpectColumnValuesToBeBetween(
            column="train", min_value=min_per_class
        )
    }
    findings += check(counts, pd.Series(counts.index), enough)
    findings += _filled(counts)
    by_origin = pd.crosstab([rows["origin"], rows["label"]], rows["split"]).reindex(
        columns=SPLITS, fill_value=0
    )
    conclude("The check of the labelled set", findings, page, html_table(by_origin.reset_index()))


def validate_masks(dataset: Dataset, page: Path) -> None:
    rows = _with_leaks(dataset).assign(
        fits=[
            mask.shape == image.shape[:2] for mask, image in zip(dataset.masks, dataset.images, strict=True)
        ],
        known=[float(np.mean(mask > 0)) for mask in dataset.masks],
    )
    claims = {
        "each picture comes once": expect.ExpectColumnValuesToBeUnique(column="id"),
        "a mask has its picture's size": expect.ExpectColumnValuesToBeInSet(column="fits", value_set=[True]),
        "a mask holds some truth": expect.ExpectColumnValuesToBeBetween(
            column="known", min_value=0, strict_min=True
        ),
    } | _split_claims()
    counts = pd.crosstab(rows["campaign"], rows["split"]).reindex(columns=SPLITS, fill_value=0)
    cells = pd.DataFrame({split: dataset.split(split).support() for split in SPLITS}).rename_axis("cells of")
    findings = check(rows, rows["source"], claims) + _filled(counts)
    conclude(
        "The check of the masks",
        findings,
        page,
        html_table(counts.reset_index()) + html_table(cells.reset_index()),
    )


def _with_leaks(dataset: Dataset) -> pd.DataFrame:
    greys = (image if image.ndim == 2 else image[..., 0] for image in dataset.images)
    rows = dataset.rows.assign(picture=list(map(fingerprint, greys)))
    for shared in ("group", "picture"):
        spread = rows.groupby(shared)["split"].transform("nunique") > 1
        rows[f"splits_of_{shared}"] = ("in " + rows["split"] + f", with {shared} " + rows[shared]).where(
            spread
        )
    return rows


def _split_claims() -> dict[str, Any]:
    return {
        f"splits are {', '.join(SPLITS)}": expect.ExpectColumnValuesToBeInSet(
            column="split", value_set=list(SPLITS)
        ),
        "a group lies in one split": expect.ExpectColumnValuesToBeNull(column="splits_of_group"),
        "a picture and its flips lie in one split": expect.ExpectColumnValuesToBeNull(
            column="splits_of_picture"
        ),
    }


def _filled(counts: pd.DataFrame) -> list[Finding]:
    filled = {"no split is empty": expect.ExpectColumnValuesToBeBetween(column="pictures", min_value=1)}
    return check(counts.sum().to_frame("pictures"), pd.Series(SPLITS), filled)
