"""The particle table's columns. The writers and the docs come from here; gx/ holds their bounds."""

from collections.abc import Sequence

from cloudhabit.core.tables.columns import COUNT, NUMBER, TEXT, TIME, TRUTH, Column
from cloudhabit.particles.probes.known import PROBES

TABLE_FORMAT = 1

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
    Column("focus", NUMBER, "1", "variance of the Laplacian of the grey levels; low is blurred"),
    Column("contrast", NUMBER, "1", "standard deviation of the grey levels"),
    Column("outlines", COUNT, "1", "how many outlines the frame holds"),
    Column("edge_pixels", COUNT, "1", "the count of Canny edge pixels"),
)
MEASURES = SHAPE + IMAGE
FLAG = Column("flag", TEXT, "", "why the row is doubtful; several reasons are joined by `;`")
FLAGS = {
    "no_particle": "nothing stands out from the background, so the measures are empty",
    "resized": "a resized or recompressed picture of unknown scale, so sizes and shape measures are empty",
    **{
        probe.foreign_flag: "the picture is not from the probe; it is not measured, and no habit is favoured"
        for probe in PROBES.values()
    },
    "cut_off": "the particle touches 10 % or more of the frame's border",
    "low_confidence": "no habit reaches a probability of 0.5",
    "lossy": "its sheet is a JPEG copy, so the grey levels and the measures are a little off",
    "no_background": "the raw file held no background frame to correct this one with",
}
EXTRACTED = (*FRAME, *MEASURES, FLAG)


def habit_columns(classes: Sequence[str]) -> tuple[Column, ...]:
    return (
        Column("habit", TEXT, "", "the likeliest habit"),
        Column("confidence", NUMBER, "1", "its probability"),
        *(Column(f"p_{name}", NUMBER, "1", f"the probability of {name}") for name in classes),
        Column("model", TEXT, "", "the model's name and the start of its weights' SHA-256"),
    )
