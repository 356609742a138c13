"""The sheets that a PDF holds."""

import io
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from typing import IO

from cloudhabit.core.archives import Member
from cloudhabit.errors import InputError
from cloudhabit.particles.frames import MAX_PIXELS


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
