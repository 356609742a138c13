"""Writing files whole or not at all, and finding the ones that users mean."""

import glob
import json
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import Any

CLUTTER = {"thumbs.db", "desktop.ini", "__macosx"}
# What lies beside the pictures in a folder. These are passed over unless named outright.
COMPANION_SUFFIXES = {".csv", ".dvc", ".html", ".ict", ".json", ".md", ".nc", ".parquet", ".sha256", ".yaml"}


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft's path. The draft takes the place of `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield draft
        draft.replace(path)
    finally:
        _remove(draft)


def remove_drafts(path: Path) -> None:
    """Clear away what killed processes left of their attempts to write `path`."""
    for draft in path.parent.glob(f".*.{glob.escape(path.name)}"):
        if draft.name.removesuffix(path.name).strip(".").isdigit():
            _remove(draft)


def _remove(draft: Path) -> None:
    shutil.rmtree(draft) if draft.is_dir() else draft.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=2) + "\n")


def copy_files(files: Iterable[Path], source: Path, target: Path) -> None:
    """Each goes where it lay below `source`, without its permissions, for it may be read-only."""
    for file in files:
        copy = target / file.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)


def is_clutter(path: PurePath) -> bool:
    """Whether a relative path is hidden, or something that a file manager left behind."""
    return any(part.startswith(".") or part.lower() in CLUTTER for part in path.parts)


def is_companion(path: PurePath) -> bool:
    return path.suffix.lower() in COMPANION_SUFFIXES or path.stem.lower() in ("readme", "license")


def printable(path: PurePath) -> str:
    """A name can hold bytes that are no text, which a table cannot."""
    return path.as_posix().encode(errors="backslashreplace").decode()


def list_files(paths: Iterable[Path]) -> list[Path]:
    """The files named, and those in the folders named."""
    files: list[Path] = []
    for path in paths:
        files += (file for file in files_under(path) if not is_companion(file)) if path.is_dir() else [path]
    return files


def natural_order(name: str) -> tuple[str, str]:
    """A sort key that puts `_70` before `_673`, as the unpadded milliseconds in sheets' names need.

    A JPEG follows its namesakes, so that it is the one found to be a repeat.
    """
    padded = re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), name)
    return re.sub(r"\.jpe?g$", ".~", padded, flags=re.IGNORECASE), name


def files_under(folder: Path) -> Iterator[Path]:
    """Every file below `folder` but clutter, in name order. Each linked folder is entered once."""
    entered = set()
    for parent, folders, names in os.walk(folder, followlinks=True, onerror=_unreadable):
        entered.add(Path(parent).resolve())
        folders[:] = sorted(
            name
            for name in folders
            if not is_clutter(Path(name)) and Path(parent, name).resolve() not in entered
        )
        yield from (
            Path(parent, name) for name in sorted(names, key=natural_order) if not is_clutter(Path(name))
        )


def _unreadable(error: OSError) -> None:
    # os.walk would pass over the folder without a word.
    raise error
