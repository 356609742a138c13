"""The layout of a `.roi` file: a header, then blocks, little-endian and without padding."""

import io
import struct
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import IO, NamedTuple

import numpy as np

from cloudhabit.errors import InputError

FILE_HEADER = struct.Struct("<2x4H70x")  # year, month, the camera's width and height
EXPOSURE_HEADER = struct.Struct("<I2xH4x4B2H82x")  # size, regions, day, hour, minute, second, ms, type
REGION_HEADER = struct.Struct("<I2x4Hh36x")  # size, left, top, right, bottom (inclusive), bytes a pixel
MARKER, WORD, SIZE = struct.Struct("<H"), struct.Struct("<H"), struct.Struct("<I")
EXPOSURE, REGION = 0xA3D5, 0xB2E6
SIZED_HOUSEKEEPING = {0xA1D6, 0xA2D6, 0xA1D7, 0xA1D8}
HAWKEYE_HOUSEKEEPING, HAWKEYE_BYTES = 0xA1D9, 180
CPI_3V_HOUSEKEEPING, CPI_3V_WORDS = 0x484B, 83
HOUSEKEEPING_BYTES = range(8, 1025)  # the known ones have 98 to 118
IMAGE_PRESENT, BACKGROUND = 0b01, 0b11
YEARS = range(1990, 2101)
MAX_CAMERA_SIDE = 2048


class CutShortError(InputError):
    """The file fits the format as far as it goes."""


class FileHeader(NamedTuple):
    year: int
    month: int
    width: int
    height: int


class Exposure(NamedTuple):
    time: datetime
    is_background: bool
    regions: int


@dataclass(frozen=True)
class Region:
    """A rectangle of the camera's frame whose pixels the probe stored."""

    offset: int  # of the pixels
    x: int
    y: int
    width: int
    height: int
    pixel_bytes: int
    time: datetime
    is_background: bool
    opens_exposure: bool = False

    @property
    def size_bytes(self) -> int:
        return self.width * self.height * self.pixel_bytes

    def pixels(self, file: IO[bytes]) -> np.ndarray:
        file.seek(self.offset)
        return np.frombuffer(file.read(self.size_bytes), f"<u{self.pixel_bytes}").reshape(self.height, -1)


def looks_like_roi(head: bytes) -> bool:
    """The format has no signature, but few other files begin with a year, a month and a camera's size."""
    if len(head) < FILE_HEADER.size:
        return False
    year, month, width, height = FILE_HEADER.unpack_from(head)
    return (
        year in YEARS and 1 <= month <= 12 and 0 < width <= MAX_CAMERA_SIDE and 0 < height <= MAX_CAMERA_SIDE
    )


def regions(file: IO[bytes]) -> Iterator[Region]:
    """Every whole region, without its pixels. The caller may move about the file in between.

    Markers also occur by chance among pixels, so each block is found from the length of the last.
    """
    end = file.seek(0, io.SEEK_END)
    header = _file_header(file)
    offset, exposure, first_day, awaited, opening = FILE_HEADER.size, None, None, 0, False
    while offset < end:
        file.seek(offset)
        (marker,) = _unpack(file, MARKER, offset)
        if marker == EXPOSURE:
            exposure = _exposure(file, offset, header, first_day)
            first_day, awaited, opening = first_day or exposure.time.day, exposure.regions, True
            offset += MARKER.size + EXPOSURE_HEADER.size
        elif marker == REGION:
            region = _region(file, offset, header, exposure)
            offset, awaited = _within(region.offset + region.size_bytes, end, offset), awaited - 1
            yield replace(region, opens_exposure=True) if opening else region
            opening = False
        else:
            offset = _within(offset + _housekeeping_bytes(file, offset, marker), end, offset)
    if awaited > 0:
        raise _cut_short(offset)


def _file_header(file: IO[bytes]) -> FileHeader:
    file.seek(0)
    if not looks_like_roi(head := file.read(FILE_HEADER.size)):
        raise _misfit(0, "there is no 80-byte header with a year, a month and the camera's size")
    return FileHeader(*FILE_HEADER.unpack(head))


def _exposure(file: IO[bytes], offset: int, header: FileHeader, first_day: int | None) -> Exposure:
    size, count, day, hour, minute, second, millisecond, kind = _unpack(file, EXPOSURE_HEADER, offset)
    if size != MARKER.size + EXPOSURE_HEADER.size:
        raise _misfit(offset, f"a frame's header claims {size} bytes, not 104")
    # Only the file's header has the month. A day far from the first one lies across a month's end.
    turned = round(((first_day or day) - day) / 30)
    year, month = divmod(header.year * 12 + header.month - 1 + turned, 12)
    try:
        # The probe's milliseconds can pass 999.
        time = datetime(year, month + 1, day, hour, minute, second) + timedelta(milliseconds=millisecond)
    except ValueError:
        stamp = f"{year}-{month + 1:02}-{day:02} {hour:02}:{minute:02}:{second:02}"
        raise _misfit(offset, f"a frame has the impossible time {stamp}") from None
    return Exposure(time, kind & BACKGROUND == BACKGROUND, count if kind & IMAGE_PRESENT else 0)


def _region(file: IO[bytes], offset: int, header: FileHeader, exposure: Exposure | None) -> Region:
    size, left, top, right, bottom, depth = _unpack(file, REGION_HEADER, offset)
    if exposure is None:
        raise _misfit(offset, "a region comes before any frame's header")
    if size != MARKER.size + REGION_HEADER.size:
        raise _misfit(offset, f"a region's header claims {size} bytes, not 54")
    if not (left <= right <= header.width and top <= bottom <= header.height):
        raise _misfit(
            offset,
            f"a region from ({left}, {top}) to ({right}, {bottom}) is not inside the camera's "
            f"{header.width} × {header.height} pixels",
        )
    if abs(depth) not in (1, 2, 4):
        raise _misfit(offset, f"a region claims {depth} bytes a pixel")
    width, height = right - left + 1, bottom - top + 1
    return Region(offset + size, left, top, width, height, abs(depth), exposure.time, exposure.is_background)


def _housekeeping_bytes(file: IO[bytes], offset: int, marker: int) -> int:
    if marker == HAWKEYE_HOUSEKEEPING:
        return HAWKEYE_BYTES
    if marker == CPI_3V_HOUSEKEEPING and _unpack(file, WORD, offset) == (CPI_3V_WORDS,):
        return 2 * CPI_3V_WORDS
    if marker in SIZED_HOUSEKEEPING and (size := _unpack(file, SIZE, offset)[0]) in HOUSEKEEPING_BYTES:
        return size
    raise _misfit(offset, f"0x{marker:04X} begins no known block")


def _unpack(file: IO[bytes], layout: struct.Struct, block_offset: int) -> tuple[int, ...]:
    if len(data := file.read(layout.size)) < layout.size:
        raise _cut_short(block_offset)
    return layout.unpack(data)


def _within(block_end: int, file_end: int, block_offset: int) -> int:
    if block_end > file_end:
        raise _cut_short(block_offset)
    return block_end


def _cut_short(offset: int) -> CutShortError:
    return CutShortError(
        f"the file is cut short in the block at offset {offset}; the frames before it were read. "
        "If this is a copy, fetch it again"
    )


def _misfit(offset: int, cause: str) -> InputError:
    return InputError(
        f"the file does not fit the .roi format at offset {offset}: {cause}. "
        "Fetch it again, or export its sheets with CPIview"
    )
