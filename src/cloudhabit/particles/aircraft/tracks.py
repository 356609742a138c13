"""One file's samples of the wanted columns, in order of time."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cloudhabit.core.files import files_under
from cloudhabit.core.spreadsheets import plain
from cloudhabit.core.tables.columns import NUMBER, Column
from cloudhabit.errors import InputError
from cloudhabit.particles.aircraft.ames import looks_like_ames, read_ames
from cloudhabit.particles.aircraft.quantities import QUANTITIES, STATE_COLUMNS, check_single, find
from cloudhabit.particles.aircraft.records import AircraftFile, Variable, split_unit
from cloudhabit.particles.aircraft.tables import read_table
from cloudhabit.particles.aircraft.units import unit_named
from cloudhabit.particles.columns import EXTRACTED, habit_columns

SUFFIXES = {".csv", ".tsv", ".ict", ".na"}
MAX_FILE_BYTES = 2**30
# A sample speaks for this share of the file's usual step to either side: a half, and room for jitter.
REACH_STEPS = 0.75
MIN_STEP_MS = 1000
TAKEN_NAMES = {column.name for column in (*EXTRACTED, *habit_columns(()), *STATE_COLUMNS)}


@dataclass(frozen=True)
class Track:
    path: Path
    times_ms: np.ndarray  # since 1970, UTC, ascending
    reach_ms: float  # a time further than this from every sample lies in a gap
    values: dict[str, np.ndarray]  # by column name
    origins: dict[str, str]  # by column name, the file's own name for it
    chosen: dict[str, Column]  # by the name that the user asked for
    offered: list[str]  # the names of all the file's variables

    def match(self, times_ms: np.ndarray, tolerance_s: float) -> tuple[np.ndarray, np.ndarray]:
        """The places in the ascending `times_ms` that have a sample, and those samples' rows."""
        if not self.times_ms.size:
            return np.empty(0, int), np.empty(0, int)
        reach_ms = int(min(self.reach_ms, tolerance_s * 1000))
        first, end = np.searchsorted(
            times_ms, [self.times_ms[0] - reach_ms, self.times_ms[-1] + reach_ms + 1]
        )
        wanted = times_ms[first:end]
        after = np.minimum(np.searchsorted(self.times_ms, wanted), len(self.times_ms) - 1)
        before = np.maximum(after - 1, 0)
        rows = np.where(wanted - self.times_ms[before] < self.times_ms[after] - wanted, before, after)
        near = np.flatnonzero(np.abs(self.times_ms[rows] - wanted) <= reach_ms)
        return first + near, rows[near]


def read_tracks(paths: Sequence[Path], variables: Sequence[str]) -> list[Track]:
    try:
        return [_read_track(file, variables) for path in paths for file in _files(path)]
    except OSError as error:
        raise InputError(
            f"{error.filename}: {error.strerror}; check the path of the aircraft's files"
        ) from None


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if files := [file for file in files_under(path) if file.is_file() and _is_aircraft_file(file)]:
        return files
    raise InputError(f"{path}: the folder holds no ICARTT, NASA Ames or CSV file")


def _is_aircraft_file(path: Path) -> bool:
    # Ames files end in anything, often the campaign's name.
    with path.open("rb") as file:
        return path.suffix.lower() in SUFFIXES or looks_like_ames(file.read(100))


def _read_track(path: Path, variables: Sequence[str]) -> Track:
    try:
        return _track(path, _read_record(path), variables)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _read_record(path: Path) -> AircraftFile:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError("the file is larger than 1 GiB; split it by flight")
    data = path.read_bytes()
    if looks_like_ames(data):
        return read_ames(data)
    if b"\0\0" in data[:1000]:
        raise InputError("the file is not text; export it as ICARTT, NASA Ames 1001 or CSV")
    return read_table(data, path.name)


def _track(path: Path, record: AircraftFile, variables: Sequence[str]) -> Track:
    values, origins, chosen = {}, {}, {}
    for quantity in QUANTITIES:
        if found := find(quantity, record.variables):
            origins[quantity.column.name], values[quantity.column.name] = found[0].name, found[1]
    for name, variable in _chosen(variables, record.variables):
        column = chosen[name] = _column(variable)
        if origins.setdefault(column.name, variable.name) != variable.name:
            raise InputError(
                f"'{variable.name}' and '{origins[column.name]}' would share a column; rename one"
            )
        values[column.name] = np.where(np.isfinite(read := variable.read()), read, np.nan)
    times_ms, rows = np.unique(np.rint(record.times_s * 1000).astype(np.int64), return_index=True)
    step_ms = max(np.median(np.diff(times_ms)), MIN_STEP_MS) if len(times_ms) > 1 else MIN_STEP_MS
    filled = np.zeros(len(rows), bool)
    for series in values.values():
        filled |= ~np.isnan(series[rows])
    values = {name: series[rows[filled]] for name, series in values.items()}
    offered = [variable.name for variable in record.variables]
    return Track(path, times_ms[filled], REACH_STEPS * step_ms, values, origins, chosen, offered)


def _chosen(names: Sequence[str], variables: list[Variable]) -> Iterator[tuple[str, Variable]]:
    """Each name that the file has, spelt exactly or in another case or spacing, with or without its unit."""
    for name in names:
        exact = [variable for variable in variables if name in (variable.name, variable.description)]
        loose = [variable for variable in variables if plain(variable.name) == plain(split_unit(name)[0])]
        if found := exact or loose:
            check_single(found[0], variables)
            yield name, found[0]


def _column(variable: Variable) -> Column:
    """Named as in the file, as far as netCDF and the table's other columns allow."""
    name = re.sub(r"\W+", "_", variable.name, flags=re.ASCII).strip("_")
    if not name[:1].isalpha() or name.lower() in TAKEN_NAMES or name.startswith("p_"):
        name = f"aircraft_{name}"
    unit = unit_named(variable.unit)
    meaning = f"the aircraft's {variable.name}" + (
        f", in {variable.unit}" if variable.unit and not unit else ""
    )
    return Column(name, NUMBER, unit.symbol if unit else "", meaning)
