"""CSV, with the provenance and the columns' units in a JSON file beside it."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from cloudhabit.core.files import replacing, write_json
from cloudhabit.core.tables.columns import NUMBER, TEXT, TIME, Column
from cloudhabit.core.tables.formats import Provenance, described
from cloudhabit.errors import InputError

# A spreadsheet runs a cell that starts so, unless an apostrophe comes first. Text that has apostrophes
# there already gets one more, so that reading can always take one off.
FORMULA = r"('*[=+\-@\t\r])"
IN_UTC = pa.timestamp("ms", "UTC")


def iso_times(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """ISO 8601 with milliseconds. It ends in Z only if the column has a zone."""
    plain = pc.replace_substring(column.cast(TIME).cast(TEXT), " ", "T")
    times = pc.binary_join_element_wise(plain, "Z" if column.type.tz else "", "")
    return times.combine_chunks() if isinstance(times, pa.ChunkedArray) else times


def sidecar_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.json")


def write(groups: Iterable[pa.Table], schema: pa.Schema, path: Path, provenance: Provenance) -> None:
    with replacing(path) as draft:
        with draft.open("wb") as file, csv.CSVWriter(file, _cells(schema.empty_table()).schema) as writer:
            for group in groups:
                writer.write_table(_cells(group))
        columns = {field.name: {"type": str(field.type)} | described(field) for field in schema}
        write_json(sidecar_of(path), provenance() | {"columns": columns})


def write_cells(table: pa.Table, path: Path) -> None:
    """A small table, with no file beside it."""
    with replacing(path) as draft:
        csv.write_csv(_cells(table), draft)


def _cells(table: pa.Table) -> pa.Table:
    names = _guarded(pa.array(table.column_names)).to_pylist()
    columns = [
        iso_times(column) if pa.types.is_timestamp(column.type) else _guarded(column)
        for column in table.columns
    ]
    return pa.table(columns, names=names)


def _guarded(cells: pa.Array) -> pa.Array:
    return (
        pc.replace_substring_regex(cells, f"^{FORMULA}", r"'\1")
        if cells.type in (TEXT, pa.large_string())
        else cells
    )


def _unguarded(cells: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(cells, f"^'{FORMULA}", r"\1") if cells.type == TEXT else cells


def read(path: Path, known: Sequence[Column] = ()) -> tuple[pa.Table, dict[str, Any]]:
    """CSV has no types, so those of the `known` columns are imposed."""
    provenance = _read_sidecar(sidecar_of(path))
    recorded = provenance.pop("columns", {})
    types = {column.name: column.type for column in known} | {"time": TEXT}
    conversion = csv.ConvertOptions(column_types=types, null_values=[""], strings_can_be_null=True)
    with path.open("rb") as file:
        table = csv.read_csv(
            file, parse_options=csv.ParseOptions(newlines_in_values=True), convert_options=conversion
        )
    columns = []
    for name, cells in zip(table.column_names, table.columns, strict=True):
        if name == "time":
            columns.append(_times(cells, recorded.get(name, {}).get("type") == str(IN_UTC)))
        elif name not in types and (pa.types.is_integer(cells.type) or pa.types.is_null(cells.type)):
            columns.append(cells.cast(NUMBER))  # probabilities and aircraft variables that happen to be whole
        else:
            columns.append(_unguarded(cells))
    return pa.table(columns, names=_unguarded(pa.array(table.column_names)).to_pylist()), provenance


def _times(cells: pa.ChunkedArray, recorded_in_utc: bool) -> pa.ChunkedArray:
    """The cells say whether there is a zone, unless all are empty."""
    zoned = pc.any(pc.match_substring_regex(cells, r"(Z|[+-]\d\d:\d\d)$")).as_py()
    return cells.cast(IN_UTC if zoned or (zoned is None and recorded_in_utc) else TIME)


def _read_sidecar(path: Path) -> dict[str, Any]:
    if not path.is_file():
        return {}
    try:
        return dict(json.loads(path.read_bytes()))
    except ValueError, TypeError:
        raise InputError(
            f"{path} is damaged; restore it, or delete it to read the table without it"
        ) from None
