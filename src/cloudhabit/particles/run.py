"""One call of `extract` or `classify`, as the command line, Python and the pipeline all make it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa

from cloudhabit import __version__
from cloudhabit.errors import InputError
from cloudhabit.particles.batch import Account, run_batch
from cloudhabit.particles.columns import TABLE_FORMAT
from cloudhabit.particles.flight import Flight
from cloudhabit.particles.rows import Method
from cloudhabit.particles.sources import list_files, read_file

Progress = Callable[[Sequence[Path]], Iterable[Path]]


@dataclass(frozen=True)
class Run:
    paths: Sequence[Path]
    method: Method = field(default_factory=Method)
    flight: Flight = field(default_factory=Flight)
    workers: int = 1
    account: Account = field(default_factory=Account)

    @property
    def schema(self) -> pa.Schema:
        return self.flight.schema(self.method.columns)

    def tables(self, progress: Progress = iter) -> Iterator[pa.Table]:
        """The rows, a few sheets at a time. With no rows at all it raises, so that nothing is written."""
        parts = (part for file in progress(list_files(self.paths)) for part in read_file(file))
        rows = run_batch(parts, self.method, self.account, self.workers)
        yield from self.flight.place(rows, self.schema, self.account.warnings)
        if not self.account.rows:
            raise InputError(f"Found no usable frame in {', '.join(map(str, self.paths[:3]))}")

    def provenance(self) -> dict[str, Any]:
        """What a table records about its making. It is complete once `tables` is spent."""
        model = self.method.model
        return {
            "format_version": TABLE_FORMAT,
            "cloudhabit_version": __version__,
            "inputs": [path.as_posix() for path in self.paths],
            "settings": {
                "pixel_size_um": self.method.pixel_size_um,
                "utc_offset": self.flight.utc_offset,
                "utc_offsets": dict(self.flight.utc_offsets),
                "state": dict(self.flight.state.origins) if self.flight.state else None,
                "state_tolerance_s": self.flight.tolerance_s if self.flight.state else None,
            },
            "model": model and {"name": model.card.label, "trained_on": model.card.data.origin},
            "errors": self.account.errors,
            "repeats": self.account.repeats,
            "warnings": self.account.warnings,
        }
