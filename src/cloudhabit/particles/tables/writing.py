"""Writing a particle table."""

from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa

from cloudhabit.core.tables.formats import Provenance
from cloudhabit.core.tables.writing import regrouped, write_rows
from cloudhabit.errors import InputError
from cloudhabit.particles.probes.known import probe_of


def write_table(
    tables: Iterable[pa.Table],
    schema: pa.Schema,
    path: Path,
    provenance: Provenance,
    cocpit: bool = False,
    partitioned: bool = False,
) -> None:
    probe = probe_of(provenance())
    if cocpit:
        from cloudhabit.particles.tables.cocpit import to_cocpit  # brings Arrow's compute library

        if path.suffix.lower() != ".csv":
            raise InputError(f"COCPIT's format is CSV, so {path} must end in .csv")
        tables = map(to_cocpit, regrouped(tables))
        schema = to_cocpit(schema.empty_table()).schema
    if path.suffix.lower() == ".nc":
        title, source = f"Particles imaged by a {probe.title}", f"{probe.title} ({probe.name.upper()})"
        schema = schema.with_metadata({"dimension": "particle", "title": title, "source": source})
    write_rows(tables, schema, path, provenance, partitioned)
