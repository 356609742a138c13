"""Reading zip and tar archives in place, with their limits checked first."""

import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath
from typing import IO

from cloudhabit.core.files import natural_order
from cloudhabit.errors import InputError

MAX_MEMBERS = 2_000_000
# Raw files and BMP sheets shrink about 20 times at most. Only a bomb unpacks to far more.
MAX_EXPANSION = 200
ALWAYS_UNPACKED_BYTES = 256 * 2**20
DAMAGE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    NotImplementedError,
    OSError,
)


@dataclass(frozen=True)
class Member:
    name: str
    open: Callable[[], IO[bytes]]  # works until the next member is asked for


@contextmanager
def reporting_damage() -> Iterator[None]:
    try:
        yield
    except DAMAGE as error:
        cause = getattr(error, "strerror", None) or f"it is damaged or cut short ({error}); copy it again"
        raise InputError(f"cannot be read: {cause}") from None


def is_zip(head: bytes) -> bool:
    return head.startswith(b"PK")


def is_tar(head: bytes) -> bool:
    return head[257:262] == b"ustar" or head.startswith((b"\x1f\x8b", b"BZh", b"\xfd7zXZ"))


def zip_members(file: IO[bytes]) -> Iterator[Member]:
    allowance = _allowance(file)
    with zipfile.ZipFile(file) as archive:
        entries = sorted(
            (entry for entry in archive.infolist() if not entry.is_dir()),
            key=lambda entry: natural_order(entry.filename),
        )
        _check_size(len(entries), sum(entry.file_size for entry in entries), allowance)
        if any(entry.flag_bits & 1 for entry in entries):
            raise InputError("the archive is encrypted; unpack it first")
        for entry in entries:
            yield Member(_inside(entry.filename), partial(archive.open, entry))


def tar_members(file: IO[bytes]) -> Iterator[Member]:
    """In the stored order, for a compressed tar can only be read quickly from front to back."""
    allowance, unpacked = _allowance(file), 0
    with tarfile.open(fileobj=file) as archive:
        for count, entry in enumerate(archive, 1):
            unpacked += entry.size
            _check_size(count, unpacked, allowance)
            if entry.isfile():
                yield Member(_inside(entry.name), partial(archive.extractfile, entry))  # type: ignore[arg-type]
        # tarfile takes a cut between two members for the end, which is really marked by zeros.
        archive.fileobj.seek(archive.offset)
        if archive.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise EOFError("no end marker")


def _allowance(file: IO[bytes]) -> int:
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    return max(size * MAX_EXPANSION, ALWAYS_UNPACKED_BYTES)


def _check_size(members: int, unpacked: int, allowance: int) -> None:
    if members > MAX_MEMBERS:
        raise InputError(f"the archive holds over {MAX_MEMBERS:,} files; split it")
    if unpacked > allowance:
        raise InputError(
            f"the archive unpacks to over {MAX_EXPANSION} times its size, which pictures never do"
        )


def _inside(name: str) -> str:
    path = PurePosixPath(name.replace("\\", "/"))
    if path.is_absolute() or ".." in path.parts:
        raise InputError(
            f"the archive's member '{name}' points outside it; pack it again with relative names"
        )
    return str(path)
