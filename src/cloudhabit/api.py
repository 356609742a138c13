"""The Python calls, and the runs that they and the commands make."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cloudhabit.core.parallel import ordered_map
from cloudhabit.core.run_report import to_dataframe
from cloudhabit.errors import InputError, nearest, require
from cloudhabit.mlops.references import bundle_folder, open_model
from cloudhabit.models.runtime import Model
from cloudhabit.particles.aircraft.flight import FlightContext
from cloudhabit.particles.aircraft.join import TOLERANCE_S, read_state
from cloudhabit.particles.instrument import HABIT
from cloudhabit.particles.rows import MAX_PIXEL_SIZE_UM, RowSettings
from cloudhabit.particles.runs.batch import Mapper
from cloudhabit.particles.runs.run import ParticleRun

if TYPE_CHECKING:
    import pandas as pd

    from cloudhabit.particles.evaluation.scores import Evaluation
    from cloudhabit.sky.run import PhotoRun


Paths = str | os.PathLike | Iterable[str | os.PathLike]


def extract(paths: Paths, **options: Any) -> pd.DataFrame:
    """One row for each frame, with its time and geometry.

    The options are `plan`'s. A file that cannot be read costs a warning, and is listed in the
    result's `attrs["errors"]`. If none can be read, `InputError` is raised.
    """
    return to_dataframe(plan(paths, None, **options))


def classify(
    paths: Paths,
    model: str | os.PathLike | None = None,
    *,
    device: str | None = None,
    fp32: bool = False,
    **options: Any,
) -> pd.DataFrame:
    """As `extract`, with habits by `model`: a bundled one's name, a bundle's folder or a registry address."""
    return to_dataframe(plan(paths, open_model(model, device, fp32), **options))


def classify_sky(paths: Paths, answer: str = "genus", model: str | os.PathLike | None = None) -> pd.DataFrame:
    """One row for each photo, with its `genus`, its `cover` or its `type`. Bad files go as in `extract`."""
    return to_dataframe(plan_sky(_paths(paths), answer, model))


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
    return evaluate_models(loaded, labels, _paths(campaigns), mapping, split)


def plan(
    paths: Paths,
    model: Model | None,
    *,
    utc_offset: float | None = None,
    utc_offsets: Mapping[str, float] | None = None,
    state: Paths = (),
    state_variables: Sequence[str] = (),
    state_tolerance_s: float = TOLERANCE_S,
    pixel_size_um: float | None = None,
    crops: str | os.PathLike | None = None,
    workers: int = 1,
    scheduler: str | None = None,
) -> ParticleRun:
    """A run that is ready to start. With several `workers`, a script needs the usual `__main__` guard."""
    if pixel_size_um is not None and not 0 < pixel_size_um <= MAX_PIXEL_SIZE_UM:
        raise InputError(
            f"The pixel size is in µm, above 0 and up to {MAX_PIXEL_SIZE_UM}, not {pixel_size_um}"
        )
    state_files = _paths(state)
    if state_variables and not state_files:
        raise InputError("Aircraft variables were chosen, but no state file was given")
    aircraft = read_state(state_files, state_variables) if state_files else None
    flight = FlightContext(utc_offset, utc_offsets or {}, aircraft, state_tolerance_s)
    row_settings = RowSettings(model, pixel_size_um, Path(crops) if crops else None)
    return ParticleRun(_paths(paths), row_settings, flight, _mapper(workers, scheduler))


def plan_sky(
    paths: Sequence[Path],
    answer: str,
    model: str | os.PathLike | None,
    cover_model: str | None = None,
    masks: Path | None = None,
    workers: int = 1,
) -> PhotoRun:
    from cloudhabit.sky.instrument import SKY_CAMERA, SKY_COVER
    from cloudhabit.sky.rows import PhotoClassifier
    from cloudhabit.sky.run import PhotoRun

    tasks = {task.key: task for task in SKY_CAMERA.tasks}
    if answer not in tasks:
        raise InputError(f"A sky photo has no '{answer}'. {nearest(answer, tasks)}")
    sky_finder = open_model(cover_model, task=SKY_COVER) if answer == "type" else None
    classifier = PhotoClassifier(open_model(model, task=tasks[answer]), sky_finder, bool(masks))
    return PhotoRun(paths, classifier, masks, workers)


def _mapper(workers: int, scheduler: str | None) -> Mapper:
    if not scheduler:
        return partial(ordered_map, workers=workers)
    require("distributed", "cluster")
    from cloudhabit.core.cluster import cluster_map

    return partial(cluster_map, address=scheduler)


def _paths(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(path) for path in paths]
