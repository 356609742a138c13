"""`cloudhabit.extract`, `cloudhabit.classify` and `cloudhabit.classify_sky`."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from cloudhabit.errors import InputError, require
from cloudhabit.models.runtime import Model
from cloudhabit.ops.references import open_model
from cloudhabit.parallel import ordered_map
from cloudhabit.particles.aircraft.join import TOLERANCE_S, read_state
from cloudhabit.particles.batch import Mapper
from cloudhabit.particles.flight import Flight
from cloudhabit.particles.rows import MAX_PIXEL_SIZE_UM, Method
from cloudhabit.particles.run import Run

if TYPE_CHECKING:
    import pandas as pd

    from cloudhabit.sky.run import Run as SkyRun

Paths = str | os.PathLike | Iterable[str | os.PathLike]


def extract(paths: Paths, **options: Any) -> "pd.DataFrame":
    """One row for each frame, with its time and geometry.

    The options are `plan`'s. A file that cannot be read costs a warning, and is listed in the
    result's `attrs["errors"]`. If none can be read, `InputError` is raised.
    """
    return _collect(plan(paths, None, **options))


def classify(
    paths: Paths,
    model: str | os.PathLike | None = None,
    *,
    device: str | None = None,
    fp32: bool = False,
    **options: Any,
) -> "pd.DataFrame":
    """As `extract`, with habits from a bundle's folder, a registry address or the bundled model."""
    return _collect(plan(paths, open_model(model, device, fp32), **options))


def classify_sky(
    paths: Paths, answer: str = "genus", model: str | os.PathLike | None = None
) -> "pd.DataFrame":
    """One row for each photo, with its `genus`, its `cover` or its `type`. Bad files go as in `extract`."""
    from cloudhabit.ops.sky import plan_sky

    return _collect(plan_sky(_paths(paths), answer, model))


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
) -> Run:
    """A run that is ready to start. With several `workers`, a script needs the usual `__main__` guard."""
    if pixel_size_um is not None and not 0 < pixel_size_um <= MAX_PIXEL_SIZE_UM:
        raise InputError(
            f"The pixel size is in µm, above 0 and up to {MAX_PIXEL_SIZE_UM}, not {pixel_size_um}"
        )
    state_files = _paths(state)
    if state_variables and not state_files:
        raise InputError("Aircraft variables were chosen, but no state file was given")
    aircraft = read_state(state_files, state_variables) if state_files else None
    flight = Flight(utc_offset, utc_offsets or {}, aircraft, state_tolerance_s)
    method = Method(model, pixel_size_um, Path(crops) if crops else None)
    return Run(_paths(paths), method, flight, _mapper(workers, scheduler))


def _mapper(workers: int, scheduler: str | None) -> Mapper:
    if not scheduler:
        return partial(ordered_map, workers=workers)
    require("distributed", "cluster")
    from cloudhabit.cluster import cluster_map

    return partial(cluster_map, address=scheduler)


def _paths(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(path) for path in paths]


def _collect(run: "Run | SkyRun") -> "pd.DataFrame":
    try:
        table = pa.concat_tables(run.tables()).to_pandas()
    finally:
        for notice in run.account.notices():
            warnings.warn(notice, stacklevel=3)
    table.attrs = run.provenance()
    return table
