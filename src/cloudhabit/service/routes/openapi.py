"""What /openapi.json says beyond the routes: the limits, and how to send the key."""

from typing import Any

from fastapi import FastAPI

from cloudhabit.service import settings

DESCRIPTION = f"""\
Upload files in the multipart field `files`, and the aircraft's in `state`. The service never fetches a URL,
or opens a path that a request names. If it has a key, give it under **Authorize**.
A reply's **Schema** tab has each column's unit.

| limit | |
|---|---|
| a request | {settings.MAX_REQUEST_BYTES >> 20} MB, {settings.MAX_PARTS:,} pictures and \
{settings.MAX_ROWS:,} frames, or {settings.MAX_PHOTOS} sky photos |
| a job | {settings.MAX_JOB_BYTES >> 30} GB; {settings.MAX_WAITING_JOBS} may wait |
| requests in hand | {settings.MAX_ADMITTED} for each worker |
"""
KEY_SCHEME = {"type": "http", "scheme": "bearer", "description": f"The value of {settings.KEY_VARIABLE}."}


def describe(app: FastAPI) -> None:
    """The guard checks the key before any route is reached, so FastAPI does not know of it."""
    app.description, generate = DESCRIPTION, app.openapi

    def with_key() -> dict[str, Any]:
        spec = generate()
        spec["components"]["securitySchemes"] = {"key": KEY_SCHEME}
        return spec | {"security": [{"key": []}, {}]}

    app.openapi = with_key  # type: ignore[method-assign]
