"""The routes for batch jobs."""

from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response, UploadFile
from fastapi import Path as InPath
from fastapi.responses import FileResponse

from cloudhabit.service.jobs import JobQueue
from cloudhabit.service.routes.common import TABLE_FILES, UPLOAD_ERRORS, Uploads, error_replies
from cloudhabit.service.schemas import JOB_ID, Job, Options, TableFormat
from cloudhabit.service.uploads import name_of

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
def submit_job(files: Uploads, jobs: Queue, options: Annotated[Options, Query()], response: Response) -> Job:
    """Classify an archive, or any other files, in the background."""
    job = enqueue(files, jobs, options)
    response.headers["Location"] = f"/v1/jobs/{job.id}"
    return job


def enqueue(files: list[UploadFile], jobs: JobQueue, options: Options) -> Job:
    try:
        return jobs.submit([(name_of(file), file.file) for file in files], options)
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
    if job.state != "done":
        raise HTTPException(409, job.detail or f"The job is {job.state}; ask again when it is done")
    return jobs.table(job, layout)


@router.delete("/{job_id}", status_code=204, responses=error_replies(404, 409, 422))
def delete_job(job: KnownJob, jobs: Queue) -> None:
    """Delete a finished job and its table."""
    if job.state not in ("done", "failed"):
        raise HTTPException(409, f"The job is {job.state}; delete it when it has ended")
    jobs.remove(job)
