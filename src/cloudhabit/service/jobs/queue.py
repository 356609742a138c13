"""Each job is a folder with its uploads, state, journal and table, so it outlives the service."""

import secrets
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from cloudhabit.core.files import write_text
from cloudhabit.core.tables import parquet
from cloudhabit.service.aircraft import save_aircraft_files, saved_aircraft_files
from cloudhabit.service.schemas import Job, Options, TableFormat
from cloudhabit.service.uploads import Upload, save_upload, write_download

ID_PATTERN = "[0-9a-f]" * 32
STATE_FILE = "job.json"
KEEP_S = 7 * 24 * 3600


class JobDeletedError(Exception):
    """The job was deleted while it waited or ran."""


@dataclass(frozen=True)
class JobFolder:
    path: Path
    keep_files: bool

    @property
    def work(self) -> Path:
        """It is there until the job has ended."""
        return self.path / "work"

    @property
    def inputs(self) -> Path:
        return self.path / "kept" if self.keep_files else self.work

    @property
    def aircraft(self) -> Path:
        return self.inputs / "aircraft"

    @property
    def journal(self) -> Path:
        return self.inputs / "journal"

    @property
    def sheets(self) -> Path:
        return self.path / "sheets.sqlite"

    @property
    def table(self) -> Path:
        return self.path / TableFormat.parquet.file_name

    def upload(self, number: int) -> Path:
        return self.inputs / str(number)


@dataclass(frozen=True)
class JobQueue:
    root: Path

    def folder(self, job: Job) -> JobFolder:
        return JobFolder(self.root / job.id, job.keep_files)

    def submit(
        self, files: Sequence[Upload], aircraft: Sequence[Upload], options: Options, keep_files: bool
    ) -> Job:
        job = _new_job([file.name for file in files], aircraft, options, keep_files)
        with self._creating(job) as folder:
            for number, file in enumerate(files):
                save_upload(file, folder.upload(number))
            save_aircraft_files(aircraft, folder.aircraft)
        return job

    def rerun(self, earlier: Job, aircraft: Sequence[Upload], options: Options) -> Job:
        """A new job on the files that `earlier` kept. The journal spares it the classifying."""
        job, source = _new_job(earlier.files, aircraft, options, keep_files=True), self.folder(earlier)
        with self._creating(job) as folder:
            for number in range(len(job.files)):
                _link_or_copy(source.upload(number), folder.upload(number))
            if source.journal.exists():
                shutil.copyfile(source.journal, folder.journal)
            save_aircraft_files(aircraft, folder.aircraft)
        return job

    @contextmanager
    def _creating(self, job: Job) -> Iterator[JobFolder]:
        """A job exists once its state is written, which comes last."""
        folder = self.folder(job)
        try:
            folder.work.mkdir(parents=True)
            folder.inputs.mkdir(exist_ok=True)
            yield folder
            job.upload_bytes = sum(folder.upload(number).stat().st_size for number in range(len(job.files)))
            write_text(folder.path / STATE_FILE, job.model_dump_json())
        except OSError:
            shutil.rmtree(folder.path, ignore_errors=True)
            raise

    def get(self, job_id: str) -> Job | None:
        try:
            job = Job.model_validate_json((self.root / job_id / STATE_FILE).read_bytes())
            if job.state == "done" and "repeats" not in job.model_fields_set:  # only its table has them
                record = parquet.read_footer(self.folder(job).table)[1]
                job.repeats, job.warnings = record.get("repeats", []), record.get("warnings", [])
        except FileNotFoundError:
            return None
        return job

    def update(self, job: Job) -> None:
        if not (path := self.root / job.id / STATE_FILE).exists():
            raise JobDeletedError
        write_text(path, job.model_dump_json())

    def waiting(self) -> list[Job]:
        jobs = (self.get(work.parent.name) for work in self.root.glob(f"{ID_PATTERN}/work"))
        return sorted((job for job in jobs if job and not job.has_ended), key=lambda job: job.submitted)

    def aircraft_files(self, job: Job) -> list[Path]:
        return saved_aircraft_files(job.aircraft_files, self.folder(job).aircraft)

    def table(self, job: Job, layout: TableFormat) -> Path:
        """Other formats are made from the Parquet file when they are first asked for."""
        stored = self.folder(job).table
        wanted = stored.with_name(layout.file_name)
        if not wanted.exists():
            schema, provenance = parquet.read_footer(stored)
            write_download(parquet.read_groups(stored), schema, wanted, lambda: provenance, layout)
        return wanted

    def remove(self, job: Job) -> None:
        """The state goes first, which tells the job's runner to stop."""
        (self.root / job.id / STATE_FILE).unlink(missing_ok=True)
        shutil.rmtree(self.root / job.id, ignore_errors=True)

    def delete_expired(self) -> None:
        waiting = {job.id for job in self.waiting()}
        for folder in self.root.glob(ID_PATTERN):
            with suppress(FileNotFoundError):
                if folder.name not in waiting and folder.stat().st_mtime < time.time() - KEEP_S:
                    shutil.rmtree(folder)


def _new_job(names: list[str], aircraft: Sequence[Upload], options: Options, keep_files: bool) -> Job:
    return Job(
        id=secrets.token_hex(16),
        submitted=datetime.now(UTC).isoformat(timespec="microseconds"),
        files=names,
        aircraft_files=[file.name for file in aircraft],
        options=options,
        keep_files=keep_files,
    )


def _link_or_copy(source: Path, target: Path) -> None:
    try:
        target.hardlink_to(source)
    except OSError:  # some file systems have no links
        shutil.copyfile(source, target)
