"""The probe's raw `.roi` files."""

from cloudhabit.particles.probes.cpi.roi.blocks import looks_like_roi
from cloudhabit.particles.probes.cpi.roi.reading import read_roi

__all__ = ["looks_like_roi", "read_roi"]
