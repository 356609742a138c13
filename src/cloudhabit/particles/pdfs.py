"""The sheets that a PDF holds."""

import io
import threading
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from typing import IO

from cloudhabit.core.archives import Member
from cloudhabit.errors import InputError
from cloudhabit.particles.frames import MAX_PIXELS

_in_pdfium = threading.RLock()  # it is not safe across threads, even on different files


def pdf_members(file: IO[bytes]) -> Iterator[Member]:
    """The pictures that a PDF embeds, pixel for pixel. Drawing its pages would resample them."""
    import pypdfium2 as pdfium  # slow to import, and seldom needed

    def as_file(index: int) -> IO[bytes]:
        try:
            with _in_pdfium, closing(document[index]) as page:
                return _only_picture(list(page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE])))
        except pdfium.PdfiumError as error:
            raise InputError(f"the page's picture is damaged ({error}); copy the file again") from None

    try:
        with _in_pdfium:
            pages = len(document := pdfium.PdfDocument(file))
    except pdfium.PdfiumError as error:
        raise InputError(f"the PDF is damaged or locked ({error}); copy it again") from None
    try:
        yield from (Member(f"page {index + 1}", partial(as_file, index)) for index in range(pages))
    finally:
        with _in_pdfium:
            document.close()


def _only_picture(pictures: list) -> IO[bytes]:
    if len(pictures) != 1:
        raise InputError(f"the page holds {len(pictures)} pictures, not one sheet; export the sheets as PNG")
    width, height = pictures[0].get_px_size()
    if width * height > MAX_PIXELS:
        raise InputError(f"the picture has over {MAX_PIXELS:,} pixels, far more than a sheet")
    pictures[0].get_bitmap().to_pil().save(buffer := io.BytesIO(), "BMP")
    buffer.seek(0)
    return buffer
