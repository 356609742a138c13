"""netCDF-4 after the CF conventions: one variable for each column, along one dimension."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np
import pyarrow as pa

from cloudhabit import __version__
from cloudhabit.core.files import replacing
from cloudhabit.core.tables.columns import COUNT, NUMBER, TEXT, TRUTH
from cloudhabit.core.tables.formats import GROUP_ROWS, PROVENANCE_KEY, Provenance, described

CHUNK_ROWS = 2**12
CACHE_BYTES = 2**18  # for each variable; the library's own would let memory grow with the file
COORDINATES = ("time", "latitude_deg", "longitude_deg")
EPOCH = "milliseconds since 1970-01-01 00:00:00"
# CF reads a time without a zone as UTC and has no way to say "unknown", so such a time gets no standard name.
PROBE_CLOCK = {
    "long_name": "the instrument's clock when the picture was taken; its time zone is unknown",
    "units": EPOCH,
}
IN_UTC = {
    "standard_name": "time",
    "long_name": "when the picture was taken, in UTC",
    "units": f"{EPOCH} +00:00",
}
CALENDAR = {"calendar": "standard", "units_metadata": "leap_seconds: none"}
STANDARD = {
    "air_temperature_c": {"standard_name": "air_temperature", "units_metadata": "temperature: on_scale"},
    "pressure_altitude_m": {"standard_name": "barometric_altitude"},
    "latitude_deg": {"standard_name": "latitude"},
    "longitude_deg": {"standard_name": "longitude"},
}


def write(groups: Iterable[pa.Table], schema: pa.Schema, path: Path, provenance: Provenance) -> None:
    """The schema's metadata gives the file's `dimension`, `title` and `source`."""
    subject = {key: schema.metadata[key.encode()].decode() for key in ("dimension", "title", "source")}
    with replacing(path) as draft, netCDF4.Dataset(draft, "w") as file:
        file.createDimension(subject.pop("dimension"), None)
        variables = [_create(file, field) for field in schema]
        coordinates = " ".join(name for name in COORDINATES if name in file.variables)
        for variable in variables:
            if coordinates and variable.name not in COORDINATES:
                variable.coordinates = coordinates
        start = 0
        for group in groups:
            for variable, column in zip(variables, group.columns, strict=True):
                variable[start : start + len(group)] = _stored(column)
            start += len(group)
        file.setncatts(subject | global_attributes(provenance()))


def _storage(kind: pa.DataType) -> pa.DataType:
    return pa.int64() if pa.types.is_timestamp(kind) else pa.int8() if kind == TRUTH else kind


def _fill(kind: pa.DataType) -> Any:
    return (
        "" if kind == TEXT else netCDF4.default_fillvals[np.dtype(_storage(kind).to_pandas_dtype()).str[1:]]
    )


def _stored(column: pa.ChunkedArray) -> np.ndarray:
    return column.cast(_storage(column.type)).fill_null(_fill(column.type)).to_numpy()


def _create(file: netCDF4.Dataset, field: pa.Field) -> netCDF4.Variable:
    name = _free_name(field.name, {*file.dimensions, *map(str.lower, file.variables)})
    shape: dict[str, Any] = {
        "dimensions": tuple(file.dimensions),
        "chunksizes": (CHUNK_ROWS,),
        "chunk_cache": CACHE_BYTES,
    }
    if field.type == TEXT:
        variable = file.createVariable(name, str, **shape)
    else:
        kind = _storage(field.type).to_pandas_dtype()
        variable = file.createVariable(
            name, kind, compression="zlib", complevel=1, fill_value=_fill(field.type), **shape
        )
    variable.setncatts(_attributes(field) | ({"column_name": field.name} if name != field.name else {}))
    return variable


def _free_name(column: str, taken: set[str]) -> str:
    """Users name classes and aircraft variables, but CF allows only letters, digits and underscores."""
    name = re.sub(r"^(?![A-Za-z])", "v_", re.sub(r"[^A-Za-z0-9_]", "_", column))
    while name.lower() in taken:
        name += "_"
    return name


def _attributes(field: pa.Field) -> dict[str, Any]:
    if pa.types.is_timestamp(field.type):
        return (IN_UTC if field.type.tz else PROBE_CLOCK) | CALENDAR
    unit, meaning = described(field).values()
    attributes: dict[str, Any] = {"long_name": meaning or field.name} | ({"units": unit} if unit else {})
    if field.type == TRUTH:
        return attributes | {"flag_values": np.array([0, 1], np.int8), "flag_meanings": "false true"}
    return attributes | STANDARD.get(field.name, {})


def global_attributes(provenance: dict[str, Any]) -> dict[str, str]:
    attributes = {
        "Conventions": "CF-1.11",
        "history": f"written by cloudhabit {__version__}",
        PROVENANCE_KEY: json.dumps(provenance),
    }
    return attributes | ({"model": provenance["model"]["name"]} if provenance.get("model") else {})


def read_provenance(path: Path) -> dict[str, Any]:
    with netCDF4.Dataset(path) as file:
        return json.loads(getattr(file, PROVENANCE_KEY, "{}"))


def read_groups(path: Path, columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
    with netCDF4.Dataset(path) as file:
        variables = {
            getattr(variable, "column_name", name): variable
            for name, variable in file.variables.items()
            if variable.dimensions in (("particle",), ("photo",))
        }
        for variable in variables.values():
            variable.set_var_chunk_cache(CACHE_BYTES)
        for start in range(0, max([1, *map(len, variables.values())]), GROUP_ROWS):
            rows = slice(start, start + GROUP_ROWS)
            yield pa.table({name: _column(variables[name], rows) for name in columns or variables})


def _column(variable: netCDF4.Variable, rows: slice) -> pa.Array:
    values = variable[rows]
    if variable.dtype is str:
        return pa.array(values, TEXT, mask=values == "")
    if variable.name == "time":
        return _times(variable, values)
    column = pa.array(np.ma.getdata(values), mask=np.ma.getmaskarray(values))
    return column.cast({pa.int8(): TRUTH, COUNT: COUNT}.get(column.type, NUMBER))


def _times(variable: netCDF4.Variable, values: np.ndarray) -> pa.Array:
    # xarray respells the units when it saves a copy.
    if not getattr(variable, "units", "").startswith(EPOCH.removesuffix(" 00:00:00")):
        raise ValueError(f"its times are not in {EPOCH}")
    zone = "UTC" if hasattr(variable, "standard_name") else None
    ticks = pa.array(np.ma.getdata(values), mask=np.ma.getmaskarray(values)).cast(pa.int64())
    return ticks.cast(pa.timestamp("ms", zone))
