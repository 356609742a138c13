"""Writing a table as it is made, in flat memory, whole or not at all."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import pyarrow as pa

from cloudhabit.core.tables.formats import GROUP_ROWS, Provenance, format_of


def write_rows(
    tables: Iterable[pa.Table],
    schema: pa.Schema,
    path: Path,
    provenance: Provenance,
    partitioned: bool = False,
) -> None:
    """The suffix of `path` picks the format. `provenance` is called once `tables` is spent."""
    format_of(path, partitioned).write(regrouped(tables), schema, path, provenance)


def regrouped(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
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
