"""Finding the models for a run over sky photos."""

import os
from collections.abc import Sequence
from pathlib import Path

from cloudhabit.errors import InputError, nearest
from cloudhabit.ops.references import open_model
from cloudhabit.sky.columns import COVER, GENUS, TYPE
from cloudhabit.sky.rows import Method
from cloudhabit.sky.run import Run

TASKS = {"genus": GENUS, "cover": COVER, "type": TYPE}


def plan_sky(
    paths: Sequence[Path],
    answer: str,
    model: str | os.PathLike | None,
    cover_model: str | None = None,
    masks: Path | None = None,
    workers: int = 1,
) -> Run:
    if answer not in TASKS:
        raise InputError(f"A sky photo has no '{answer}'. {nearest(answer, TASKS)}")
    sky_finder = open_model(cover_model, task=COVER) if answer == "type" else None
    return Run(paths, Method(open_model(model, task=TASKS[answer]), sky_finder, bool(masks)), masks, workers)
