"""`pictures`, `outlines`, `embed`, `similar` and `montage`."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from cloudhabit.errors import InputError, nearest
from cloudhabit.mlops.references import open_model
from cloudhabit.models.features import FeatureModel
from cloudhabit.models.runtime import Model
from cloudhabit.particles.browsing.neighbours import feature_index, nearest_rows
from cloudhabit.particles.browsing.pictures import Sources
from cloudhabit.particles.instrument import HABIT
from cloudhabit.particles.tables.reading import ParticleTable, Table, open_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_IN_MONTAGE = 400

type Rows = Table | pd.Series


def pictures(rows: Rows) -> list[np.ndarray]:
    """Read the rows' frames again from their sources.

    Args:
        rows: Some rows of a particle table, one row, or the table's file.

    Returns:
        For each row, the probe's grey levels as bytes, in rows × columns.

    Raises:
        InputError: If a source has moved or changed.
    """
    table, frame = _opened(rows)
    return Sources.of(table).pictures(frame)


def outlines(rows: Rows) -> list[np.ndarray]:
    """Trace the outlines that the rows' measures come from.

    Args:
        rows: Some rows of a particle table, one row, or the table's file.

    Returns:
        For each row, points × (x, y) in the pixels of its picture; no points if it shows no particle.

    Raises:
        InputError: If a source has moved or changed.
    """
    table, frame = _opened(rows)
    sources = Sources.of(table)
    return sources.probe.outlines(sources.pictures(frame))


def embed(rows: Rows, model: str | os.PathLike | None = None) -> np.ndarray:
    """Work out a model's features, which are what its last layer sees.

    Args:
        rows: Some rows of a particle table, one row, or the table's file.
        model: A bundled model's name, a bundle's folder or a registry address. By default, the bundled
            model of the name that the rows give, or else `habit-fast`.

    Returns:
        An array of rows × features; the bundled models have 512.

    Raises:
        InputError: If a source has moved or changed.
    """
    table, frame = _opened(rows)
    return FeatureModel.of(model_for(table, model)).features(Sources.of(table).pictures(frame))


def similar(
    table: Table, particle_id: str | Sequence[str], n: int = 20, model: str | os.PathLike | None = None
) -> pd.DataFrame:
    """Find the particles most like one, or like several. The first call caches the table's features.

    Args:
        table: A particle table's file, or its rows.
        particle_id: The example, or several.
        n: How many to find.
        model: Whose features to compare, as for `embed`.

    Returns:
        The nearest rows but for the examples, the nearest first, with their `similarity` from −1 to 1.

    Raises:
        InputError: If the table has no such particle, or its sources have moved.
    """
    opened, rows = _opened(table)
    ids = [particle_id] if isinstance(particle_id, str) else list(particle_id)
    examples = rows["particle_id"].isin(ids).to_numpy()
    if missing := set(ids) - set(rows["particle_id"][examples]):
        raise InputError(f"The table has no particle {min(missing)}")
    if not ids or n < 0:
        raise InputError("Give an example or more, and an `n` of 0 or more")
    index = feature_index(rows, Sources.of(opened), model_for(opened, model))
    scores = index.similarity(np.flatnonzero(examples).tolist())
    found = nearest_rows(scores, ~examples, n)
    return rows.iloc[found].assign(similarity=scores[found])


def montage(
    rows: Rows,
    columns: int = 8,
    *,
    label: str | None = "habit",
    title: str = "",
    same_scale: bool = True,
    output: str | os.PathLike | None = None,
) -> Figure:
    """Draw the rows' frames side by side, with scale bars.

    Args:
        rows: Up to 400 rows of a particle table.
        columns: How many stand in a line.
        label: The column to write under each, if the rows have it.
        title: The heading.
        same_scale: If false, each line has the scale that its largest frame needs.
        output: Also save it as this `.png` (300 dpi) or `.svg` file.

    Returns:
        A matplotlib figure, which a notebook shows.

    Raises:
        InputError: If there are no rows or too many, or a source has moved or changed.
    """
    from cloudhabit.core.figures import save_figure
    from cloudhabit.particles.browsing.montage import draw_montage

    table, frame = _opened(rows)
    if not 0 < len(frame) <= MAX_IN_MONTAGE or columns < 1:
        raise InputError(
            f"A montage takes 1 to {MAX_IN_MONTAGE} rows in a column or more, not {len(frame):,} in {columns}"
        )
    if label and label not in ("habit", *frame):
        raise InputError(f"The rows have no column '{label}'. {nearest(label, frame)}")
    labels = [_written(cell) for cell in frame[label]] if label in frame else []
    found = Sources.of(table).pictures(frame)
    figure = draw_montage(found, frame, min(columns, len(frame)), title, (), labels, same_scale)
    if output:
        save_figure(figure, Path(output))
    return figure


def model_for(table: ParticleTable, reference: str | os.PathLike | None) -> Model:
    named = str((table.provenance.get("model") or {}).get("name")).partition(":")[0]
    return open_model(reference or (named if named in HABIT.named_models else None), "cpu")


def _opened(rows: Rows) -> tuple[ParticleTable, pd.DataFrame]:
    if isinstance(rows, pd.Series):
        rows, attrs = pd.DataFrame([rows.to_dict()]), rows.attrs
        rows.attrs = attrs
    table = open_table(rows)
    return table, rows if isinstance(rows, pd.DataFrame) else table.rows()


def _written(cell: object) -> str:
    return "" if pd.isna(cell) else f"{cell:.4g}" if isinstance(cell, float) else str(cell).replace("_", " ")
