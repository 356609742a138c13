"""Reading a particle table back, whichever format it was written in."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from cloudhabit.core.tables import text
from cloudhabit.core.tables.columns import TEXT, schema_of
from cloudhabit.core.tables.formats import format_of
from cloudhabit.errors import InputError
from cloudhabit.particles.aircraft.join import STATE_COLUMNS
from cloudhabit.particles.columns import EXTRACTED, TABLE_FORMAT, habit_columns

REMEDY = "Name a table that `cloudhabit classify` or `cloudhabit extract` wrote."
KNOWN = {column.name: column for column in (*EXTRACTED, *habit_columns(()), *STATE_COLUMNS)}

type Table = str | os.PathLike | pd.DataFrame


@dataclass(frozen=True)
class ParticleTable:
    """A table that is read when it is needed, and only as far as it is."""

    name: str
    columns: list[str]
    provenance: dict[str, Any]  # empty if it was lost
    read_groups: Callable[[Sequence[str]], Iterator[pa.Table]]
    path: Path | None = None

    def groups(self, wanted: Iterable[str] | None = None) -> Iterator[pa.Table]:
        """Runs of rows, with those of the `wanted` columns that the table has."""
        chosen = set(self.columns if wanted is None else wanted)
        with _reading(self.name):
            for group in self.read_groups(
                [name for name in self.columns if name in chosen] or ["particle_id"]
            ):
                yield group.cast(pa.schema(map(_as_written, group.schema, strict=True)))

    def rows(self) -> pd.DataFrame:
        groups = list(self.groups())
        # In a CSV file, only a run that has a time shows whether there is a zone.
        zoned = (
            each
            for each in groups
            if "time" in each.schema.names and each.schema.field("time").type == text.IN_UTC
        )
        schema = next(zoned, groups[0]).schema
        rows = pa.concat_tables(each.cast(schema) for each in groups).to_pandas()
        rows.attrs = self.provenance | ({"table": str(self.path)} if self.path else {})
        return rows


def read_table(path: str | os.PathLike) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Read a table that `classify` or `extract` wrote.

    Args:
        path: A `.parquet`, `.csv` or `.nc` file. All three give the same rows.

    Returns:
        The rows, and the record of their making, which is empty if it was lost. Their `attrs` hold it too.

    Raises:
        InputError: If the file is no particle table.
    """
    table = open_table(path)
    return table.rows(), table.provenance


def open_table(table: Table) -> ParticleTable:
    opened = _in_memory(table) if isinstance(table, pd.DataFrame) else _on_disk(Path(table))
    if opened.provenance.get("format_version", TABLE_FORMAT) > TABLE_FORMAT:
        raise InputError(f"{opened.name} was written by a later release; upgrade cloudhabit")
    if "frame width [pixels]" in opened.columns:
        raise InputError(f"{opened.name} has COCPIT's columns. Classify again without `--format cocpit`.")
    if any(name != name.strip() for name in opened.columns[:3]):
        raise InputError(f"{opened.name} has spaces around its headings; save it without them")
    if "particle_id" not in opened.columns:
        raise InputError(
            f"{opened.name} has no column `particle_id`, so it is not a particle table. {REMEDY}"
        )
    return opened


def _as_written(field: pa.Field) -> pa.Field:
    """With its unit and meaning, and as plain text if pandas stored it another way."""
    known = KNOWN.get(field.name)
    if pa.types.is_null(field.type):
        field = field.with_type(known.type if known else TEXT)
    elif pa.types.is_large_string(field.type) or pa.types.is_dictionary(field.type):
        field = field.with_type(TEXT)
    return field.with_metadata(schema_of([known])[0].metadata) if known and not field.metadata else field


def _in_memory(rows: pd.DataFrame) -> ParticleTable:
    def read_groups(columns: Sequence[str]) -> Iterator[pa.Table]:
        yield pa.table({name: pa.array(rows[name], from_pandas=True) for name in columns})

    provenance = {key: value for key, value in rows.attrs.items() if key != "table"}
    path = Path(rows.attrs["table"]) if "table" in rows.attrs else None
    return ParticleTable("The DataFrame", list(map(str, rows.columns)), provenance, read_groups, path)


def _on_disk(path: Path) -> ParticleTable:
    if not path.exists():
        raise InputError(f"There is no file {path}. {REMEDY}")
    stored = format_of(path)
    known: dict[str, Any] = {"known": list(KNOWN.values())} if stored is text else {}
    read_groups: Any = partial(stored.read_groups, path, **known)
    with _reading(str(path)), closing(read_groups()) as groups:
        columns = next(groups, pa.table({})).column_names
        return ParticleTable(str(path), columns, stored.read_provenance(path), read_groups, path)


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, ValueError, OSError, RuntimeError) as fault:
        raise InputError(f"{name} cannot be read as a particle table ({fault}). {REMEDY}") from None
