"""Joining labels to their frames, in groups that a split must keep whole."""

import logging
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from cloudhabit.core.tables.parquet import read_groups
from cloudhabit.errors import InputError
from cloudhabit.ml.data.datasets import Dataset
from cloudhabit.particles.browsing.pictures import Sources
from cloudhabit.particles.frames import content_id, sheet_of
from cloudhabit.particles.labels.reading import Label

log = logging.getLogger(__name__)

STRETCH_S = 20  # where no workspace says
SPARE_FACTOR = 4  # some of those drawn will be labelled, or lie in held-out stretches
INDEX_COLUMNS = ["particle_id", "source", "page", "campaign", "x", "y", "time", "flag"]
FLIP_SUFFIX = re.compile(r"(_ud|_lr)+$", re.IGNORECASE)


def read_index(frames: Path, labels: Sequence[Label], spare: int, stretch_s: int) -> pd.DataFrame:
    """The sheets that labels name, and a random few more that hold well over `spare` frames."""
    sheets = {sheet_of(label.frame.particle_id if label.frame else label.particle_id) for label in labels}
    names = {PurePosixPath(label.source).name for label in labels if not label.particle_id}
    # Ids begin with a hash, so those below a bound are a random draw.
    share = SPARE_FACTOR * spare / max(pq.read_metadata(frames).num_rows, 1)
    bound = f"{int(share * 16**8):08x}" if share < 1 else "g"
    kept = []
    for table in read_groups(frames, INDEX_COLUMNS):
        rows = table.to_pandas()
        sheet, name = rows["particle_id"].str[:16], rows["source"].str.replace(".*/", "", regex=True)
        kept.append(rows[sheet.isin(sheets) | name.isin(names) | (sheet < bound)])
    return index_frames(pd.concat(kept, ignore_index=True), stretch_s)


def index_frames(particles: pd.DataFrame, stretch_s: int) -> pd.DataFrame:
    """The extracted frames by id, each with its group: the stretch of flight in which its sheet ends."""
    sheet = particles["particle_id"].str.partition("-")[0] if len(particles) else particles["particle_id"]
    ends = particles["time"].groupby(sheet).transform("max")
    groups = _stretch(ends, stretch_s).fillna(sheet)
    return particles.assign(group=groups, sheet=sheet).set_index("particle_id")


def _stretch(times: pd.Series, stretch_s: int) -> pd.Series:
    return times.dt.floor(f"{stretch_s}s").dt.strftime("%Y-%m-%dT%H:%M:%S")


def labelled_set(
    labels: Sequence[Label], index: pd.DataFrame, classes: Sequence[str], stretch_s: int
) -> Dataset:
    """The labels with their pictures. `source` tells where each label was written."""
    found = _as_decided(labels, index)
    on_sheets = sorted({key for label, key in found if not label.frame})
    pixels = dict(zip(on_sheets, read_frames(index.loc[on_sheets]), strict=True))
    rows, images = [], []
    for label, key in found:
        if key in index.index:
            group, campaign, flag = index.loc[key, ["group", "campaign", "flag"]]
        else:
            group, campaign, flag = _loose_group(label, stretch_s), "", ""
        rows.append(
            {
                "id": key,
                "label": label.habit,
                "votes": ";".join(label.votes),
                "flag": flag,
                "split": label.split,
                "group": group,
                "origin": "simulated" if label.simulated else "real",
                "labelled_by": label.labelled_by or "unnamed",
                "campaign": campaign,
                "source": label.where,
            }
        )
        images.append(label.frame.levels if label.frame else pixels[key])
    dataset = Dataset.of(rows, images, classes)
    return dataset.take(~dataset.rows.duplicated(["id", "label"]))


def _as_decided(labels: Sequence[Label], index: pd.DataFrame) -> list[tuple[Label, str]]:
    """Each label's particle id. A decision on the page overrules a frame's other labels."""
    frames = [label.frame for label in labels if label.frame]
    by_pixels = {
        f"{content_id(frame.levels)}-0-0": frame.particle_id for frame in frames
    }  # a crop has two ids
    decisions = {
        by_pixels.get(label.particle_id, label.particle_id): label for label in labels if label.decided
    }
    loose = {frame.particle_id for frame in frames}
    stated = [label for label in labels if not label.decided]
    return [
        (
            replace(label, habit=last.habit, labelled_by=last.labelled_by, votes=())
            if (last := decisions.get(key))
            else label,
            key,
        )
        for label, key in _find(stated + [each for key, each in decisions.items() if key not in loose], index)
    ]


