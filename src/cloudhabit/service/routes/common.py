"""What the routes share."""

import threading
from typing import Annotated, Any

from fastapi import File, UploadFile

from cloudhabit.service import settings
from cloudhabit.service.schemas import Problem, TableFormat

ERRORS = {
    400: f"The body is not well-formed multipart data, or stalled for {settings.MAX_STALL_S} s.",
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
UPLOAD_ERRORS = (400, 411, 413, 422, 429)
BINARY = {"type": "string", "format": "binary"}
TABLE_FILES = {each.media_type: {"schema": BINARY} for each in TableFormat}

# Swagger UI offers a file chooser only for the format `binary`.
Uploads = Annotated[list[UploadFile], File(min_length=1, json_schema_extra={"items": dict(BINARY)})]

work_slots = threading.Semaphore(settings.MAX_WORKING)  # bounds the memory that requests take together


def error_replies(*statuses: int) -> dict[int | str, Any]:
    """For a route's description. Any route may refuse a caller without the key."""
    return {
        status: {"model": Problem, "description": ERRORS[status]} for status in sorted((401, 403, *statuses))
    }
