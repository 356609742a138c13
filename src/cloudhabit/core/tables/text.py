"""CSV, with the provenance and the columns' units in a JSON file beside it."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from cloudhabit.core.files import replacing, write_json
from cloudhabit.core.tables.columns import COUNT, NUMBER, TEXT, TIME, Column
from cloudhabit.core.tables.formats import Provenance, described
from cloudhabit.errors import InputError

# A spreadsheet runs a cell that starts so, unless an apostrophe comes first. Text that has apostrophes
# there already gets one more, so that reading can always take one off.
FORMULA = r"('*[=+\-@\t\r])"
HEAD_BYTES, BLOCK_BYTES = 2**16, 2**22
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


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and re.match(FORMULA, cell[1:]) else cell


def _unguarded(cells: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(cells, f"^'{FORMULA}", r"\1") if cells.type == TEXT else cells


def read_provenance(path: Path) -> dict[str, Any]:
    return {key: value for key, value in _read_sidecar(sidecar_of(path)).items() if key != "columns"}


def read_groups(
    path: Path, columns: Sequence[str] | None = None, known: Sequence[Column] = ()
) -> Iterator[pa.Table]:
    """CSV has no types. A column has that of the `known` ones or of the sidecar, else of its first cells."""
    recorded = {
        name: each["type"] for name, each in _read_sidecar(sidecar_of(path)).get("columns", {}).items()
    }
    types = {name: NUMBER for name, kind in recorded.items() if kind == str(NUMBER)}
    types |= {column.name: column.type for column in known} | {"time": TEXT}
    with _reader(path, {}, []) as reader:
        headings = dict(zip(map(unguarded, reader.schema.names, strict=True), reader.schema, strict=True))
    fields = {name: headings[name] for name in columns or headings}
    kinds = {name: types.get(name, _widened(field.type)) for name, field in fields.items()}
    # Pandas writes whole numbers with a point if any are missing.
    wanted = {field.name: NUMBER if kinds[name] == COUNT else kinds[name] for name, field in fields.items()}
    with _reader(path, wanted, list(wanted)) as reader:
        for batch in chain([next(iter(reader), None) or reader.schema.empty_table()], reader):
            cells = {
                name: _unguarded(own.cast(kinds[name]))
                for name, own in zip(fields, batch.columns, strict=True)
            }
            if "time" in cells:
                cells["time"] = _times(cells["time"], recorded.get("time") == str(IN_UTC))
            yield pa.table(cells)


@contextmanager
def _reader(
    path: Path, types: dict[str, pa.DataType], columns: list[str]
) -> Iterator[csv.CSVStreamingReader]:
    """A spreadsheet may have saved it with semicolons or tabs, and then with decimal commas."""
    with path.open("rb") as file:
        header, _, start = file.read(HEAD_BYTES).partition(b"\n")
        file.seek(0)
        delimiter = max(",;\t", key=lambda each: header.count(each.encode()))
        conversion = csv.ConvertOptions(
            column_types=types,
            include_columns=columns,
            null_values=[""],
            strings_can_be_null=True,
            decimal_point="," if delimiter != "," and re.search(rb"[;\t]-?\d+,\d+[;\t]", start) else ".",
        )
        parsing = csv.ParseOptions(delimiter=delimiter, newlines_in_values=True)
        with csv.open_csv(
            file, csv.ReadOptions(use_threads=False, block_size=BLOCK_BYTES), parsing, conversion
        ) as reader:
            yield reader


def _widened(guessed: pa.DataType) -> pa.DataType:
    """Numbers may only happen to be whole at first, and empty cells may be followed by anything."""
    return NUMBER if pa.types.is_integer(guessed) else TEXT if pa.types.is_null(guessed) else guessed


def _times(cells: pa.Array, recorded_in_utc: bool) -> pa.Array:
    """The cells say whether there is a zone, unless all are empty."""
    zoned = pc.any(pc.match_substring_regex(cells, r"(Z|[+-]\d\d:?\d\d)$")).as_py()
    kind = IN_UTC if zoned or (zoned is None and recorded_in_utc) else TIME
    return cells.cast(pa.timestamp("us", kind.tz)).cast(kind, safe=False)  # pandas writes microseconds


def _read_sidecar(path: Path) -> dict[str, Any]:
    if not path.is_file():
        return {}
    try:
        return dict(json.loads(path.read_bytes()))
    except ValueError, TypeError:
        raise InputError(
            f"{path} is damaged; restore it, or delete it to read the table without it"
        ) from None
