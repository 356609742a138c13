"""The routes for particles."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pyarrow as pa
from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response, UploadFile
from fastapi.responses import JSONResponse

from cloudhabit.core.tables.text import iso_times
from cloudhabit.errors import InputError
from cloudhabit.particles.columns import FLAGS
from cloudhabit.particles.instrument import HABIT
from cloudhabit.particles.occlusion import occlusion_map
from cloudhabit.particles.probes.known import DEFAULT_PROBE
from cloudhabit.particles.runs.run import ParticleRun
from cloudhabit.particles.sources import Part
from cloudhabit.service import metrics, settings
from cloudhabit.service.aircraft import check_offset_given, read_aircraft_uploads
from cloudhabit.service.batching import BatchingModel
from cloudhabit.service.routes.common import (
    TABLE_FILES,
    UPLOAD_ERRORS,
    AircraftUploads,
    Uploads,
    error_replies,
    work_slots,
)
from cloudhabit.service.schemas import Options, ParticlesReply, ReplyOptions, Saliency, TableFormat
from cloudhabit.service.uploads import name_of, named, parts_of, plan_run, write_download

router = APIRouter(prefix="/v1", tags=["particles"])


async def _habit_model(request: Request) -> BatchingModel:
    return request.app.state.served[HABIT.name].model


HabitModel = Annotated[BatchingModel, Depends(_habit_model)]


@router.post(
    "/particles",
    responses={200: {"model": ParticlesReply, "content": TABLE_FILES}} | error_replies(*UPLOAD_ERRORS),
)
def classify(
    files: Uploads, state: AircraftUploads, model: HabitModel, options: Annotated[ReplyOptions, Query()]
) -> Response:
    """The rows of `cloudhabit classify` for the uploaded files. Bad ones are listed in `errors`."""
    aircraft, tables = named(state), []
    check_offset_given(aircraft, options)
    with work_slots:
        run = plan_run(map(name_of, files), model, options, read_aircraft_uploads(aircraft))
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


def json_rows(table: pa.Table) -> list[dict[str, Any]]:
    return table.set_column(
        table.schema.get_field_index("time"), "time", iso_times(table["time"])
    ).to_pylist()


def _reply(run: ParticleRun, model: BatchingModel, tables: list[pa.Table]) -> dict[str, Any]:
    rows, report = [row for table in tables for row in json_rows(table)], run.report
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


@router.post("/saliency", responses=error_replies(*UPLOAD_ERRORS, 404))
def saliency(
    files: Uploads,
    model: HabitModel,
    particle_id: Annotated[str, Query(max_length=64, description="From a row of `/v1/particles`.")],
) -> Saliency:
    """Which parts of one frame of the uploaded files decide its habit, by covering each in turn."""
    with work_slots:
        for part in _parts(files, Options()):
            try:
                frames = [frame for frame in part.frames() if frame.particle_id == particle_id]
            except InputError:
                continue
            if frames:
                return saliency_of(model, frames[0].levels)
    raise HTTPException(404, "The files hold no frame with that particle_id")


def saliency_of(model: BatchingModel, levels: np.ndarray) -> Saliency:
    best, falls = occlusion_map(model.inner, levels)
    return Saliency(model=model.card.label, habit=model.card.classes[best], saliency=falls.round(3).tolist())


@router.get("/probe", include_in_schema=False)
def probe() -> dict[str, Any]:
    """What the page must know of the probe and the service."""
    return {
        "name": DEFAULT_PROBE.name,
        "not_ice": DEFAULT_PROBE.not_ice,
        "flags": FLAGS,
        "max_job_bytes": settings.MAX_JOB_BYTES,
    }
