"""Making a table of a workspace's campaigns."""

from functools import partial
from pathlib import Path

from cloudhabit.files import files_under
from cloudhabit.models.runtime import workers_for
from cloudhabit.ops import layout, params
from cloudhabit.ops.fingerprints import fingerprint
from cloudhabit.parallel import ordered_map
from cloudhabit.particles.aircraft.join import read_state
from cloudhabit.particles.flight import Flight
from cloudhabit.particles.journal import open_journal
from cloudhabit.particles.rows import Method
from cloudhabit.particles.run import Run
from cloudhabit.particles.sources import read_files
from cloudhabit.particles.tables.writing import write_table
from cloudhabit.terminal import progress, say


def workspace_flight(settings: params.Flight) -> Flight:
    files = [path for path in files_under(layout.AIRCRAFT) if path.suffix != ".md"]
    state = read_state(files, settings.state_variables) if files else None
    return Flight(settings.utc_offset, settings.utc_offsets, state)


def tabulate_campaigns(stage: str, method: Method, output: Path, flight: Flight | None = None) -> None:
    """Bad files are named and skipped. A workspace that holds only labels gets an empty table.

    The stage's journal outlives the run, so only new and changed files are worked on.
    """
    run = Run(
        [layout.CAMPAIGNS],
        method,
        flight or Flight(),
        partial(ordered_map, workers=workers_for(method.model)),
    )
    files, code = run.files(), str(fingerprint(layout.STAGES / f"{stage}.py"))
    try:
        with open_journal(layout.JOURNALS / stage, run.signature + code) as journal:
            write_table(
                run.tables(read_files(progress(files)), journal) if files else [],
                run.schema,
                output,
                run.provenance,
            )
    finally:
        for notice in run.account.notices():
            say(notice)
    known = f"; those of {journal.recalled:,} sheets were known already" if journal.recalled else ""
    say(f"Found {run.account.rows:,} frames{known}")
