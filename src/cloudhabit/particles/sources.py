"""From the paths that a user names to parts that can be worked on one by one.

A file's kind is told by its first bytes, never by its name. To add a kind, write a function that
yields its parts and give it a line in `READERS`. A probe's raw formats stand in its record.
"""

import io
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from pathlib import Path, PurePath
from typing import IO

from cloudhabit.core.archives import Member, is_tar, is_zip, reporting_damage, tar_members, zip_members
from cloudhabit.core.files import is_clutter, is_companion, printable
from cloudhabit.errors import InputError
from cloudhabit.particles.crops import is_crop, with_origin
from cloudhabit.particles.frames import Frame
from cloudhabit.particles.pdfs import pdf_members
from cloudhabit.particles.probes.known import DEFAULT_PROBE
from cloudhabit.particles.probes.probe import Probe, RawFormat

MAX_IMAGE_BYTES = 64 * 2**20
MAX_NESTING = 3
HEAD_BYTES = 4096
FRAMES_IN_A_PART = 64


@dataclass(frozen=True)
class Part:
    """One picture file, a run of frames from a raw file, or the reason that a file is unusable."""

    source: str
    campaign: str | None
    content: bytes | list[Frame] | InputError = b""
    page: int | None = None
    probe: Probe = DEFAULT_PROBE

    @property
    def name(self) -> str:
        return f"{self.source}, page {self.page}" if self.page else self.source

    def frames(self) -> list[Frame]:
        if isinstance(self.content, InputError):
            raise self.content
        if isinstance(self.content, list):
            return self.content
        # A PDF's name gives the time of one of its sheets at most.
        frames = self.probe.read_image(self.content, "" if self.page else PurePath(self.source).name)
        if len(frames) == 1 and is_crop(self.content):
            return [with_origin(frames[0], self.content)]
        return frames


def file_of(source: str) -> Path | None:
    """The file that a row's `source` names, or the archive that holds it."""
    return next((path for path in (Path(source), *Path(source).parents) if os.path.isfile(path)), None)  # noqa: PTH113


def read_files(files: Iterable[Path], probe: Probe = DEFAULT_PROBE) -> Iterator[Part]:
    return (part for file in files for part in read_file(file, probe))


def read_file(path: Path, probe: Probe = DEFAULT_PROBE) -> Iterator[Part]:
    if path.exists() and not path.is_file():
        return iter([Part(printable(path), None, InputError("not a regular file"))])
    campaign = _campaign(PurePath(os.path.normpath(path.absolute())))
    return read_stream(lambda: path.open("rb"), Part(printable(path), campaign, probe=probe))


def read_bytes(name: str, content: bytes, probe: Probe = DEFAULT_PROBE) -> Iterator[Part]:
    """As `read_file`, for a file that is in memory. No file of that name is opened."""
    return read_stream(lambda: io.BytesIO(content), Part(name, _campaign(PurePath(name)), probe=probe))


def read_stream(open_file: Callable[[], IO[bytes]], origin: Part, depth: int = 0) -> Iterator[Part]:
    """Never raises for a bad file: the fault is its last part."""
    try:
        with reporting_damage(), open_file() as file:
            head = file.read(HEAD_BYTES)
            file.seek(0)
            yield from _reader_for(head, origin)(file, origin, depth)
    except InputError as fault:
        yield replace(origin, content=fault)


Reader = Callable[[IO[bytes], Part, int], Iterator[Part]]


def _reader_for(head: bytes, origin: Part) -> Reader:
    if reader := next((reader for matches, reader in READERS if matches(head)), None):
        return reader
    for raw in origin.probe.raw_formats:
        if raw.matches(head) or origin.source.lower().endswith(raw.suffix):
            return partial(_read_raw, raw)
    return _read_image


def _read_image(file: IO[bytes], origin: Part, depth: int) -> Iterator[Part]:
    data = file.read(MAX_IMAGE_BYTES + 1)
    if len(data) > MAX_IMAGE_BYTES:
        raise InputError(f"the file is over {MAX_IMAGE_BYTES >> 20} MB, far more than a sheet")
    yield replace(origin, content=data)


def _read_raw(raw: RawFormat, file: IO[bytes], origin: Part, depth: int) -> Iterator[Part]:
    run: list[Frame] = []
    faults = []
    with _seeking_quickly(file, depth) as quick:
        try:
            for frame in raw.read(quick):
                run.append(frame)
                if len(run) == FRAMES_IN_A_PART:
                    yield replace(origin, content=run)
                    run = []
        except InputError as fault:  # the frames before a cut are good
            faults.append(replace(origin, content=fault))
    if run:
        yield replace(origin, content=run)
    yield from faults


@contextmanager
def _seeking_quickly(file: IO[bytes], depth: int) -> Iterator[IO[bytes]]:
    """Each step back in an archive's member would unpack it again from its start."""
    if not depth:
        yield file
        return
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(file, copy)
        copy.seek(0)
        yield copy


def _read_pdf(file: IO[bytes], origin: Part, depth: int) -> Iterator[Part]:
    with _seeking_quickly(file, depth) as quick:
        for page, member in enumerate(pdf_members(quick), 1):
            yield from read_stream(member.open, replace(origin, page=page), depth + 1)


def _read_archive(
    members: Callable[[IO[bytes]], Iterator[Member]], file: IO[bytes], origin: Part, depth: int
) -> Iterator[Part]:
    if depth >= MAX_NESTING:
        raise InputError(f"archives are nested more than {MAX_NESTING} deep; unpack the outer ones")
    stem = re.sub(r"(\.tar)?\.[a-z]\w*$", "", PurePath(origin.source).name, flags=re.IGNORECASE)
    in_campaigns = "campaigns" in PurePath(origin.source).parts[:-2]
    for member in members(file):
        inner = PurePath(member.name)
        if not is_clutter(inner) and not is_companion(inner):
            campaign = origin.campaign if in_campaigns else _campaign(stem / inner)
            yield from read_stream(
                member.open,
                Part(f"{origin.source}/{printable(inner)}", campaign, probe=origin.probe),
                depth + 1,
            )


READERS: tuple[tuple[Callable[[bytes], bool], Reader], ...] = (
    (lambda head: head.startswith(b"\x89PNG"), _read_image),
    (lambda head: head.startswith(b"%PDF"), _read_pdf),
    (is_zip, partial(_read_archive, zip_members)),
    (is_tar, partial(_read_archive, tar_members)),
)


def _campaign(path: PurePath) -> str | None:
    """The folder below the last one named `campaigns`, else the file's own folder."""
    folders = path.parts[:-1]
    below = [inner for outer, inner in pairwise(folders) if outer == "campaigns"]
    name = below[-1] if below else path.parent.name
    return printable(PurePath(name)) if name else None
