"""The runs that the Python calls and the commands make."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path

from cloudhabit.core.parallel import ordered_map
from cloudhabit.errors import InputError, require
from cloudhabit.models.runtime import Model
from cloudhabit.particles.aircraft.flight import FlightContext
from cloudhabit.particles.aircraft.join import TOLERANCE_S, read_state
from cloudhabit.particles.rows import MAX_PIXEL_SIZE_UM, RowSettings
from cloudhabit.particles.runs.batch import Mapper
from cloudhabit.particles.runs.run import ParticleRun

Paths = str | os.PathLike | Iterable[str | os.PathLike]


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
    state_files = as_paths(state)
    if state_variables and not state_files:
        raise InputError("Aircraft variables were chosen, but no state file was given")
    aircraft = read_state(state_files, state_variables) if state_files else None
    flight = FlightContext(utc_offset, utc_offsets or {}, aircraft, state_tolerance_s)
    row_settings = RowSettings(model, pixel_size_um, Path(crops) if crops else None)
    return ParticleRun(as_paths(paths), row_settings, flight, _mapper(workers, scheduler))


def _mapper(workers: int, scheduler: str | None) -> Mapper:
    if not scheduler:
        return partial(ordered_map, workers=workers)
    require("distributed", "cluster")
    from cloudhabit.core.cluster import cluster_map

    return partial(cluster_map, address=scheduler)


def as_paths(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(path) for path in paths]
