"""The frame: one particle's picture."""

import hashlib
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import numpy as np

MAX_PIXELS = 16_000_000  # of one picture
PARTICLE_ID = r"[0-9a-f]{16}-\d+-\d+"  # a hash of its sheet, and its x and y there


class FrameTime(NamedTuple):
    time: datetime | None  # on the probe's clock, whose zone its files do not give
    source: str | None  # as the column `time_source`


@dataclass(frozen=True)
class Frame:
    particle_id: str
    levels: np.ndarray
    x: int = 0
    y: int = 0
    time: datetime | None = None
    time_source: str | None = None
    opens_exposure: bool | None = None  # it is its exposure's first frame; None if the file does not say
    loose: bool = False  # a picture in a file of its own
    doubtful: bool = False  # it could show anything, so a model may decline it
    resized: bool = False  # its pixels are no longer the probe's, nor perhaps square
    foreign: bool = False  # certainly not from the probe
    flags: tuple[str, ...] = ()
    sheet_end: datetime | None = None  # of a crop: the last time on its sheet


def sheet_of(particle_id: str) -> str:
    return particle_id.partition("-")[0]


def content_id(levels: np.ndarray) -> str:
    """Names a picture by its grey levels, so that every lossless copy has the same name."""
    digest = hashlib.sha256(f"{levels.shape[0]}x{levels.shape[1]}".encode())
    digest.update(np.ascontiguousarray(levels).data)
    return digest.hexdigest()[:16]
