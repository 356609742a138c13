"""Making a table of a workspace's campaigns."""

import hashlib
from functools import partial
from pathlib import Path

from cloudhabit.core.files import files_under
from cloudhabit.core.parallel import ordered_map
from cloudhabit.core.terminal import progress, say
from cloudhabit.ml.paths import BUILD
from cloudhabit.models.runtime import workers_for
from cloudhabit.particles.aircraft.flight import FlightContext
from cloudhabit.particles.aircraft.join import read_state
from cloudhabit.particles.instrument import AIRCRAFT, CAMPAIGNS
from cloudhabit.particles.rows import RowSettings
from cloudhabit.particles.runs.journal import open_journal
from cloudhabit.particles.runs.run import ParticleRun
from cloudhabit.particles.sources import read_files
from cloudhabit.particles.tables.writing import write_table
from cloudhabit.particles.training.settings import FlightSettings

JOURNALS = BUILD / "journals"
PACKAGE = Path(__file__).parents[2]


def tabulate_campaigns(
    stage: str, row_settings: RowSettings, output: Path, flight: FlightContext | None = None
) -> None:
    """Bad files are named and skipped. A workspace that holds only labels gets an empty table.

    The stage's journal outlives the run, so only new and changed files are worked on.
    """
    mapper = partial(ordered_map, workers=workers_for(row_settings.model))
    run = ParticleRun([CAMPAIGNS], row_settings, flight or FlightContext(), mapper)
    files = run.files()
    try:
        with open_journal(JOURNALS / stage, run.signature + _source_hash()) as journal:
            tables = run.tables(read_files(progress(files), row_settings.probe), journal) if files else []
            write_table(tables, run.schema, output, run.provenance)
    finally:
        for notice in run.report.notices():
            say(notice)
    known = f"; those of {journal.recalled:,} sheets were known already" if journal.recalled else ""
    say(f"Found {run.report.rows:,} frames{known}")


def workspace_flight(settings: FlightSettings) -> FlightContext:
    files = [path for path in files_under(AIRCRAFT) if path.suffix != ".md"]
    state = read_state(files, settings.state_variables) if files else None
    return FlightContext(settings.utc_offset, settings.utc_offsets, state)


def _source_hash() -> str:
    """When DVC reruns a stage for changed code, the journal must not give back the old code's rows."""
    files = (file for folder in ("core", "models", "particles") for file in (PACKAGE / folder).rglob("*"))
    code = sorted(file for file in files if file.suffix in (".py", ".txt"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in code)).hexdigest()
