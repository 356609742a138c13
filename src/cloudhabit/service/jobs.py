"""Batch jobs. Each is a folder with its uploads, state, journal and table, so it outlives the service."""

import logging
import secrets
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import IO

from filelock import FileLock

from cloudhabit.core.files import remove_drafts, write_text
from cloudhabit.core.tables import parquet
from cloudhabit.errors import InputError
from cloudhabit.models.runtime import Model
from cloudhabit.particles.runs.journal import open_journal
from cloudhabit.particles.runs.run import ParticleRun
from cloudhabit.particles.sources import Part
from cloudhabit.particles.tables.writing import write_table
from cloudhabit.service import metrics
from cloudhabit.service.schemas import Job, Options, Skipped, TableFormat
from cloudhabit.service.uploads import parts_of, plan_run, write_download

log = logging.getLogger(__name__)

ID_PATTERN = "[0-9a-f]" * 32
STATE_FILE = "job.json"
KEEP_S = 7 * 24 * 3600
PROGRESS_INTERVAL_S = 0.5
MAX_ERRORS = 100
MAX_STARTS = 10  # a job that takes the service down with it must not do so for ever


@dataclass(frozen=True)
class JobQueue:
    root: Path

    def submit(self, uploads: list[tuple[str, IO[bytes]]], options: Options) -> Job:
        """A job exists once its state is written, which comes last."""
        now = datetime.now(UTC).isoformat(timespec="microseconds")
        job = Job(
            id=secrets.token_hex(16), submitted=now, files=[name for name, _ in uploads], options=options
        )
        folder = self.root / job.id
        (folder / "work").mkdir(parents=True)
        try:
            for number, (_, file) in enumerate(uploads):
                with (folder / "work" / str(number)).open("wb") as copy:
                    shutil.copyfileobj(file, copy)
            self._save_state(job)
        except OSError:
            shutil.rmtree(folder)
            raise
        return job

    def get(self, job_id: str) -> Job | None:
        try:
            return Job.model_validate_json((self.root / job_id / STATE_FILE).read_bytes())
        except FileNotFoundError:
            return None

    def waiting(self) -> list[Job]:
        jobs = (self.get(work.parent.name) for work in self.root.glob(f"{ID_PATTERN}/work"))
        unfinished = [job for job in jobs if job and job.state in ("queued", "running")]
        return sorted(unfinished, key=lambda job: job.submitted)

    def table(self, job: Job, layout: TableFormat) -> Path:
        """Other formats are made from the Parquet file when they are first asked for."""
        stored, wanted = (self.root / job.id / each.file_name for each in (TableFormat.parquet, layout))
        if not wanted.exists():
            schema, provenance = parquet.read_footer(stored)
            write_download(parquet.read_groups(stored), schema, wanted, lambda: provenance, layout)
        return wanted

    def remove(self, job: Job) -> None:
        shutil.rmtree(self.root / job.id, ignore_errors=True)

    def run_forever(self, model: Callable[[], Model]) -> None:
        """One worker process holds the lock and runs the jobs. If it dies, another takes over."""
        with FileLock(self.root / "runner.lock").acquire(poll_interval=1):
            while True:
                try:
                    self._delete_expired()
                    for job in self.waiting():
                        self._run(job, model())
                except Exception:
                    log.exception("The jobs in %s cannot be run", self.root)
                    time.sleep(30)
                time.sleep(PROGRESS_INTERVAL_S)

    def _delete_expired(self) -> None:
        waiting = {job.id for job in self.waiting()}
        for folder in self.root.glob(ID_PATTERN):
            with suppress(FileNotFoundError):
                if folder.name not in waiting and folder.stat().st_mtime < time.time() - KEEP_S:
                    shutil.rmtree(folder)

    def _run(self, job: Job, model: Model) -> None:
        job.state, job.model, job.starts = "running", model.card.label, job.starts + 1
        self._save_state(job)
        run, work = plan_run(job.files, model, job.options), self.root / job.id / "work"
        output = self.root / job.id / TableFormat.parquet.file_name
        try:
            if job.starts > MAX_STARTS:
                raise InputError(f"The service stopped {MAX_STARTS} times during this job; send it in parts")
            remove_drafts(output)
            with open_journal(work / "journal", run.signature) as journal:
                write_table(run.tables(self._parts(job, run), journal), run.schema, output, run.provenance)
            for table in parquet.read_groups(output, ["habit", "confidence"]):
                metrics.count_rows(table)
            job.state, job.progress = "done", 1
        except InputError as fault:
            job.state, job.detail = "failed", str(fault).replace(str(self.root), "")
        except Exception:
            log.exception("Job %s failed", job.id)
            job.state, job.detail = "failed", "The service failed; its log has the cause"
        self._save_state(job, run)
        shutil.rmtree(work, ignore_errors=True)

    def _parts(self, job: Job, run: ParticleRun) -> Iterator[Part]:
        uploads = [self.root / job.id / "work" / str(number) for number in range(len(job.files))]
        sizes = {path: path.stat().st_size for path in uploads}
        done, total, reported = 0, max(sum(sizes.values()), 1), time.monotonic()
        for name, path in zip(job.files, uploads, strict=True):
            with path.open("rb") as file:
                for part in parts_of(name, file, job.options):
                    if time.monotonic() > reported + PROGRESS_INTERVAL_S and not file.closed:
                        job.progress, reported = (
                            min(round((done + file.tell()) / total, 3), 0.99),
                            time.monotonic(),
                        )
                        self._save_state(job, run)
                    yield part
            done += sizes[path]

    def _save_state(self, job: Job, run: ParticleRun | None = None) -> None:
        if run:
            job.rows, job.errors = (
                run.report.rows,
                [Skipped(**each) for each in run.report.errors[:MAX_ERRORS]],
            )
        write_text(self.root / job.id / STATE_FILE, job.model_dump_json())
