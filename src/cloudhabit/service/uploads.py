"""From uploaded bytes to a run. Nothing here fetches a URL, or opens a path that a request names."""

import shutil
import threading
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import IO, NamedTuple

import pyarrow as pa
from fastapi import UploadFile

from cloudhabit.core.tables.formats import Provenance
from cloudhabit.models.runtime import Model
from cloudhabit.particles.aircraft.flight import FlightContext
from cloudhabit.particles.aircraft.join import State
from cloudhabit.particles.rows import RowSettings
from cloudhabit.particles.runs.run import ParticleRun
from cloudhabit.particles.sources import Part, read_stream
from cloudhabit.particles.tables.writing import write_table
from cloudhabit.service.schemas import Options, TableFormat

MAX_NAME = 255

_writing = threading.Lock()  # the netCDF library is not safe across threads


class Upload(NamedTuple):
    name: str
    file: IO[bytes]


def name_of(upload: UploadFile) -> str:
    return PureWindowsPath(upload.filename or "").name[-MAX_NAME:] or "upload"


def named(uploads: Iterable[UploadFile]) -> list[Upload]:
    return [Upload(name_of(upload), upload.file) for upload in uploads]


def save_upload(upload: Upload, path: Path) -> None:
    with path.open("wb") as copy:
        shutil.copyfileobj(upload.file, copy)


def plan_run(names: Iterable[str], model: Model, options: Options, state: State | None) -> ParticleRun:
    """The names serve the table's record alone: the run is to be given its parts."""
    return ParticleRun(
        [Path(name) for name in names],
        RowSettings(model, options.pixel_size_um),
        FlightContext(options.utc_offset, state=state),
    )


def parts_of(name: str, file: IO[bytes], options: Options) -> Iterator[Part]:
    for part in read_stream(lambda: file, Part(name, options.campaign)):
        yield replace(part, campaign=options.campaign or part.campaign)


def write_download(
    tables: Iterable[pa.Table], schema: pa.Schema, path: Path, provenance: Provenance, layout: TableFormat
) -> None:
    with _writing:
        write_table(tables, schema, path, provenance, cocpit=layout is TableFormat.cocpit)
