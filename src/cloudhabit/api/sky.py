"""`classify_sky`."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from cloudhabit.api.runs import Paths, as_paths
from cloudhabit.core.run_report import to_dataframe
from cloudhabit.errors import InputError, nearest
from cloudhabit.mlops.references import open_model

if TYPE_CHECKING:
    import pandas as pd

    from cloudhabit.sky.run import PhotoRun


def classify_sky(paths: Paths, answer: str = "genus", model: str | os.PathLike | None = None) -> pd.DataFrame:
    """Classify photos of the sky.

    Args:
        paths: Photos, or folders of them.
        answer: `genus`, `cover` or `type`.
        model: A bundle's folder or a registry address. By default, the bundled model.

    Returns:
        One row for each photo. A bad file costs a warning, and is listed in `attrs["errors"]`.

    Raises:
        InputError: If no photo can be read.
    """
    return to_dataframe(plan_sky(as_paths(paths), answer, model))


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
