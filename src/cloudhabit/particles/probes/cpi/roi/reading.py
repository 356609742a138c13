"""The frames of a `.roi` file, each corrected with the background nearest in time."""

import hashlib
from bisect import bisect
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import IO

import numpy as np

from cloudhabit.particles.frames import Frame
from cloudhabit.particles.probes.cpi.roi.blocks import CutShortError, Region, regions
from cloudhabit.particles.probes.cpi.roi.levels import corrected, stretched


def read_roi(file: IO[bytes]) -> Iterator[Frame]:
    """Stream a seekable file. One that is cut short raises after its last whole frame; a misfit, at once."""
    backgrounds = _backgrounds(file)
    # Two, because frames out of order can alternate between neighbours.
    pixels_of = lru_cache(2)(lambda background: background.pixels(file))
    for region in regions(file):
        if region.is_background:
            continue
        raw = region.pixels(file)
        if background := _nearest(backgrounds, region):
            behind = pixels_of(background)[region.y - background.y :, region.x - background.x :]
            counts = corrected(raw, behind[: region.height, : region.width])
        else:
            counts = raw.astype(np.float32)
        yield Frame(
            _particle_id(region, raw),
            stretched(counts, region.pixel_bytes),
            region.x,
            region.y,
            region.time,
            "roi",
            region.opens_exposure,
            flags=() if background else ("no_background",),
        )


def _backgrounds(file: IO[bytes]) -> list[Region]:
    """A first pass over the headers alone, since the nearest background may come after a frame."""
    found = []
    with suppress(CutShortError):
        for region in regions(file):
            if region.is_background:
                found.append(region)
    return sorted(found, key=lambda background: background.time)


def _nearest(backgrounds: list[Region], region: Region) -> Region | None:
    after = bisect(backgrounds, region.time, key=lambda background: background.time)
    usable = [near for near in backgrounds[max(after - 1, 0) : after + 1] if _covers(near, region)]
    return min(usable, key=lambda background: abs(background.time - region.time), default=None)


def _covers(background: Region, region: Region) -> bool:
    return (
        background.pixel_bytes == region.pixel_bytes
        and 0 <= region.x - background.x <= background.width - region.width
        and 0 <= region.y - background.y <= background.height - region.height
    )


def _particle_id(region: Region, raw: np.ndarray) -> str:
    """From the raw counts, so a better correction renames nothing. The offset tells exact repeats apart."""
    digest = hashlib.sha256(f"{region.time.isoformat()} {region.offset} {region.width}".encode())
    digest.update(raw.data)
    return f"{digest.hexdigest()[:16]}-{region.x}-{region.y}"
