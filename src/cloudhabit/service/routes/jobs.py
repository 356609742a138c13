"""The routes for batch jobs."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response, UploadFile
from fastapi import Path as InPath
from fastapi.responses import FileResponse

from cloudhabit.errors import InputError
from cloudhabit.service.aircraft import check_offset_given
from cloudhabit.service.jobs.queue import JobQueue
from cloudhabit.service.routes.common import (
    TABLE_FILES,
    UPLOAD_ERRORS,
    AircraftUploads,
    Uploads,
    error_replies,
)
from cloudhabit.service.schemas import JOB_ID, Job, JobOptions, Options, RerunOptions, TableFormat
from cloudhabit.service.uploads import Upload, named

router = APIRouter(prefix="/v1/jobs", tags=["jobs"])


async def _queue(request: Request) -> JobQueue:
    return request.app.state.jobs


Queue = Annotated[JobQueue, Depends(_queue)]


def find_job(job_id: Annotated[str, InPath(pattern=JOB_ID)], jobs: Queue) -> Job:
    if not (job := jobs.get(job_id)):
        raise HTTPException(404, "There is no such job; finished ones are kept for a week")
    return job


KnownJob = Annotated[Job, Depends(find_job)]


@router.post("", status_code=202, responses=error_replies(*UPLOAD_ERRORS, 507))
def submit_job(
    files: Uploads,
    state: AircraftUploads,
    jobs: Queue,
    options: Annotated[JobOptions, Query()],
    response: Response,
) -> Job:
    """Classify an archive, or any other files, in the background."""
    job = enqueue(files, state, jobs, options)
    response.headers["Location"] = f"/v1/jobs/{job.id}"
    return job


def enqueue(files: list[UploadFile], state: list[UploadFile], jobs: JobQueue, options: JobOptions) -> Job:
    aircraft = named(state)
    check_offset_given(aircraft, options)
    with _storing():
        return jobs.submit(named(files), aircraft, Options(**dict(options)), options.keep_files)


@router.post("/{job_id}/rerun", status_code=202, responses=error_replies(*UPLOAD_ERRORS, 404, 409, 507))
def rerun_job(
    earlier: KnownJob,
    state: AircraftUploads,
    jobs: Queue,
    options: Annotated[RerunOptions, Query()],
    response: Response,
) -> Job:
    """A new job on the files that a finished one kept, with these parameters and aircraft files alone."""
    check_files_kept(earlier)
    if not earlier.has_ended:
        raise HTTPException(409, f"The job is {earlier.state}; rerun it when it has ended")
    if unknown := set(options.keep_state) - set(earlier.aircraft_files):
        raise InputError(f"The job has no aircraft file '{min(unknown)}'; upload it in the field 'state'")
    with _storing(), ExitStack() as opened:
        kept = [
            Upload(name, opened.enter_context(path.open("rb")))
            for name, path in zip(earlier.aircraft_files, jobs.aircraft_files(earlier), strict=True)
            if name in options.keep_state
        ]
        aircraft = kept + named(state)
        check_offset_given(aircraft, options)
        job = jobs.rerun(earlier, aircraft, Options(**dict(options)))
    response.headers["Location"] = f"/v1/jobs/{job.id}"
    return job


@contextmanager
def _storing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise HTTPException(507, f"The upload cannot be stored: {error.strerror}") from None


@router.get("/{job_id}", responses=error_replies(404, 422))
def job_state(job: KnownJob) -> Job:
    """A job's state and progress."""
    return job


@router.get(
    "/{job_id}/table",
    response_class=FileResponse,
    responses={200: {"content": TABLE_FILES}} | error_replies(404, 409, 422),
)
def job_table(job: KnownJob, jobs: Queue, format: TableFormat = TableFormat.csv) -> FileResponse:
    """A finished job's table."""
    path = finished_table(job, jobs, format)
    return FileResponse(path, media_type=format.media_type, filename=format.file_name)


def finished_table(job: Job, jobs: JobQueue, layout: TableFormat) -> Path:
    check_done(job)
    return jobs.table(job, layout)


def check_done(job: Job) -> None:
    if job.state != "done":
        raise HTTPException(409, job.detail or f"The job is {job.state}; ask again when it is done")


def check_files_kept(job: Job) -> None:
    if not job.keep_files:
        raise HTTPException(409, "The job does not keep its files; submit them with keep_files=true")


@router.delete("/{job_id}", status_code=204, responses=error_replies(404, 409, 422))
def delete_job(
    job: KnownJob,
    jobs: Queue,
    stop: Annotated[bool, Query(description="Deletes it even if it is queued or running.")] = False,
) -> None:
    """Delete a finished job, with its table and files."""
    if not job.has_ended and not stop:
        raise HTTPException(409, f"The job is {job.state}; delete it when it has ended, or give stop=true")
    jobs.remove(job)
