"""The probe's raw `.roi` files."""

from cloudhabit.particles.roi.blocks import looks_like_roi
from cloudhabit.particles.roi.reading import read_roi

__all__ = ["looks_like_roi", "read_roi"]
