"""Writing a particle table as it is made, in flat memory, whole or not at all."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import pyarrow as pa

from cloudhabit.errors import InputError
from cloudhabit.particles.tables.formats import Provenance, format_of

GROUP_ROWS = 2**15


def write_table(
    tables: Iterable[pa.Table],
    schema: pa.Schema,
    path: Path,
    provenance: Provenance,
    cocpit: bool = False,
    partitioned: bool = False,
) -> None:
    """The suffix of `path` picks the format. `provenance` is called once `tables` is spent."""
    write = format_of(path, partitioned).write
    groups = _groups(tables)
    if cocpit:
        from cloudhabit.particles.tables.cocpit import to_cocpit  # brings Arrow's compute library

        if path.suffix.lower() != ".csv":
            raise InputError(f"COCPIT's format is CSV, so {path} must end in .csv")
        groups, schema = map(to_cocpit, groups), to_cocpit(schema.empty_table()).schema
    write(groups, schema, path, provenance)


def _groups(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """Runs of exactly GROUP_ROWS, so that a file's bytes do not depend on how its rows arrived."""
    waiting: list[pa.Table] = []
    rows = 0
    for table in tables:
        waiting.append(table)
        rows += len(table)
        while rows >= GROUP_ROWS:
            whole = pa.concat_tables(waiting)
            yield whole.slice(0, GROUP_ROWS).combine_chunks()
            waiting, rows = [whole.slice(GROUP_ROWS)], rows - GROUP_ROWS
    if rows:
        yield pa.concat_tables(waiting).combine_chunks()
