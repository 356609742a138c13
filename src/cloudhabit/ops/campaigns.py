"""Making a table of a workspace's campaigns."""

from pathlib import Path

from cloudhabit.files import files_under
from cloudhabit.ops import layout, params
from cloudhabit.parallel import usable_cores
from cloudhabit.particles.aircraft.join import read_state
from cloudhabit.particles.flight import Flight
from cloudhabit.particles.rows import Method
from cloudhabit.particles.run import Run
from cloudhabit.particles.sources import list_files
from cloudhabit.particles.tables.writing import write_table
from cloudhabit.terminal import progress, say


def workspace_flight(settings: params.Flight) -> Flight:
    files = [path for path in files_under(layout.AIRCRAFT) if path.suffix != ".md"]
    state = read_state(files, settings.state_variables) if files else None
    return Flight(settings.utc_offset, settings.utc_offsets, state)


def tabulate_campaigns(method: Method, output: Path, flight: Flight | None = None) -> None:
    """Bad files are named and skipped. A workspace that holds only labels gets an empty table."""
    run = Run([layout.CAMPAIGNS], method, flight or Flight(), usable_cores())
    try:
        write_table(run.tables(progress) if list_files(run.paths) else [], run.schema, output, run.provenance)
    finally:
        for notice in run.account.notices():
            say(notice)
    say(f"Wrote {run.account.rows:,} rows to {output}")
