"""The routes for looking through a finished job."""

from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Query
from fastapi import Path as InPath

from cloudhabit.core.pages.page import data_uri
from cloudhabit.service.jobs.drawing import as_png
from cloudhabit.service.jobs.results import read_rows, summarise_job
from cloudhabit.service.jobs.sheets import KeptSheet, list_sheets, read_sheet
from cloudhabit.service.routes.common import error_replies, work_slots
from cloudhabit.service.routes.jobs import KnownJob, Queue, check_done, check_files_kept
from cloudhabit.service.routes.particles import HabitModel, json_rows, saliency_of
from cloudhabit.service.schemas import JobSummary, Saliency, Sheet

router = APIRouter(prefix="/v1/jobs/{job_id}", tags=["jobs"], responses=error_replies(404, 409, 422))


@router.get("/summary")
def job_summary(job: KnownJob, jobs: Queue) -> JobSummary:
    """A finished job's habits and sizes, and the list of its sheets."""
    check_done(job)
    folder = jobs.folder(job)
    with work_slots:
        return summarise_job(folder.table, list_sheets(folder.sheets) if job.keep_files else [])


def _find_sheet(
    job: KnownJob,
    jobs: Queue,
    number: Annotated[int, InPath(ge=0, lt=2**31, description="Its place in the summary's list, from 0.")],
) -> KeptSheet:
    check_done(job)
    check_files_kept(job)
    if not (sheet := read_sheet(jobs.folder(job).sheets, number)):
        raise HTTPException(404, "The job has no such sheet")
    return sheet


KnownSheet = Annotated[KeptSheet, Depends(_find_sheet)]


@router.get("/sheets/{number}")
def job_sheet(sheet: KnownSheet, job: KnownJob, jobs: Queue) -> Sheet:
    """One sheet of a job that kept its files: its picture and its rows."""
    with work_slots:
        rows = json_rows(read_rows(jobs.folder(job).table, sheet.first_row, sheet.frames))
        png, width, height = as_png(sheet.content)
    boxes = sheet.boxes or [(row["x"], row["y"], row["width"], row["height"]) for row in rows]
    return Sheet(
        name=sheet.name, picture=data_uri(png, "png"), width=width, height=height, particles=rows, boxes=boxes
    )


@router.get("/sheets/{number}/saliency")
def sheet_saliency(
    sheet: KnownSheet,
    model: HabitModel,
    frame: Annotated[int, Query(ge=0, description="Its place in the sheet's `particles`, from 0.")],
) -> Saliency:
    """As `/v1/saliency`, with nothing to upload."""
    if frame >= sheet.frames:
        raise HTTPException(404, "The sheet has no such frame")
    with work_slots:
        return saliency_of(model, sheet.levels(frame))