def _loose_group(label: Label, stretch_s: int) -> str:
    """Our crops know their sheet. COCPIT names a crop after its sheet, and a flipped copy after the crop."""
    path = PurePosixPath(label.source)
    if label.frame and (time := label.frame.sheet_end or label.frame.time):
        return str(_stretch(pd.Series([time]), stretch_s).iloc[0])
    if label.frame and not label.frame.particle_id.endswith("-0-0"):
        return sheet_of(label.frame.particle_id)
    return f"{path.parent.name}/{FLIP_SUFFIX.sub('', path.stem)}"


def _find(labels: Sequence[Label], index: pd.DataFrame) -> list[tuple[Label, str]]:
    """Each label's particle id. Labels of sheets that are not among the campaigns are left out."""
    found, absent = match_labels(labels, index)
    if absent and not found:
        raise InputError(
            f"No label names a frame of the campaigns; the first is {absent[0].where}. Add their sheets."
        )
    if absent:
        log.warning(
            "Left out %d labels whose sheets are not here; the first is %s", len(absent), absent[0].where
        )
    return found


def match_labels(labels: Sequence[Label], index: pd.DataFrame) -> tuple[list[tuple[Label, str]], list[Label]]:
    """The labels with their particle ids, and those whose sheets the index lacks."""
    sheets = set(index["sheet"])
    by_name: defaultdict[str, list[str]] = defaultdict(list)
    for source in index["source"].unique():
        by_name[PurePosixPath(source).name].append(source)
    rows_of = index.groupby("source").indices
    found, absent = [], []
    for label in labels:
        if label.frame:
            found.append((label, label.frame.particle_id))
        elif label.particle_id in index.index:
            found.append((label, label.particle_id))
        elif sheet_of(label.particle_id) in sheets:
            raise InputError(f"{label.where}: that sheet has no frame {label.particle_id}")
        elif not label.particle_id and (source := _source_named(label, by_name)):
            found.append((label, _frame_at(label, index.iloc[rows_of[source]])))
        else:
            absent.append(label)
    return found, absent


def _source_named(label: Label, by_name: dict[str, list[str]]) -> str | None:
    namesakes = by_name.get(PurePosixPath(label.source).name, [])
    matches = [source for source in namesakes if f"/{source}".endswith(f"/{label.source}")] or namesakes
    if len(matches) > 1:
        raise InputError(
            f"{label.where}: '{label.source}' could be {matches[0]} or {matches[1]}; add its folder"
        )
    return matches[0] if matches else None


def _frame_at(label: Label, frames: pd.DataFrame) -> str:
    if label.place:
        frames = frames[((frames[["x", "y"]] - list(label.place)).abs() <= 1).all(axis=1)]
    if len(frames) != 1:
        raise InputError(
            f"{label.where}: {len(frames)} frames fit; give the x and y of one, or its particle_id"
        )
    return str(frames.index[0])


def unlabelled_set(index: pd.DataFrame, labelled: Dataset, limit: int) -> Dataset:
    """Frames with no label, from whole sheets drawn at random. Held-out stretches give none."""
    held_out = labelled.rows.loc[labelled.rows["split"] != "train", "group"]
    free = index[~index["group"].isin(held_out) & ~index.index.isin(labelled.rows["id"])]
    chosen = free.sort_index().head(limit)  # ids begin with a hash, so their order is a shuffle
    # The demo's sheets are simulated, and their labels say so.
    simulated = chosen["campaign"].isin(
        labelled.rows.loc[~labelled.is_real, "campaign"].replace("", None).dropna()
    )
    rows = chosen.assign(id=chosen.index, split="train", origin=np.where(simulated, "simulated", "real"))
    return Dataset.of(rows.to_dict("records"), read_frames(chosen), labelled.classes)


def read_frames(wanted: pd.DataFrame) -> list[np.ndarray]:
    """The pixels of some indexed frames, in their order."""
    return Sources().pictures(wanted.rename_axis("particle_id").reset_index())
