"""Files that hold other files: zip and tar archives, and PDFs of sheets."""

import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath
from typing import IO

from cloudhabit.errors import InputError
from cloudhabit.files import natural_order
from cloudhabit.particles.pictures import MAX_PIXELS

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
        raise InputError(f"the archive unpacks to over {MAX_EXPANSION} times its size, which sheets never do")


def _inside(name: str) -> str:
    path = PurePosixPath(name.replace("\\", "/"))
    if path.is_absolute() or ".." in path.parts:
        raise InputError(
            f"the archive's member '{name}' points outside it; pack it again with relative names"
        )
    return str(path)


def pdf_members(file: IO[bytes]) -> Iterator[Member]:
    """The pictures that a PDF embeds, pixel for pixel. Drawing its pages would resample them."""
    import pypdfium2 as pdfium  # slow to import, and seldom needed

    def as_file(pictures: list) -> IO[bytes]:
        if len(pictures) != 1:
            raise InputError(
                f"the page holds {len(pictures)} pictures, not one sheet; export the sheets as PNG"
            )
        width, height = pictures[0].get_px_size()
        if width * height > MAX_PIXELS:
            raise InputError(f"the picture has over {MAX_PIXELS:,} pixels, far more than a sheet")
        buffer = io.BytesIO()
        try:
            pictures[0].get_bitmap().to_pil().save(buffer, "BMP")
        except pdfium.PdfiumError as error:
            raise InputError(f"the page's picture is damaged ({error}); copy the file again") from None
        buffer.seek(0)
        return buffer

    try:
        with closing(pdfium.PdfDocument(file)) as document:
            for index in range(len(document)):
                with closing(document[index]) as page:
                    pictures = list(page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE]))
                    yield Member(f"page {index + 1}", partial(as_file, pictures))
    except pdfium.PdfiumError as error:
        raise InputError(f"the PDF is damaged or locked ({error}); copy it again") from None
