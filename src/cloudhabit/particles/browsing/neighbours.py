"""Finding particles that look alike, by a model's features. These are cached for each table."""

import hashlib
import sqlite3
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import batched
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from cloudhabit.core.cache import cached_path
from cloudhabit.core.files import replacing
from cloudhabit.core.parallel import ordered_map
from cloudhabit.errors import InputError
from cloudhabit.models.features import FeatureModel
from cloudhabit.models.runtime import Model
from cloudhabit.particles.browsing.pictures import MOVED, Sources, frames_in, png_of
from cloudhabit.particles.sources import Part

COMPONENTS = 64
# Of the variances. It lifts what tells one habit's particles apart over what tells habits apart.
WHITENING = 0.25
FITTED_ROWS = 20_000
JOB_PARTS = 16

type Job = list[tuple[Part, set[str], bool]]  # a part, the ids in it, and whether to keep their pictures


@dataclass(frozen=True)
class FeatureIndex:
    vectors: np.ndarray  # one of unit length for each row; zero if its picture was not found
    pictures_file: Path

    def similarity(self, examples: Sequence[int]) -> np.ndarray:
        """Each row's cosine with the mean of the examples; NaN if its picture was not found."""
        if not (mean := self.vectors[list(examples)].sum(axis=0)).any():
            raise InputError(f"That particle's file has moved or changed. {MOVED}")
        scores = self.vectors @ (mean / np.linalg.norm(mean))
        return np.where(scores == 0, np.nan, scores)

    def kept_pictures(self, ids: Sequence[str]) -> dict[str, np.ndarray]:
        """Those from archives, PDFs and raw files, which are slow to reach."""
        if not self.pictures_file.exists():
            return {}
        with closing(sqlite3.connect(self.pictures_file)) as store:
            found = [
                each for name in ids for each in store.execute("select * from pictures where id = ?", [name])
            ]
        return {name: cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_GRAYSCALE) for name, png in found}


def feature_index(
    rows: pd.DataFrame,
    sources: Sources,
    model: Model,
    workers: int = 1,
    on_progress: Callable[[int], object] = int,
) -> FeatureIndex:
    """`on_progress` is told how many rows are done."""
    key = model.card.served_sha256, hashlib.sha256(rows["particle_id"].str.cat(sep=" ").encode()).hexdigest()
    path, pictures = cached_path(".npy", key), cached_path(".sqlite", key)
    if path.exists():
        vectors = np.load(path, mmap_mode="r")
        lost = np.flatnonzero(~vectors.any(axis=1))
        if not sources.frames(rows.iloc[lost[:: len(lost) // 8 + 1]]):  # else their files have come back
            return FeatureIndex(vectors, pictures)
    network = FeatureModel.of(model)
    with tempfile.TemporaryFile(dir=path.parent) as scratch, replacing(pictures) as draft:
        codes, ids = pd.factorize(rows["particle_id"], use_na_sentinel=False)
        features = np.memmap(scratch, np.float16, shape=(len(ids), network.features([]).shape[1]))
        found = ordered_map(partial(_features_of, network), _jobs(rows, sources), workers)
        _gather(found, ids, features, draft, on_progress)
        vectors = _reduced(features)[codes]
    with replacing(path) as draft:
        np.save(draft, vectors)
    return FeatureIndex(vectors, pictures)


def _jobs(rows: pd.DataFrame, sources: Sources) -> Iterator[Job]:
    for parts in batched(sources.parts(rows), JOB_PARTS, strict=False):
        yield [(part, ids, not sources.is_quick(part)) for part, ids in parts]


def _features_of(network: FeatureModel, job: Job) -> tuple[list[str], np.ndarray, dict[str, bytes]]:
    frames: dict[str, np.ndarray] = {}
    kept: dict[str, bytes] = {}
    for part, ids, keep in job:
        frames |= (own := frames_in(part, ids))
        kept |= {name: png_of(levels) for name, levels in own.items() if keep}
    return list(frames), _unit(network.features(list(frames.values()))), kept


def _gather(
    found: Iterator[tuple[list[str], np.ndarray, dict[str, bytes]]],
    ids: pd.Index,
    features: np.ndarray,
    pictures: Path,
    on_progress: Callable[[int], object],
) -> None:
    done = 0
    with closing(sqlite3.connect(pictures)) as store, store:
        store.execute("create table pictures (id text primary key, png blob)")
        for names, own, kept in found:
            features[ids.get_indexer(names)] = own
            store.executemany("insert or ignore into pictures values (?, ?)", kept.items())
            on_progress(done := done + len(names))


def _reduced(features: np.ndarray) -> np.ndarray:
    """To their principal components, so that a million rows are searched at once."""
    runs = [slice(start, start + FITTED_ROWS) for start in range(0, len(features), FITTED_ROWS)]
    found = np.concatenate([features[run].any(axis=1) for run in runs])
    if not found.any():
        raise InputError(f"No frame can be read again, since the files have moved or changed. {MOVED}")
    sample = features[np.flatnonzero(found)[:: found.sum() // FITTED_ROWS + 1]].astype(np.float32)
    mean = sample.mean(axis=0) * len(sample) / (len(sample) + 1)  # so that a lone picture keeps a direction
    variances, directions = np.linalg.eigh((sample - mean).T @ (sample - mean))
    scales = variances.clip(1e-4 * variances[-1]) ** -WHITENING
    projection = (directions * scales)[:, -COMPONENTS:]
    return np.concatenate([_unit((features[run] - mean) @ projection) * found[run, None] for run in runs])


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)


def nearest_rows(scores: np.ndarray, among: np.ndarray, count: int) -> np.ndarray:
    """The numbers of the rows with the highest scores, of those that `among` marks."""
    rows = np.flatnonzero(among & ~np.isnan(scores))
    if count < len(rows):
        rows = rows[np.argpartition(-scores[rows], count)[:count]]
    return rows[np.lexsort((rows, -scores[rows]))]
