"""Taking a run to its output file, once or whenever new files land."""

import logging
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from cloudhabit.core.files import remove_drafts
from cloudhabit.core.run_report import RunReport
from cloudhabit.core.terminal import progress
from cloudhabit.errors import InputError
from cloudhabit.particles.runs.journal import Journal, open_journal
from cloudhabit.particles.runs.run import ParticleRun
from cloudhabit.particles.sources import read_files
from cloudhabit.particles.tables.writing import write_table

log = logging.getLogger(__name__)

POLL_S = 1.0


@dataclass(frozen=True)
class Output:
    path: Path
    cocpit: bool = False
    partitioned: bool = False

    @property
    def journal(self) -> Path:
        return self.path.with_name(f".{self.path.name}.journal")


def save(run: ParticleRun, output: Output) -> None:
    """If it is cut short, its journal stays beside the output, and the same call carries on."""
    with open_journal(output.journal, run.signature) as journal:
        if journal.discarded:
            log.info("Starting afresh: the unfinished run used another model, release or settings")
        elif not journal.is_empty:
            log.info("Carrying on with an unfinished run")
        _write(run, progress(run.files()), output, journal)
    output.journal.unlink(missing_ok=True)


def watch(run: ParticleRun, output: Output) -> Iterator[RunReport]:
    """Rewrite the table whenever the files have changed and come to rest, and yield the run's report."""
    with open_journal(output.journal, run.signature) as journal:
        earlier, written = _states(run.files()), _states([])
        while True:
            time.sleep(POLL_S)
            now = _states(run.files())
            at_rest = {file: state for file, state in now.items() if earlier.get(file) == state}
            if at_rest != written:
                attempt = replace(run, report=RunReport())
                try:
                    _write(attempt, at_rest, output, journal)
                except InputError:
                    if attempt.report.rows:  # else no file is whole yet
                        raise
                yield attempt.report
            earlier, written = now, at_rest


def _states(files: Iterable[Path]) -> dict[Path, tuple[int, int]]:
    states = {}
    for file in files:
        with suppress(FileNotFoundError):  # a copying program's own draft may be gone already
            status = file.stat()
            states[file] = (status.st_size, status.st_mtime_ns)
    return states


def _write(run: ParticleRun, files: Iterable[Path], output: Output, journal: Journal) -> None:
    remove_drafts(output.path)  # the journal's lock shows that their writers are dead
    tables = run.tables(read_files(files, run.row_settings.probe), journal)
    write_table(tables, run.schema, output.path, run.provenance, output.cocpit, output.partitioned)
