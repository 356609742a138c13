"""One call of `extract` or `classify`, as the command line, Python and the pipeline all make it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa

from cloudhabit import __version__
from cloudhabit.core.files import list_files
from cloudhabit.core.run_report import RunReport
from cloudhabit.errors import InputError
from cloudhabit.models.card import Card
from cloudhabit.particles.aircraft.flight import FlightContext
from cloudhabit.particles.arrays import InMemory
from cloudhabit.particles.columns import TABLE_FORMAT
from cloudhabit.particles.mass import DEFAULT_LAW
from cloudhabit.particles.rows import RowSettings
from cloudhabit.particles.runs.batch import Mapper, run_batch
from cloudhabit.particles.runs.exposures import count_exposures
from cloudhabit.particles.runs.journal import Journal
from cloudhabit.particles.sources import Part, read_files


@dataclass(frozen=True)
class ParticleRun:
    paths: Sequence[Path]
    row_settings: RowSettings = field(default_factory=RowSettings)
    flight: FlightContext = field(default_factory=FlightContext)
    mapper: Mapper = map
    parts: Iterable[Part] | None = None  # in place of reading `paths`, which then only name them
    report: RunReport = field(default_factory=RunReport)
    in_memory: InMemory | None = None  # the pictures among `parts` that are in no file

    @property
    def schema(self) -> pa.Schema:
        return self.flight.schema(self.row_settings.columns)

    @property
    def inputs(self) -> list[str]:
        return [*(path.as_posix() for path in self.paths), *filter(None, [self.in_memory])]

    @property
    def signature(self) -> str:
        """All that decides the rows of one part."""
        model, crops = self.row_settings.model, self.row_settings.crops
        card = model and (type(model).__name__, model.card.model_dump())
        return repr(
            (
                __version__,
                self.row_settings.columns,
                card,
                self.row_settings.probe.name,
                self.row_settings.pixel_size_um,
                crops and crops.resolve(),
            )
        )

    def files(self) -> list[Path]:
        """The input files. Crops from an earlier run are none of them."""
        files, crops = list_files(self.paths), self.row_settings.crops
        if crops is None or any(path.resolve().is_relative_to(crops.resolve()) for path in self.paths):
            return files
        own = {folder for folder in {file.parent for file in files} if folder.resolve() == crops.resolve()}
        return [file for file in files if file.parent not in own]

    def tables(
        self, parts: Iterable[Part] | None = None, journal: Journal | None = None
    ) -> Iterator[pa.Table]:
        """The rows of `parts`, or of all the files. With no row it raises, so that nothing is written."""
        if parts is None:
            parts = read_files(self.files(), self.row_settings.probe) if self.parts is None else self.parts
        rows = count_exposures(run_batch(parts, self.row_settings, self.report, self.mapper, journal))
        yield from self.flight.place(rows, self.schema, self.report.warnings)
        if not self.report.rows:
            raise InputError(f"Found no usable frame in {', '.join(self.inputs[:3])}")

    def provenance(self) -> dict[str, Any]:
        """What a table records about its making. It is complete once `tables` is spent."""
        model = self.row_settings.model
        return {
            "format_version": TABLE_FORMAT,
            "cloudhabit_version": __version__,
            "probe": self.row_settings.probe.name,
            "inputs": self.inputs,
            "settings": {
                "pixel_size_um": self.row_settings.pixel_size_um,
                "utc_offset": self.flight.utc_offset,
                "utc_offsets": dict(self.flight.utc_offsets),
                "state": dict(self.flight.state.origins) if self.flight.state else None,
                "state_tolerance_s": self.flight.tolerance_s if self.flight.state else None,
            },
            "mass_law": DEFAULT_LAW.description,
            "model": model and _described(model.card),
            "errors": self.report.errors,
            "repeats": self.report.repeats,
            "warnings": self.report.warnings,
        }


def _described(card: Card) -> dict[str, Any]:
    """With its confusion on real test frames, if it has any, from which the report widens its intervals."""
    facts: dict[str, Any] = {"name": card.label, "trained_on": card.data.origin}
    if card.parents:
        facts["parents"] = card.parents
    scores = card.scores.get("test_counted") or card.scores.get("test", {})
    if scores.get("data") == "real":
        facts["real_test"] = {"classes": card.classes, "confusion": scores["confusion"]}
    return facts
