"""One call of `extract` or `classify`, as the command line, Python and the pipeline all make it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa

from cloudhabit import __version__
from cloudhabit.accounts import Account
from cloudhabit.errors import InputError
from cloudhabit.files import list_files
from cloudhabit.particles.batch import Mapper, run_batch
from cloudhabit.particles.columns import TABLE_FORMAT
from cloudhabit.particles.flight import Flight
from cloudhabit.particles.journal import Journal
from cloudhabit.particles.rows import Method
from cloudhabit.particles.sources import Part, read_files


@dataclass(frozen=True)
class Run:
    paths: Sequence[Path]
    method: Method = field(default_factory=Method)
    flight: Flight = field(default_factory=Flight)
    mapper: Mapper = map
    account: Account = field(default_factory=Account)

    @property
    def schema(self) -> pa.Schema:
        return self.flight.schema(self.method.columns)

    @property
    def signature(self) -> str:
        """All that decides the rows of one part."""
        model, crops = self.method.model, self.method.crops
        card = model and (type(model).__name__, model.card.model_dump())
        return repr(
            (__version__, self.method.columns, card, self.method.pixel_size_um, crops and crops.resolve())
        )

    def files(self) -> list[Path]:
        """The input files. Crops from an earlier run are none of them."""
        files, crops = list_files(self.paths), self.method.crops
        if crops is None or any(path.resolve().is_relative_to(crops.resolve()) for path in self.paths):
            return files
        own = {folder for folder in {file.parent for file in files} if folder.resolve() == crops.resolve()}
        return [file for file in files if file.parent not in own]

    def tables(
        self, parts: Iterable[Part] | None = None, journal: Journal | None = None
    ) -> Iterator[pa.Table]:
        """The rows of `parts`, or of all the files. With no row it raises, so that nothing is written."""
        parts = read_files(self.files()) if parts is None else parts
        rows = run_batch(parts, self.method, self.account, self.mapper, journal)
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
