"""Parquet, with the provenance in the footer."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from cloudhabit.files import replacing
from cloudhabit.particles.tables.formats import PROVENANCE_KEY, Provenance


def write(groups: Iterable[pa.Table], schema: pa.Schema, path: Path, provenance: Provenance) -> None:
    with (
        replacing(path) as draft,
        draft.open("wb") as file,
        pq.ParquetWriter(file, schema, compression="zstd") as writer,
    ):
        for group in groups:
            writer.write_table(group)
        writer.add_key_value_metadata({PROVENANCE_KEY: json.dumps(provenance())})


def read(path: Path) -> tuple[pa.Table, dict[str, Any]]:
    with path.open("rb") as file:
        parquet = pq.ParquetFile(file)
        footer = parquet.metadata.metadata or {}
        return parquet.read(), json.loads(footer.get(PROVENANCE_KEY.encode(), "{}"))
