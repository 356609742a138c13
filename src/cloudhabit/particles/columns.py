"""The particle table's columns. The writers and the docs come from here; gx/ holds their bounds."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from cloudhabit.core.tables.columns import COUNT, NUMBER, TEXT, TIME, TRUTH, Column
from cloudhabit.particles.mass import DEFAULT_LAW
from cloudhabit.particles.probes.known import PROBES

if TYPE_CHECKING:
    import pandas as pd

TABLE_FORMAT = 2
MAX_CUTOFF = 0.1
MIN_CONFIDENCE = 0.5
MIN_SHATTERED_FRAMES = 10

FRAME = (
    Column("particle_id", TEXT, "", "a hash of the source's content, and the frame's place in it"),
    Column("source", TEXT, "", "the file, ending in its name"),
    Column("page", COUNT, "1", "the page, if the source is a PDF"),
    Column("campaign", TEXT, "", "the folder below `campaigns`, else the file's own folder"),
    Column("x", COUNT, "1", "the frame's left edge in its source, in pixels"),
    Column("y", COUNT, "1", "the frame's top edge in its source, in pixels"),
    Column("width", COUNT, "1", "the frame's width in pixels"),
    Column("height", COUNT, "1", "the frame's height in pixels"),
    Column("time", TIME, "", "when the frame was taken; in UTC only if the probe clock's offset was given"),
    Column("time_source", TEXT, "", "`stamp`, `exposure` (the stamp before), `file_name`, `header` or `roi`"),
    Column("exposure_frames", COUNT, "1", "how many frames its exposure has; empty if the file does not say"),
    Column("pixel_size_um", NUMBER, "um", "the side of one pixel; empty for a resized picture"),
    Column("small_frame", TRUTH, "", "the frame covers 200 px² or less, which the paper leaves out"),
)
SHAPE = (
    Column("d_max_um", NUMBER, "um", "the diameter of the smallest circle around the outline"),
    Column("length_um", NUMBER, "um", "the long side of the smallest rotated rectangle around it"),
    Column("width_um", NUMBER, "um", "the short side of that rectangle"),
    Column("aspect_ratio", NUMBER, "1", "width / length"),
    Column("area_um2", NUMBER, "um2", "A, the area inside the outline, holes included"),
    Column("perimeter_um", NUMBER, "um", "P, the outline's length"),
    Column("hull_area_um2", NUMBER, "um2", "the area of the convex hull"),
    Column("hull_perimeter_um", NUMBER, "um", "the perimeter of the convex hull"),
    Column("d_equivalent_um", NUMBER, "um", "√(4A/π)"),
    Column("area_ratio", NUMBER, "1", "A / Ac, where Ac is the area of the smallest circle"),
    Column("circularity", NUMBER, "1", "4πA / P²"),
    Column("roundness", NUMBER, "1", "4πA / (hull perimeter)²"),
    Column("solidity", NUMBER, "1", "A / hull area"),
    Column("perimeter_to_area_per_um", NUMBER, "um-1", "P / A"),
    Column("complexity", NUMBER, "1", "10 × (0.1 − √(A·Ac) / P²), after Schmitt and Heymsfield (2014)"),
    Column(
        "extreme_points_um",
        NUMBER,
        "um",
        "standard deviation of the coordinates of the four outermost points",
    ),
    Column("edge_spread_um", NUMBER, "um", "standard deviation of the coordinates of the Canny edge pixels"),
)
IMAGE = (
    Column("cutoff", NUMBER, "1", "the share of the frame's border that the particle touches"),
    Column(
        "sharpness", NUMBER, "1", "how much steeper the outline is than a blur of its size; 0 is a mere blur"
    ),
    Column(
        "focus", NUMBER, "1", "variance of the Laplacian of the grey levels; it falls with the frame's size"
    ),
    Column("contrast", NUMBER, "1", "standard deviation of the grey levels"),
    Column("outlines", COUNT, "1", "how many outlines the frame holds"),
    Column("edge_pixels", COUNT, "1", "the count of Canny edge pixels"),
)
MEASURES = SHAPE + IMAGE
MASS = Column("mass", NUMBER, "kg", f"its mass as ice, by {DEFAULT_LAW.description}")
FLAG = Column("flag", TEXT, "", "why the row is doubtful; several reasons are joined by `;`")
FLAGS = {
    "no_particle": "nothing stands out from the background, so the measures are empty",
    "resized": "a resized or recompressed picture of unknown scale, so sizes and shape measures are empty",
    "scale_assumed": "a picture on its own, whose sizes hold only if it was never resized",
    **{
        probe.foreign_flag: "the picture is not from the probe, so it has no measures, habit or probabilities"
        for probe in PROBES.values()
    },
    "cut_off": "the particle touches 10 % or more of the frame's border",
    "size_lower_bound": "the particle touches the border, however little, so it may be larger than measured",
    "too_small": "the particle is too small for habits to be told apart; it keeps its likeliest one",
    "shattered": "its exposure has ten frames or more, as when a crystal breaks on the inlet",
    "repeated": "another frame nearby shows the same pattern, which is thus no new particle",
    "low_confidence": "no habit reaches a probability of 0.5",
    "lossy": "its sheet is a JPEG copy, so the grey levels and the measures are a little off",
    "no_background": "the raw file held no background frame to correct this one with",
}
# The flags whose frames statistics leave out by default, besides those that are cut off.
ARTEFACT_FLAGS = ("repeated", "shattered", "too_small")
EXTRACTED = (*FRAME, *MEASURES, MASS, FLAG)
# Of rows on their way to a table, whose exposures are yet to be counted.
OPENS_EXPOSURE = Column("opens_exposure", TRUTH, "", "as in `Frame`")


def habit_columns(classes: Sequence[str]) -> tuple[Column, ...]:
    return (
        Column("habit", TEXT, "", "the likeliest habit; empty for a picture that is not from the probe"),
        Column("confidence", NUMBER, "1", "its probability"),
        *(Column(f"p_{name}", NUMBER, "1", f"the probability of {name}") for name in classes),
        Column("model", TEXT, "", "the model's name and the start of its weights' SHA-256"),
    )


def has_flag(flags: pd.Series, wanted: Sequence[str]) -> np.ndarray:
    """Which cells of a `flag` column hold any of `wanted`."""
    holders = [cell for cell in flags.dropna().unique() if not set(wanted).isdisjoint(cell.split(";"))]
    return flags.isin(holders).to_numpy(bool)
