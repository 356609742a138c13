"""A table as a folder of Parquet files, which pandas, Arrow and Dask read as one."""

import json
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count, islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from cloudhabit.core.files import replacing, write_json
from cloudhabit.core.tables import parquet
from cloudhabit.core.tables.formats import Provenance
from cloudhabit.errors import InputError

GROUPS_IN_A_FILE = 32
PROVENANCE_FILE = "_provenance.json"  # readers pass over names that start so
OWN_NAMES = re.compile(rf"part-\d+\.parquet|{PROVENANCE_FILE}|\.DS_Store")


def write(groups: Iterable[pa.Table], schema: pa.Schema, path: Path, provenance: Provenance) -> None:
    if path.is_dir() and not all(OWN_NAMES.fullmatch(each.name) for each in path.iterdir()):
        raise InputError(f"{path} is a folder that holds more than a table; choose another output")
    groups = iter(groups)
    with replacing(path) as draft:
        for number, first in zip(count(), groups):
            own = chain([first], islice(groups, GROUPS_IN_A_FILE - 1))
            parquet.write(own, schema, draft / f"part-{number:05}.parquet", dict)
        write_json(draft / PROVENANCE_FILE, provenance())
        # No system call swaps two folders, so the earlier table goes only when the new one is whole.
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)


def read_provenance(path: Path) -> dict[str, Any]:
    return json.loads((path / PROVENANCE_FILE).read_bytes())


def read_groups(path: Path, columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
    for file in sorted(path.glob("part-*.parquet")):
        yield from parquet.read_groups(file, columns)
