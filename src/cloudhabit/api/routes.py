"""The REST routes. They take bytes, and never fetch a URL or open a path that a request names."""

import io
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import PureWindowsPath
from typing import Annotated, Any

import pyarrow as pa
from fastapi import APIRouter, Depends, FastAPI, HTTPException, Query, UploadFile
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from cloudhabit import __version__
from cloudhabit.api.settings import served_model
from cloudhabit.models.runtime import Model
from cloudhabit.particles.batch import Account, run_batch
from cloudhabit.particles.flight import MAX_OFFSET_H, Flight
from cloudhabit.particles.rows import MAX_PIXEL_SIZE_UM, Method
from cloudhabit.particles.sources import Part, read_stream
from cloudhabit.particles.tables.writing import iso_times

MAX_PARTS = 2000
MAX_ROWS = 100_000

router = APIRouter(prefix="/v1")
Served = Annotated[Model, Depends(served_model)]


@router.get("/models")
def models(model: Served) -> dict[str, Any]:
    """The card of each model that is being served."""
    return {"models": [{"model": model.card.label} | model.card.model_dump()]}


@router.post("/particles")
def particles(
    files: list[UploadFile],
    model: Served,
    campaign: Annotated[str | None, Query(max_length=200)] = None,
    utc_offset: Annotated[float | None, Query(ge=-MAX_OFFSET_H, le=MAX_OFFSET_H)] = None,
    pixel_size_um: Annotated[float | None, Query(gt=0, le=MAX_PIXEL_SIZE_UM)] = None,
) -> JSONResponse:
    """The rows of `cloudhabit classify` for the uploaded files. If none is usable, the status is 422."""
    method, flight, account = Method(model, pixel_size_um), Flight(utc_offset), Account()
    rows: list[dict[str, Any]] = []
    tables = run_batch(_parts(files, campaign), method, account)
    for table in flight.place(tables, flight.schema(method.columns), account.warnings):
        if account.rows > MAX_ROWS:
            raise HTTPException(413, f"The files hold over {MAX_ROWS:,} frames; send fewer at a time")
        rows += _plain_rows(table)
    reply = {"model": model.card.label, "particles": rows, "errors": account.errors}
    return JSONResponse(
        reply | {"repeats": account.repeats, "warnings": account.warnings}, 200 if rows else 422
    )


def _parts(files: list[UploadFile], campaign: str | None) -> Iterator[Part]:
    count = 0
    for file in files:
        origin = Part(PureWindowsPath(file.filename or "upload").name, campaign)
        for part in read_stream(partial(io.BytesIO, file.file.read()), origin):
            if (count := count + 1) > MAX_PARTS:
                raise HTTPException(
                    413, f"The request holds over {MAX_PARTS:,} pictures; send fewer at a time"
                )
            yield replace(part, campaign=campaign or part.campaign)


def _plain_rows(table: pa.Table) -> list[dict[str, Any]]:
    return table.set_column(
        table.schema.get_field_index("time"), "time", iso_times(table["time"])
    ).to_pylist()


def _explain(_: Any, error: Exception) -> JSONResponse:
    """FastAPI's own reply repeats the input, which may be a whole upload."""
    faults = error.errors() if isinstance(error, RequestValidationError) else []
    detail = "; ".join(f"{'.'.join(map(str, fault['loc'][:2]))}: {fault['msg']}" for fault in faults)
    return JSONResponse(
        {"detail": f"{detail}. Send the files as multipart form data, in the field 'files'."}, 422
    )


# FastAPI's documentation pages load scripts from other hosts.
app = FastAPI(title="cloudhabit", version=__version__, docs_url=None, redoc_url=None)
app.include_router(router)
app.add_exception_handler(RequestValidationError, _explain)


@app.get("/", include_in_schema=False)
def index() -> dict[str, Any]:
    """Stands in for BentoML's own page, which loads a tag manager."""
    return {"service": "cloudhabit", "routes": ["POST /v1/particles", "GET /v1/models", "GET /openapi.json"]}
