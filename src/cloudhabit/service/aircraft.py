"""Uploaded aircraft files. Their readers take paths, and some need the date in a file's name."""

import os
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from cloudhabit.errors import InputError
from cloudhabit.particles.aircraft.join import State, read_state
from cloudhabit.service.schemas import Options
from cloudhabit.service.uploads import Upload, save_upload

MAX_NAME_BYTES = 200


def check_offset_given(aircraft: Sequence[Upload], options: Options) -> None:
    if aircraft and options.utc_offset is None:
        raise InputError(
            "Aircraft files are in UTC, and the probe's clock may not be. Give utc_offset: the hours that "
            "it is ahead of UTC, such as -5, or 0 if it runs on UTC"
        )


def saved_aircraft_files(names: Sequence[str], folder: Path) -> list[Path]:
    """Each has a numbered folder, since two may have one name."""
    return [folder / str(number) / _safe_name(name) for number, name in enumerate(names)]


def _safe_name(name: str) -> str:
    plain = re.sub(r'[\x00-\x1f/\\:*?"<>|]', "_", name).encode(errors="replace")
    return plain[:MAX_NAME_BYTES].decode(errors="ignore").rstrip(". ") or "upload"


def save_aircraft_files(files: Sequence[Upload], folder: Path) -> list[Path]:
    paths = saved_aircraft_files([file.name for file in files], folder)
    for file, path in zip(files, paths, strict=True):
        path.parent.mkdir(parents=True)
        save_upload(file, path)
    return paths


def read_aircraft_files(paths: Sequence[Path]) -> State | None:
    """A fault names the upload, and not the service's folders."""
    try:
        return read_state(paths) if paths else None
    except InputError as fault:
        message = str(fault)
        for path in paths:
            message = message.replace(f"{path.parent}{os.sep}", "")
        raise InputError(message) from None


def read_aircraft_uploads(files: Sequence[Upload]) -> State | None:
    if not files:
        return None
    with tempfile.TemporaryDirectory() as scratch:
        return read_aircraft_files(save_aircraft_files(files, Path(scratch)))
