"""Inputs and errors for the methods that BentoML's client calls."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from pathlib import Path
from typing import Any, ClassVar, Self

import bentoml
from bentoml.exceptions import BentoMLException
from pydantic import Field
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request

from cloudhabit.errors import InputError
from cloudhabit.service.pages import SEND_FILES
from cloudhabit.service.routes.common import without_blanks
from cloudhabit.service.schemas import JOB_ID, JobOptions, Options, ParticlesReply, TableFormat


class _Files(bentoml.IODescriptor):
    files: list[Path]  # so the client is told; a method gets the uploads, under their own names
    state: list[Path] = Field(default_factory=list)


class UploadInput(Options, _Files):
    """Files, and the settings to read them with."""

    options_type: ClassVar[type[Options]] = Options

    @classmethod
    async def from_http_request(cls, request: Request, serde: Any) -> Self:
        """In place of BentoML's reader, which fetches a URL that is sent in a file's place."""
        with bento_errors():
            form = await request.form()
            uploads: dict[str, Any] = {
                "files": form.getlist("files"),
                "state": without_blanks(form.getlist("state")),
            }
            if not uploads["files"]:
                raise InputError(SEND_FILES.format("files"))
            for field, files in uploads.items():
                if not all(isinstance(file, UploadFile) for file in files):
                    raise InputError(SEND_FILES.format(field))
        given = {name: _decoded(form[name]) for name in cls.options_type.model_fields if name in form}
        return cls.model_construct(**uploads, **dict(cls.options_type.model_validate(given)))


class JobUploadInput(JobOptions, UploadInput):
    options_type = JobOptions


class ParticlesOutput(ParticlesReply):
    """Rows have no schema here, since the client would drop the columns that it does not list."""

    particles: list[dict[str, Any]]


class JobInput(bentoml.IODescriptor):
    job_id: str = Field(pattern=JOB_ID)

    @classmethod
    async def from_http_request(cls, request: Request, serde: Any) -> Self:
        """JSON alone. BentoML's reader takes a malformed form for a fault of the service."""
        with bento_errors():
            return cls.model_validate_json(await request.body())


class TableInput(JobInput):
    format: TableFormat = TableFormat.csv


def _decoded(value: str | UploadFile) -> Any:
    """BentoML's client sends a form's values as JSON, and other clients as plain text."""
    with suppress(ValueError, RecursionError):
        return json.loads(value) if isinstance(value, str) else value
    return value


@contextmanager
def bento_errors() -> Iterator[None]:
    """BentoML answers 500 to every exception but its own."""
    try:
        yield
    except HTTPException as error:
        raise BentoMLException(error.detail, error_code=HTTPStatus(error.status_code)) from None
    except InputError as fault:
        raise BentoMLException(str(fault), error_code=HTTPStatus.UNPROCESSABLE_ENTITY) from None
    except ClientDisconnect:
        raise BentoMLException("The upload broke off", error_code=HTTPStatus.BAD_REQUEST) from None
