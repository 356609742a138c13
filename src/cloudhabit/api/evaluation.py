"""`evaluate`."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from cloudhabit.api.runs import Paths, as_paths
from cloudhabit.mlops.references import bundle_folder
from cloudhabit.particles.instrument import HABIT

if TYPE_CHECKING:
    import pandas as pd

    from cloudhabit.particles.evaluation.scores import Evaluation


def evaluate(
    labels: str | os.PathLike,
    campaigns: Paths = (),
    models: Paths = (),
    *,
    mapping: Mapping[str, str | None] | None = None,
    split: str | None = None,
) -> pd.DataFrame:
    """Score models side by side on your labels.

    Args:
        labels: Class folders of single particles, a table of labels, or a folder or archive of either.
        campaigns: The sheets that a table's rows point into, unless its `source` column leads to them.
        models: Bundled models' names, bundles' folders or registry addresses. By default, the bundled ones.
        mapping: New names for the labels' or the models' classes. Classes with one name are merged, and
            labels that are mapped to None are left out.
        split: Score only the rows that have this in their column `split`.

    Returns:
        One row for each model: `accuracy` and `macro_f1`, their `_gain` over the first model, the 95 %
        bounds `_low` and `_high` of all four, and each class's support, precision, recall and F1.
        `attrs` has each model's `confusion` matrix, their `classes`, and any `notes`.

    Raises:
        InputError: If the labels cannot be read, or have a class that no model has.
    """
    evaluation = plan_evaluation(Path(labels), campaigns, models, mapping or {}, split)
    table = evaluation.table
    confusion = {name: scores["confusion"] for name, scores in evaluation.scores.items()}
    table.attrs = {
        "classes": list(evaluation.dataset.classes),
        "confusion": confusion,
        "notes": evaluation.notes,
    }
    return table


def plan_evaluation(
    labels: Path, campaigns: Paths, models: Paths, mapping: Mapping[str, str | None], split: str | None
) -> Evaluation:
    from cloudhabit.ml.held_out import ScoredModel
    from cloudhabit.particles.evaluation.scores import evaluate_models

    loaded = []
    for reference in (
        [models] if isinstance(models, str | os.PathLike) else list(models) or HABIT.named_models
    ):
        with bundle_folder(reference) as folder:
            loaded.append(ScoredModel.load(folder, HABIT))
    return evaluate_models(loaded, labels, as_paths(campaigns), mapping, split)
