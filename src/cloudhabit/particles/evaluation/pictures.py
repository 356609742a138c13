"""The labelled pictures that models are scored on."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

import pyarrow as pa

from cloudhabit.core.files import list_files
from cloudhabit.errors import InputError, nearest
from cloudhabit.ml.data.datasets import Dataset
from cloudhabit.particles.labels.joining import INDEX_COLUMNS, STRETCH_S, index_frames, labelled_set
from cloudhabit.particles.labels.reading import Label, read_labels
from cloudhabit.particles.runs.run import ParticleRun
from cloudhabit.particles.sources import file_of

log = logging.getLogger(__name__)


def labelled_pictures(
    path: Path, campaigns: Sequence[Path], names: Sequence[str], split: str | None
) -> Dataset:
    """`names` are the classes that the labels may go by."""
    if not path.exists():
        raise InputError(f"There is no {path}")
    if not (labels := read_labels(path, names)):
        raise InputError(
            f"{path} holds no labels; give class folders of particles, or a table with a `habit`"
        )
    if split:
        splits = {label.split for label in labels} - {""}
        if not (labels := [label for label in labels if label.split == split]):
            hint = nearest(split, splits) if splits else "They have no column `split`."
            raise InputError(f"No label is in the split '{split}'. {hint}")
    run = ParticleRun(_sheets([label for label in labels if not label.frame], campaigns))
    frames = pa.concat_tables(run.tables()) if run.paths else run.schema.empty_table()
    for notice in run.report.notices():
        log.warning("%s", notice)
    dataset = labelled_set(
        labels, index_frames(frames.select(INDEX_COLUMNS).to_pandas(), STRETCH_S), names, STRETCH_S
    )
    return replace(dataset, rows=dataset.rows.assign(family=dataset.rows["group"]))


def _sheets(labels: Sequence[Label], campaigns: Sequence[Path]) -> list[Path]:
    """The files that these labels point into. Where they name them, no others are read."""
    if not labels:
        return []
    sources = {label.source for label in labels}
    if not campaigns:
        if files := sorted(filter(None, map(file_of, sources))):
            return list(dict.fromkeys(files))
        raise InputError(
            f"{labels[0].where} names a frame of a sheet; say where the sheets are with --campaigns"
        )
    files = list_files(campaigns)
    parts = [set(PurePosixPath(source).parts) for source in sources]
    names = {file.name for file in files}
    if any(names.isdisjoint(each) for each in parts):
        return files
    wanted = set().union(*parts)
    return [file for file in files if file.name in wanted]
