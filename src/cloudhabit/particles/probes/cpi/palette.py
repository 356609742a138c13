"""CPIview's black-blue-white palette, whose index is the probe's grey level."""

import numpy as np

SATURATED = 255
PAPER = 254
INK = 0


def _ramp(start: int, end: int) -> np.ndarray:
    return np.clip((np.arange(256) - start) * 255 / (end - start), 0, 255)


_RAMPS = np.stack([np.ceil(_ramp(192, 255)), np.ceil(_ramp(96, 255)), np.floor(_ramp(0, 188))], axis=1)
PALETTE = np.vstack([_RAMPS[:SATURATED], (255, 255, 0)]).astype(np.uint8)

# R + G + B rises with every level, so the sum alone names the level.
_LEVEL_OF_SUM = np.abs(np.arange(766)[:, None] - _RAMPS.sum(axis=1)).argmin(axis=1).astype(np.uint8)


# An editor's conversion to grey gives each colour's luma, which bends the scale.
_LUMA = _RAMPS @ (0.299, 0.587, 0.114)
PAPER_LUMA = round(_LUMA[PAPER])
LEVEL_OF_LUMA = np.rint(np.interp(np.arange(256), _LUMA, np.arange(256))).astype(np.uint8)
LEVEL_OF_LUMA[PAPER_LUMA] = PAPER


def levels_of(colours: np.ndarray) -> np.ndarray:
    """The grey level of each RGB colour; exact for the palette's own colours."""
    red, green, blue = np.moveaxis(colours.astype(np.int16), -1, 0)
    yellowish = red > blue + 16
    return np.where(yellowish, np.uint8(SATURATED), _LEVEL_OF_SUM[red + green + blue])


def distance_from_palette(colours: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """How far each colour lies from that of its level, in counts of the worst channel."""
    # Some sheets draw saturation in white, so its blue channel may hold anything.
    gap = np.abs(colours.astype(np.int16) - PALETTE[levels])
    gap[levels == SATURATED, 2] = 0
    return gap.max(axis=-1)
