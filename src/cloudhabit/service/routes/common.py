"""What the routes share."""

import threading
from typing import Annotated, Any

from fastapi import File, UploadFile
from pydantic import BeforeValidator

from cloudhabit.service import settings
from cloudhabit.service.schemas import Problem, TableFormat

ERRORS = {
    400: f"The body is not well-formed multipart data, or stalled for {settings.MAX_STALL_S} s.",
    401: "The key is missing or wrong.",
    403: "No key is set, and the call comes from another machine or site.",
    404: "There is no such job, sheet or frame.",
    409: "The job is not in a state for this.",
    411: "The body is chunked.",
    413: "A limit is passed.",
    422: "No file is usable, an aircraft file is not, or a parameter is wrong.",
    429: "The service is busy; see Retry-After.",
    507: "The service's disk is full.",
}
UPLOAD_ERRORS = (400, 411, 413, 422, 429)
BINARY = {"type": "string", "format": "binary"}
TABLE_FILES = {each.media_type: {"schema": BINARY} for each in TableFormat}

# Swagger UI offers a file chooser only for the format `binary`.
Uploads = Annotated[list[UploadFile], File(min_length=1, json_schema_extra={"items": dict(BINARY)})]


def without_blanks(values: list[Any]) -> list[Any]:
    """A form sends a file field that was left empty as blank text, or as a file with no name or content."""
    return [each for each in values if (each if isinstance(each, str) else each.filename or each.size)]


AircraftUploads = Annotated[
    list[UploadFile],
    File(
        default_factory=list,
        description="The aircraft's files: ICARTT, NASA Ames or CSV. They need `utc_offset`.",
        # Without a default, Swagger UI sends the text "string" for a file that was not chosen.
        json_schema_extra={"items": dict(BINARY), "default": []},
    ),
    BeforeValidator(without_blanks),
]

work_slots = threading.Semaphore(settings.MAX_WORKING)  # bounds the memory that requests take together


def error_replies(*statuses: int) -> dict[int | str, Any]:
    """For a route's description. Any route may refuse a caller without the key."""
    return {
        status: {"model": Problem, "description": ERRORS[status]} for status in sorted((401, 403, *statuses))
    }
