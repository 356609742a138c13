"""What a run made of its files."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

import pyarrow as pa

if TYPE_CHECKING:
    import pandas as pd


@dataclass
class RunReport:
    """Filled in as a run goes."""

    rows: int = 0
    rows_by_part: list[int] = field(default_factory=list)  # of particles; 0 for a part that is left out
    errors: list[dict[str, str]] = field(default_factory=list)  # source and error
    repeats: list[dict[str, str]] = field(default_factory=list)  # source and the one that it repeats
    warnings: list[str] = field(default_factory=list)

    def notices(self) -> Iterator[str]:
        yield from (f"Skipped {each['source']}: {each['error']}" for each in self.errors)
        yield from (f"Counted once: {each['source']} repeats {each['repeats']}" for each in self.repeats)
        yield from self.warnings


class TableRun(Protocol):
    """Any instrument's run from files to a table."""

    @property
    def report(self) -> RunReport: ...

    def tables(self) -> Iterator[pa.Table]: ...

    def provenance(self) -> dict[str, Any]: ...


def to_dataframe(run: TableRun) -> pd.DataFrame:
    """All the rows, with the provenance in `attrs`. Each notice is a warning at the caller's caller."""
    try:
        table = pa.concat_tables(run.tables()).to_pandas()
    finally:
        for notice in run.report.notices():
            warnings.warn(notice, stacklevel=3)
    table.attrs = run.provenance()
    return table
