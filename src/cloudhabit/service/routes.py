"""The REST routes."""

import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import pyarrow as pa
from fastapi import APIRouter, Depends, File, HTTPException, Query, Request, Response, UploadFile
from fastapi import Path as InPath
from fastapi.responses import FileResponse, JSONResponse

from cloudhabit.core.tables.text import iso_times
from cloudhabit.errors import InputError
from cloudhabit.particles.instrument import HABIT
from cloudhabit.particles.occlusion import occlusion_map
from cloudhabit.particles.runs.run import ParticleRun
from cloudhabit.particles.sources import Part
from cloudhabit.service import metrics, settings
from cloudhabit.service.batching import BatchingModel
from cloudhabit.service.jobs import Jobs
from cloudhabit.service.schemas import (
    Job,
    Options,
    ParticlesReply,
    Problem,
    ReplyOptions,
    Saliency,
    TableFormat,
)
from cloudhabit.service.uploads import name_of, parts_of, plan_run, write_download

REFUSALS = {
    400: "The body is not well-formed multipart data.",
    401: "The key is missing or wrong.",
    403: "No key is set, and the call comes from another machine or site.",
    404: "There is no such job or frame.",
    409: "The job is not in a state for this.",
    411: "The body is chunked.",
    413: "A limit is passed.",
    422: "No file is usable, or a parameter is wrong.",
    429: "The service is busy; see Retry-After.",
    507: "The service's disk is full.",
}
FILES = {each.media_type: {"schema": {"type": "string", "format": "binary"}} for each in TableFormat}

PROBLEMS: dict[int | str, Any] = {
    status: {"model": Problem, "description": why} for status, why in REFUSALS.items()
}

router = APIRouter(prefix="/v1", responses=PROBLEMS)
working = threading.Semaphore(settings.MAX_WORKING)  # bounds the memory that requests take together


async def _model(request: Request) -> BatchingModel:
    return request.app.state.served[HABIT.name].model


async def _jobs(request: Request) -> Jobs:
    return request.app.state.jobs


Uploads = Annotated[list[UploadFile], File(min_length=1)]
ServedModel = Annotated[BatchingModel, Depends(_model)]
Queue = Annotated[Jobs, Depends(_jobs)]


def _job(job_id: Annotated[str, InPath(pattern="^[0-9a-f]{32}$")], jobs: Queue) -> Job:
    if not (job := jobs.get(job_id)):
        raise HTTPException(404, "There is no such job; finished ones are kept for a week")
    return job


KnownJob = Annotated[Job, Depends(_job)]


@router.post("/particles", responses={200: {"model": ParticlesReply, "content": FILES}})
def particles(files: Uploads, model: ServedModel, options: Annotated[ReplyOptions, Query()]) -> Response:
    """The rows of `cloudhabit classify` for the uploaded files. Bad ones are listed in `errors`."""
    run, tables = plan_run(map(name_of, files), model, options), []
    with working:
        try:
            for table in run.tables(_parts(files, options)):
                if run.report.rows > settings.MAX_ROWS:
                    raise HTTPException(
                        413, f"The files hold over {settings.MAX_ROWS:,} frames; use /v1/jobs"
                    )
                tables.append(table)
        except InputError as fault:
            return JSONResponse({"detail": str(fault)} | _reply(run, model, []), 422)
        finally:
            metrics.SKIPPED.inc(len(run.report.errors))
        for table in tables:
            metrics.count_rows(table)
        return (
            _download(run, tables, options.format)
            if options.format
            else JSONResponse(_reply(run, model, tables))
        )


def _parts(files: list[UploadFile], options: Options) -> Iterator[Part]:
    parts = (part for file in files for part in parts_of(name_of(file), file.file, options))
    for count, part in enumerate(parts, 1):
        if count > settings.MAX_PARTS:
            raise HTTPException(413, f"The request holds over {settings.MAX_PARTS:,} pictures; use /v1/jobs")
        yield part


def _reply(run: ParticleRun, model: BatchingModel, tables: list[pa.Table]) -> dict[str, Any]:
    rows = []
    for table in tables:
        rows += table.set_column(
            table.schema.get_field_index("time"), "time", iso_times(table["time"])
        ).to_pylist()
    report = run.report
    reply = {"model": model.card.label, "particles": rows, "errors": report.errors}
    return reply | {"repeats": report.repeats, "warnings": report.warnings}


def _download(run: ParticleRun, tables: list[pa.Table], layout: TableFormat) -> Response:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, layout.file_name)
        write_download(tables, run.schema, path, run.provenance, layout)
        headers = {
            "Content-Disposition": f'attachment; filename="{path.name}"',
            "Cloudhabit-Skipped-Files": str(len(run.report.errors)),
        }
        return Response(path.read_bytes(), headers=headers, media_type=layout.media_type)


@router.post("/saliency")
def saliency(
    files: Uploads, model: ServedModel, particle_id: Annotated[str, Query(max_length=64)]
) -> Saliency:
    """Which parts of one frame of the uploaded files decide its habit, by covering each in turn."""
    with working:
        for part in _parts(files, Options()):
            try:
                frames = [frame for frame in part.frames() if frame.particle_id == particle_id]
            except InputError:
                continue
            if frames:
                best, falls = occlusion_map(model.inner, frames[0].levels)
                return Saliency(
                    model=model.card.label, habit=model.card.classes[best], saliency=falls.round(3).tolist()
                )
    raise HTTPException(404, "The files hold no frame with that particle_id")


@router.post("/jobs", status_code=202)
def submit_job(files: Uploads, jobs: Queue, options: Annotated[Options, Query()], response: Response) -> Job:
    """Classify an archive, or any other files, in the background."""
    try:
        job = jobs.submit([(name_of(file), file.file) for file in files], options)
    except OSError as error:
        raise HTTPException(507, f"The upload cannot be stored: {error.strerror}") from None
    response.headers["Location"] = f"/v1/jobs/{job.id}"
    return job


@router.get("/jobs/{job_id}")
def job_state(job: KnownJob) -> Job:
    """A job's state and progress."""
    return job


@router.get("/jobs/{job_id}/table", response_class=FileResponse, responses={200: {"content": FILES}})
def job_table(job: KnownJob, jobs: Queue, format: TableFormat = TableFormat.csv) -> FileResponse:
    """A finished job's table."""
    if job.state != "done":
        raise HTTPException(409, job.detail or f"The job is {job.state}; ask again when it is done")
    return FileResponse(jobs.table(job, format), media_type=format.media_type, filename=format.file_name)


@router.delete("/jobs/{job_id}", status_code=204)
def delete_job(job: KnownJob, jobs: Queue) -> None:
    """Delete a finished job and its table."""
    if job.state not in ("done", "failed"):
        raise HTTPException(409, f"The job is {job.state}; delete it when it has ended")
    jobs.remove(job)


@router.get("/models")
def models(request: Request) -> dict[str, Any]:
    """The card of each model that is being served."""
    cards = [served.model.card for served in request.app.state.served.values()]
    return {"models": [{"model": card.label} | card.model_dump() for card in cards]}
