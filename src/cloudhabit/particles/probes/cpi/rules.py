"""A pre-labeller after the paper's PICT: a habit from thresholds on geometry, with no training.

The paper does not list its thresholds. These follow the habits' definitions.
"""

from collections.abc import Mapping

from cloudhabit.particles.probes.cpi.images import PIXEL_SIZE_UM


def habit_by_rules(measures: Mapping[str, float]) -> str:
    """`measures` come from `Probe.measure`."""
    if not measures or measures["cutoff"] > 0.25:
        return "fragment"
    size, solidity = measures["d_max_um"], measures["solidity"]
    if measures["area_ratio"] > 0.82 and measures["aspect_ratio"] > 0.9:
        return "sphere"
    # A sharp outline has edge pixels all along it.
    if size < 45 or measures["edge_pixels"] * PIXEL_SIZE_UM < 0.35 * measures["hull_perimeter_um"]:
        return "fragment"
    if measures["aspect_ratio"] < 0.55 and solidity > 0.75:
        return "column"
    if solidity > 0.95 and size > 90:
        return "plate"
    if size < 260 and solidity > 0.84:
        return "compact_irregular"
    if size < 260:
        return "budding_rosette" if solidity > 0.66 else "bullet_rosette"
    return "rimed" if solidity > 0.82 else "aggregate" if solidity > 0.55 else "bullet_rosette"
