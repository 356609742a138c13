"""From frames to rows of the particle table."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from cloudhabit.core.tables.columns import NUMBER, Column, schema_of
from cloudhabit.errors import InputError
from cloudhabit.models.runtime import Model, softmax
from cloudhabit.particles.columns import (
    EXTRACTED,
    MASS,
    MAX_CUTOFF,
    MIN_CONFIDENCE,
    OPENS_EXPOSURE,
    habit_columns,
)
from cloudhabit.particles.crops import save_crops
from cloudhabit.particles.frames import Frame
from cloudhabit.particles.mass import DEFAULT_LAW
from cloudhabit.particles.probes.known import DEFAULT_PROBE
from cloudhabit.particles.probes.probe import Probe
from cloudhabit.particles.repeats import find_repeats
from cloudhabit.particles.sources import Part

SMALL_FRAME_PX2 = 200
MAX_PIXEL_SIZE_UM = 1000
DECIMALS, MASS_DECIMALS = 6, 20  # one pixel of ice weighs 10⁻¹⁴ kg

Row = dict[str, Any]


@dataclass(frozen=True)
class RowSettings:
    """How frames become rows. Every worker process gets a copy."""

    model: Model | None = None
    pixel_size_um: float | None = None  # None: the probe's, for pictures that were not resized
    crops: Path | None = None
    probe: Probe = DEFAULT_PROBE

    @property
    def columns(self) -> tuple[Column, ...]:
        return EXTRACTED + (habit_columns(self.model.card.classes) if self.model else ())

    @property
    def draft_columns(self) -> tuple[Column, ...]:
        """Of the rows that `work_on` gives."""
        return (*self.columns, OPENS_EXPOSURE)


class Outcome(NamedTuple):
    """What became of one part: its rows, or why there are none."""

    name: str
    rows: bytes | None = None  # an Arrow record batch, which travels and is stored as it is
    fault: str | None = None


def work_on(parts: Sequence[Part], row_settings: RowSettings) -> list[Outcome]:
    """One outcome for each part. The frames of all of them go through the model together."""
    frames: list[Frame] = []
    rows: list[Row] = []
    spans: list[tuple[int, int] | str] = []
    for part in parts:
        try:
            found = part.frames()
        except InputError as fault:
            spans.append(str(fault))
            continue
        spans.append((len(frames), len(found)))
        frames += found
        rows += map(
            partial(_place, part), found, find_repeats([frame.levels for frame in found]), strict=True
        )
    foreign = np.array([frame.foreign for frame in frames], bool)
    habits: dict[str, Any] = {}
    if row_settings.model:
        habits, foreign = _classify(row_settings.model, frames, foreign)
    ours = np.flatnonzero(~foreign).tolist()
    sizes = [
        row_settings.pixel_size_um or (None if frames[k].resized else row_settings.probe.pixel_size_um)
        for k in ours
    ]
    measured = row_settings.probe.measure_all([frames[k].levels for k in ours], sizes)
    for k, size, measures in zip(ours, sizes, measured, strict=True):
        rows[k].update(measures, pixel_size_um=size)
    for k, (row, frame) in enumerate(zip(rows, frames, strict=True)):
        unsure = bool(habits) and habits["confidence"][k] < MIN_CONFIDENCE
        row["flag"] = (
            row_settings.probe.foreign_flag if foreign[k] else _flag(frame, row, unsure, row_settings)
        )
    if row_settings.crops:
        save_crops(frames, row_settings.crops)
    table = _table(rows, habits, row_settings.draft_columns)
    return [
        Outcome(part.name, fault=span)
        if isinstance(span, str)
        else Outcome(part.name, table.slice(*span).serialize().to_pybytes())
        for part, span in zip(parts, spans, strict=True)
    ]


def _place(part: Part, frame: Frame, repeated: bool) -> Row:
    height, width = frame.levels.shape
    return {
        "particle_id": frame.particle_id,
        "source": part.source,
        "page": part.page,
        "campaign": part.campaign,
        "x": frame.x,
        "y": frame.y,
        "width": width,
        "height": height,
        "time": frame.time,
        "time_source": frame.time_source,
        "opens_exposure": frame.opens_exposure,
        "repeated": repeated,
        "small_frame": width * height <= SMALL_FRAME_PX2,
    }


def _classify(
    model: Model, frames: Sequence[Frame], foreign: np.ndarray
) -> tuple[dict[str, Any], np.ndarray]:
    """The habit columns, and which frames are not from the probe."""
    classes = model.card.classes
    logits = model.logits([frame.levels for frame in frames])
    if model.card.can_decline:
        # The reader knows some frames to be the probe's, however odd they look: a sheet's, for one.
        doubtful = np.array([frame.doubtful for frame in frames], bool)
        foreign = foreign | doubtful & (softmax(logits)[:, -1] > model.card.calibration.decline_above)
    logits = logits[:, : len(classes)]
    probabilities = softmax(logits)
    probabilities[foreign] = np.nan
    habits = {
        "habit": [
            None if none else classes[k] for k, none in zip(logits.argmax(axis=1), foreign, strict=True)
        ],
        "confidence": probabilities.max(axis=1),
        "model": [model.card.label] * len(frames),
    }
    return habits | {f"p_{name}": probabilities[:, k] for k, name in enumerate(classes)}, foreign


def _flag(frame: Frame, row: Row, unsure: bool, row_settings: RowSettings) -> str | None:
    pixel_size_um = row["pixel_size_um"]
    least_um = row_settings.probe.min_habit_px * (pixel_size_um or 0)
    reasons = {
        "no_particle": "cutoff" not in row,
        "resized": pixel_size_um is None,
        "scale_assumed": frame.loose and not frame.resized and not row_settings.pixel_size_um,
        "cut_off": row.get("cutoff", 0) >= MAX_CUTOFF,
        "size_lower_bound": row.get("cutoff", 0) > 0,
        "too_small": row.get("d_max_um", least_um) < least_um,
        "repeated": row["repeated"],
        "low_confidence": unsure,
    }
    return ";".join([*frame.flags, *(reason for reason, holds in reasons.items() if holds)]) or None


def _table(rows: Sequence[Row], ready: dict[str, Any], columns: Sequence[Column]) -> pa.RecordBatch:
    arrays = []
    sizes = (
        np.array([row.get(name) for row in rows], float).round(DECIMALS) for name in ("d_max_um", "area_um2")
    )
    ready = ready | {MASS.name: DEFAULT_LAW.mass_kg(*sizes)}
    for column in columns:
        values = ready[column.name] if column.name in ready else [row.get(column.name) for row in rows]
        if column.type == NUMBER:
            values = np.array(values, float).round(MASS_DECIMALS if column is MASS else DECIMALS)
        arrays.append(pa.array(values, column.type, from_pandas=True))
    return pa.record_batch(arrays, schema=schema_of(columns))
