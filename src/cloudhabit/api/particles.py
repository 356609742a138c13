"""`extract` and `classify`."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from cloudhabit.api.runs import Paths, plan
from cloudhabit.core.run_report import to_dataframe
from cloudhabit.mlops.references import open_model
from cloudhabit.particles.aircraft.join import TOLERANCE_S
from cloudhabit.particles.arrays import Picture, hold, is_one_picture
from cloudhabit.particles.runs.run import ParticleRun
from cloudhabit.particles.sources import Part, read_bytes, read_files

if TYPE_CHECKING:
    import pandas as pd

Inputs = str | os.PathLike | Picture | Iterable[str | os.PathLike | Picture]


def extract(
    paths: Inputs,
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
) -> pd.DataFrame:
    """Find, time and measure every frame.

    Args:
        paths: Files, folders or archives; or sheets and single particles as arrays, PIL images or files'
            bytes. An array is grey or RGB, from 0 to 255 or from 0.0 to 1.0.
        utc_offset: The hours that the probe's clock is ahead of UTC, such as -5.
        utc_offsets: The same, by campaign.
        state: The aircraft's files, or folders of them.
        state_variables: More of their variables to join, by name.
        state_tolerance_s: How far in time the aircraft's sample may lie from a particle.
        pixel_size_um: The side of one pixel, if it is not the probe's usual one.
        crops: A folder in which to save each frame as a PNG.
        workers: How many processes work. With several, a script needs the usual `__main__` guard.
        scheduler: The address of a Dask cluster to work on.

    Returns:
        One row for each frame, with the record of their making in `attrs`. A file that cannot be read costs
        a warning, and is listed in `attrs["errors"]`.

    Raises:
        InputError: If no input can be read, or an aircraft file or a setting is unusable.
    """
    run = plan(
        (),
        None,
        utc_offset=utc_offset,
        utc_offsets=utc_offsets,
        state=state,
        state_variables=state_variables,
        state_tolerance_s=state_tolerance_s,
        pixel_size_um=pixel_size_um,
        crops=crops,
        workers=workers,
        scheduler=scheduler,
    )
    return to_dataframe(_on(paths, run))


def classify(
    paths: Inputs,
    model: str | os.PathLike | None = None,
    *,
    device: str | None = None,
    fp32: bool = False,
    utc_offset: float | None = None,
    utc_offsets: Mapping[str, float] | None = None,
    state: Paths = (),
    state_variables: Sequence[str] = (),
    state_tolerance_s: float = TOLERANCE_S,
    pixel_size_um: float | None = None,
    crops: str | os.PathLike | None = None,
    workers: int = 1,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """Find, time and measure every frame, and give it a habit.

    Args:
        paths: Files, folders or archives; or sheets and single particles as arrays, PIL images or files'
            bytes. An array is grey or RGB, from 0 to 255 or from 0.0 to 1.0.
        model: A bundled model's name, a bundle's folder or a registry address. By default, `habit-fast`.
        device: `auto`, `cpu` or `cuda`.
        fp32: Run the model's 32-bit form, not its 8-bit one.
        utc_offset: The hours that the probe's clock is ahead of UTC, such as -5.
        utc_offsets: The same, by campaign.
        state: The aircraft's files, or folders of them.
        state_variables: More of their variables to join, by name.
        state_tolerance_s: How far in time the aircraft's sample may lie from a particle.
        pixel_size_um: The side of one pixel, if it is not the probe's usual one.
        crops: A folder in which to save each frame as a PNG.
        workers: How many processes work. With several, a script needs the usual `__main__` guard.
        scheduler: The address of a Dask cluster to work on.

    Returns:
        The rows of `extract`, with `habit`, `confidence`, each habit's probability and `model`.

    Raises:
        InputError: If no input can be read, or the model, an aircraft file or a setting is unusable.
    """
    run = plan(
        (),
        open_model(model, device, fp32),
        utc_offset=utc_offset,
        utc_offsets=utc_offsets,
        state=state,
        state_variables=state_variables,
        state_tolerance_s=state_tolerance_s,
        pixel_size_um=pixel_size_um,
        crops=crops,
        workers=workers,
        scheduler=scheduler,
    )
    return to_dataframe(_on(paths, run))


def _on(inputs: Inputs, run: ParticleRun) -> ParticleRun:
    """The run, with these inputs in their order."""
    alone = isinstance(inputs, str | os.PathLike) or is_one_picture(inputs)
    given: list = [inputs] if alone else list(inputs)  # type: ignore[arg-type]
    paths = {place: Path(each) for place, each in enumerate(given) if isinstance(each, str | os.PathLike)}
    if len(paths) == len(given):
        return replace(run, paths=list(paths.values()))
    held = hold({place: each for place, each in enumerate(given) if place not in paths})

    def parts() -> Iterator[Part]:
        files, probe = iter(held.files.items()), run.row_settings.probe
        for place in range(len(given)):
            if place in paths:
                yield from read_files(replace(run, paths=[paths[place]]).files(), probe)
            else:
                yield from read_bytes(*next(files), probe)

    return replace(run, paths=list(paths.values()), in_memory=held, parts=parts())
