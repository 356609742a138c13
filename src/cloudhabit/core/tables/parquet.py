"""Parquet, with the provenance in the footer."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from cloudhabit.core.files import replacing
from cloudhabit.core.tables.formats import GROUP_ROWS, PROVENANCE_KEY, Provenance


def write(groups: Iterable[pa.Table], schema: pa.Schema, path: Path, provenance: Provenance) -> None:
    with (
        replacing(path) as draft,
        draft.open("wb") as file,
        pq.ParquetWriter(file, schema, compression="zstd") as writer,
    ):
        for group in groups:
            writer.write_table(group)
        writer.add_key_value_metadata({PROVENANCE_KEY: json.dumps(provenance())})


def read_provenance(path: Path) -> dict[str, Any]:
    return read_footer(path)[1]


def read_groups(
    path: Path, columns: Sequence[str] | None = None, rows: int = GROUP_ROWS
) -> Iterator[pa.Table]:
    with path.open("rb") as file:
        parquet = pq.ParquetFile(file, pre_buffer=False)
        if not parquet.metadata.num_rows:
            yield parquet.read(columns)
        yield from (pa.table(batch) for batch in parquet.iter_batches(rows, columns=columns))


def read_footer(path: Path) -> tuple[pa.Schema, dict[str, Any]]:
    with path.open("rb") as file:
        parquet = pq.ParquetFile(file)
        footer = parquet.metadata.metadata or {}
        # Pandas saves a DataFrame's `attrs`, which hold the provenance, under a key of its own.
        record = footer.get(PROVENANCE_KEY.encode()) or footer.get(b"PANDAS_ATTRS", "{}")
        return parquet.schema_arrow, json.loads(record)
