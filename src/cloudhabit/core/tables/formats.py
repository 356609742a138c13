"""The file formats. To add one, write a module that is a `Format`, and list it in `FORMATS`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, Protocol, cast

import pyarrow as pa

from cloudhabit.errors import InputError

Provenance = Callable[[], dict[str, Any]]
GROUP_ROWS = 2**15
PROVENANCE_KEY = "cloudhabit_provenance"
# Named and not imported, so that a run loads only the library that it writes with.
FORMATS = {".csv": "text", ".parquet": "parquet", ".nc": "netcdf"}


class Format(Protocol):
    def write(
        self, groups: Iterable[pa.Table], schema: pa.Schema, path: Path, provenance: Provenance
    ) -> None: ...

    def read_groups(self, path: Path, columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
        """The rows in runs, in flat memory. An empty table gives one empty run."""

    def read_provenance(self, path: Path) -> dict[str, Any]: ...


def format_of(path: Path, partitioned: bool = False) -> Format:
    """Only Parquet can be `partitioned`, and a table that is stays so."""
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"{path}: a table's name must end in one of {', '.join(FORMATS)}")
    name = FORMATS[path.suffix.lower()]
    if name == "parquet" and (partitioned or path.is_dir()):
        name = "partitions"
    return cast(Format, import_module(f"{__package__}.{name}"))


def described(field: pa.Field) -> dict[str, str]:
    """A column's `unit` and `meaning`."""
    metadata = field.metadata or {}
    return {key: metadata.get(key.encode(), b"").decode() for key in ("unit", "meaning")}
