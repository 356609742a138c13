"""Files that can be made again, kept in the user's cache folder."""

import hashlib
import os
import time
from contextlib import suppress
from pathlib import Path

from cloudhabit import __version__

KEEP_S = 14 * 24 * 3600
KEEP_FILES = 24


def cached_path(suffix: str, *inputs: object) -> Path:
    """Where what is made of `inputs` is kept. Files that have long been unused are deleted on the way."""
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "cloudhabit")
    folder.mkdir(0o700, parents=True, exist_ok=True)
    path = folder / f"{hashlib.sha256(repr((__version__, inputs)).encode()).hexdigest()[:24]}{suffix}"
    with suppress(FileNotFoundError):
        os.utime(path)
    with suppress(FileNotFoundError, PermissionError):  # another process may be at work here
        used = sorted(((file.stat().st_mtime, file) for file in folder.iterdir()), reverse=True)
        for rank, (when, file) in enumerate(used):
            if rank >= KEEP_FILES or when < time.time() - KEEP_S:
                file.unlink()
    return path


def fingerprint(*files: Path) -> list[tuple[str, int, int]]:
    """Changes when any of the files does."""
    states = ((file.absolute(), file.stat()) for file in files)
    return [(str(file), state.st_size, state.st_mtime_ns) for file, state in states]
