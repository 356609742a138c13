"""Writes `.roi` files from the published layout, field by field and apart from the reader."""

import struct

import numpy as np

PARTICLE_3V, BACKGROUND_3V, PARTICLE_V1, BACKGROUND_V1 = 0x59, 0x13, 0x8441, 0x8403
CAMERA_SHAPE = (96, 128)


def file_header(year=2020, month=2, shape=CAMERA_SHAPE):
    return struct.pack("<5H", 25, year, month, shape[1], shape[0]) + b"simulated".ljust(70, b"\0")


def exposure(time, regions, kind=PARTICLE_3V, millisecond=None):
    """A frame's header and its regions, each given as (x, y, pixels)."""
    body = b"".join(_region(*region) for region in regions)
    header = bytearray(104)
    struct.pack_into("<HIHHI", header, 0, 0xA3D5, 104, 25, len(regions), len(body))
    struct.pack_into("<4B", header, 14, time.day, time.hour, time.minute, time.second)
    struct.pack_into("<2H", header, 18, millisecond or time.microsecond // 1000, kind)
    return bytes(header) + body


def background(time, pixels, kind=BACKGROUND_3V):
    return exposure(time, [(0, 0, pixels)], kind)


def housekeeping(marker):
    """A block full of bytes that look like the other blocks' markers."""
    size = {0x484B: 166, 0xA1D9: 180}.get(marker, 106)
    start = struct.pack("<HH", marker, 83) if marker == 0x484B else struct.pack("<HI", marker, size)
    return (start + b"\xd5\xa3\xe6\xb2" * 50)[:size]


def _region(x, y, pixels):
    height, width = pixels.shape
    header = bytearray(54)
    struct.pack_into("<HIH", header, 0, 0xB2E6, 54, 25)
    struct.pack_into("<4Hh", header, 8, x, y, x + width - 1, y + height - 1, pixels.itemsize)
    return bytes(header) + pixels.tobytes()


def beam(shape=CAMERA_SHAPE):
    """A background that is twice as bright on the right, with fringes."""
    y, x = np.indices(shape)
    return (100 + 100 * x / shape[1] + 20 * np.sin(y / 2)).astype(np.uint8)


def disc(light, x, y, side=41, radius=10, transmission=0.2):
    """The region at (x, y) with the shadow of a disc in its middle."""
    down, across = np.indices((side, side)) - side // 2
    shade = np.where(np.hypot(down, across) <= radius, transmission, 1)
    return x, y, np.rint(light[y : y + side, x : x + side] * shade).astype(light.dtype)
