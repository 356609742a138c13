"""Inputs and errors for the methods that BentoML's client calls."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from pathlib import Path
from typing import Any, Self

import bentoml
from bentoml.exceptions import BentoMLException
from pydantic import Field
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request

from cloudhabit.errors import InputError
from cloudhabit.service.pages import SEND_FILES
from cloudhabit.service.schemas import JOB_ID, Options, TableFormat


class _Files(bentoml.IODescriptor):
    files: list[Path]  # so the client is told; a method gets the uploads, under their own names


class UploadInput(Options, _Files):
    """Files, and the settings to read them with."""

    @classmethod
    async def from_http_request(cls, request: Request, serde: Any) -> Self:
        """In place of BentoML's reader, which fetches a URL that is sent in a file's place."""
        with bento_errors():
            form = await request.form()
            files = form.getlist("files")
            if not files or not all(isinstance(file, UploadFile) for file in files):
                raise InputError(SEND_FILES)
        given = {name: _decoded(form[name]) for name in Options.model_fields if name in form}
        return cls.model_construct(files=files, **dict(Options.model_validate(given)))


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
