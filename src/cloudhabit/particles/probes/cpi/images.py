"""The frames in a picture file: those of a CPIview sheet, or one loose particle."""

from collections.abc import Sequence
from datetime import datetime

import numpy as np

from cloudhabit.errors import InputError
from cloudhabit.particles.frames import Frame, content_id
from cloudhabit.particles.outline import MIN_DEPTH_LEVELS
from cloudhabit.particles.probes.cpi import lossy, sheets
from cloudhabit.particles.probes.cpi.clock.times import read_clock, time_in_name
from cloudhabit.particles.probes.cpi.palette import LEVEL_OF_LUMA, PAPER_LUMA
from cloudhabit.particles.probes.cpi.pictures import Colouring, Picture, decode, jpeg_luma
from cloudhabit.particles.probes.cpi.resizing import shows_resizing

PIXEL_SIZE_UM = 2.3
CAMERA_SIDE = 1024
MIN_PAPER_LEVEL = 245
MIN_PHOTO_PX = 32  # a smaller picture is a speck's frame, with too little in it to judge


def frames_in_image(data: bytes, name: str) -> list[Frame]:
    """The frames of a sheet, or the one frame of a single-particle picture."""
    picture = decode(data)
    if not _looks_like_sheet(picture):
        return [_loose_frame(picture, time_in_name(name))]
    _check_size(picture)
    flags: tuple[str, ...]
    if (luma := jpeg_luma(data)) is None:
        sheet, boxes, flags = _exact_levels(picture), None, ()
    else:
        sheet, boxes = lossy.mend(luma, None if picture.colouring is Colouring.GREY else picture.levels)
        flags = ("lossy",)
    sheet_id, cut = content_id(sheet), sheets.cut_frames(sheet, boxes)
    times, stamped = read_clock(sheet, [box for box, _ in cut], name)
    # Some versions of CPIview print no stamps at all.
    opens: Sequence[bool | None] = stamped if any(stamped) else [None] * len(cut)
    return [
        Frame(f"{sheet_id}-{box.x}-{box.y}", levels, box.x, box.y, *when, first, flags=flags)
        for (box, levels), when, first in zip(cut, times, opens, strict=True)
    ]


def _loose_frame(picture: Picture, time: datetime | None) -> Frame:
    levels = picture.levels
    return Frame(
        f"{content_id(levels)}-0-0",
        levels,
        time=time,
        time_source="file_name" if time else None,
        loose=True,
        doubtful=not picture.surely_cpi and max(levels.shape) >= MIN_PHOTO_PX,
        resized=picture.colouring is Colouring.RESAMPLED or shows_resizing(levels),
        foreign=picture.colouring is Colouring.FOREIGN
        or max(levels.shape) > CAMERA_SIDE
        or np.ptp(levels) < MIN_DEPTH_LEVELS,  # CPIview spreads even an empty frame over far more
    )


def _looks_like_sheet(picture: Picture) -> bool:
    """A page of paper with a line of text across its top."""
    height, width = picture.levels.shape
    if width < 300 or height < 100 or picture.colouring is Colouring.FOREIGN:
        return False
    header = picture.levels[: round(sheets.HEADER_HEIGHT * width / sheets.SHEET_SHAPE[1])]
    if np.mean(header >= MIN_PAPER_LEVEL) < 0.6:
        return False
    strokes = np.count_nonzero(np.diff(header < 160, axis=1), axis=1).max()
    return bool(strokes >= 20) or (height, width) == sheets.SHEET_SHAPE


def _check_size(picture: Picture) -> None:
    """Refuse a sheet whose frames would come out with the wrong size."""
    height, width = picture.levels.shape
    if (height, width) != sheets.SHEET_SHAPE:
        raise InputError(
            f"the sheet is {width} × {height} pixels, not 792 × 1024, so it was resized or cropped "
            "and its scale is unknown; use the file that CPIview wrote"
        )


def _exact_levels(picture: Picture) -> np.ndarray:
    header, paper = picture.levels[: sheets.HEADER_HEIGHT], sheets.paper_level(picture.levels)
    if np.mean((header != paper) & (header != 0)) > 0.01:
        raise InputError(
            "the sheet went through lossy compression, and is no JPEG file that could be mended; "
            "use the file that CPIview wrote"
        )
    turned_grey = picture.colouring is Colouring.GREY and paper == PAPER_LUMA
    return LEVEL_OF_LUMA[picture.levels] if turned_grey else picture.levels
