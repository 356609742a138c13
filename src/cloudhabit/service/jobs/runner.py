"""Running the jobs that wait."""

import logging
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack

from filelock import FileLock

from cloudhabit.core.files import remove_drafts
from cloudhabit.core.run_report import RunReport
from cloudhabit.core.tables import parquet
from cloudhabit.errors import InputError
from cloudhabit.models.runtime import Model
from cloudhabit.particles.runs.journal import open_journal
from cloudhabit.particles.runs.run import ParticleRun
from cloudhabit.particles.sources import Part
from cloudhabit.particles.tables.writing import write_table
from cloudhabit.service import metrics, settings
from cloudhabit.service.aircraft import read_aircraft_files
from cloudhabit.service.jobs.queue import JobDeletedError, JobQueue
from cloudhabit.service.jobs.sheets import keeping_sheets
from cloudhabit.service.schemas import Job, Skipped
from cloudhabit.service.uploads import parts_of, plan_run

log = logging.getLogger(__name__)

POLL_S = 0.25
PROGRESS_INTERVAL_S = 0.5
MAX_RUNNING_ERRORS = 100
MAX_STARTS = 10  # a job that takes the service down with it must not do so for ever


def start_runners(queue: JobQueue, model: Callable[[], Model]) -> None:
    """Quick jobs have their own runner, so that a sheet on the page never waits for a campaign."""
    for quick in (False, True):
        threading.Thread(target=_run_forever, args=(queue, model, quick), daemon=True).start()


def _is_quick(job: Job) -> bool:
    return job.keep_files and job.upload_bytes <= settings.MAX_QUICK_JOB_BYTES


def _run_forever(queue: JobQueue, model: Callable[[], Model], quick: bool) -> None:
    """One worker process holds the lock and runs the jobs. If it dies, another takes over."""
    with FileLock(queue.root / ("quick-runner.lock" if quick else "runner.lock")).acquire(poll_interval=1):
        while True:
            try:
                if not quick:
                    queue.delete_expired()
                for job in queue.waiting():
                    if _is_quick(job) == quick:
                        _run_unless_deleted(queue, job, model())
            except Exception:
                log.exception("The jobs in %s cannot be run", queue.root)
                time.sleep(30)
            time.sleep(POLL_S)


def _run_unless_deleted(queue: JobQueue, job: Job, model: Model) -> None:
    try:
        _run(queue, job, model)
    except JobDeletedError, FileNotFoundError:
        queue.remove(job)


def _run(queue: JobQueue, job: Job, model: Model) -> None:
    job.state, job.model, job.starts = "running", model.card.label, job.starts + 1
    queue.update(job)
    report = RunReport()
    try:
        if job.starts > MAX_STARTS:
            raise InputError(f"The service stopped {MAX_STARTS} times during this job; send it in parts")
        run = plan_run(job.files, model, job.options, read_aircraft_files(queue.aircraft_files(job)))
        report = run.report
        _write_results(queue, job, run)
        job.state, job.progress = "done", 1
    except InputError as fault:
        job.state, job.detail = "failed", str(fault).replace(str(queue.root), "")
    except Exception:
        if queue.get(job.id):  # else its files were deleted under it
            log.exception("Job %s failed", job.id)
        job.state, job.detail = "failed", "The service failed; its log has the cause"
    job.rows, job.errors = report.rows, [Skipped(**each) for each in report.errors]
    job.repeats, job.warnings = report.repeats, report.warnings
    queue.update(job)
    shutil.rmtree(queue.folder(job).work, ignore_errors=True)


def _write_results(queue: JobQueue, job: Job, run: ParticleRun) -> None:
    folder, parts = queue.folder(job), _parts(queue, job, run.report)
    remove_drafts(folder.table)
    with open_journal(folder.journal, run.signature) as journal, ExitStack() as stack:
        if job.keep_files:
            parts = stack.enter_context(keeping_sheets(parts, run.report, folder.sheets))
        write_table(run.tables(parts, journal), run.schema, folder.table, run.provenance)
    for table in parquet.read_groups(folder.table, ["habit", "confidence"]):
        metrics.count_rows(table)


def _parts(queue: JobQueue, job: Job, report: RunReport) -> Iterator[Part]:
    """Reading them moves the job's progress on."""
    uploads = list(map(queue.folder(job).upload, range(len(job.files))))
    sizes = {path: path.stat().st_size for path in uploads}
    done, total, reported = 0, max(sum(sizes.values()), 1), time.monotonic()
    for name, path in zip(job.files, uploads, strict=True):
        with path.open("rb") as file:
            for part in parts_of(name, file, job.options):
                if time.monotonic() > reported + PROGRESS_INTERVAL_S and not file.closed:
                    job.progress, job.rows = min(round((done + file.tell()) / total, 3), 0.99), report.rows
                    job.errors = [Skipped(**each) for each in report.errors[:MAX_RUNNING_ERRORS]]
                    queue.update(job)
                    reported = time.monotonic()
                yield part
        done += sizes[path]
