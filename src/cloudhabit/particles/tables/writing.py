"""Writing a particle table."""

from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa

from cloudhabit.errors import InputError
from cloudhabit.tables.formats import Provenance
from cloudhabit.tables.writing import regrouped, write_rows


def write_table(
    tables: Iterable[pa.Table],
    schema: pa.Schema,
    path: Path,
    provenance: Provenance,
    cocpit: bool = False,
    partitioned: bool = False,
) -> None:
    if cocpit:
        from cloudhabit.particles.tables.cocpit import to_cocpit  # brings Arrow's compute library

        if path.suffix.lower() != ".csv":
            raise InputError(f"COCPIT's format is CSV, so {path} must end in .csv")
        tables, schema = map(to_cocpit, regrouped(tables)), to_cocpit(schema.empty_table()).schema
    write_rows(tables, schema, path, provenance, partitioned)
