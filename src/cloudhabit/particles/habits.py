"""The nine habits of Przybylo et al. (2022), and the names that people give them."""

from collections.abc import Sequence

from cloudhabit.spreadsheets import plain

TASK = "habit"
HABITS = (
    "aggregate",
    "budding_rosette",
    "bullet_rosette",
    "column",
    "compact_irregular",
    "fragment",
    "plate",
    "rimed",
    "sphere",
)
# The names of COCPIT's label folders, in the singular.
COCPIT_NAMES = {
    "agg": "aggregate",
    "budding": "budding_rosette",
    "bullet": "bullet_rosette",
    "compact_irreg": "compact_irregular",
    "planar_polycrystal": "plate",
    "rimed_agg": "rimed",
}


def class_named(name: str, classes: Sequence[str]) -> str | None:
    """The class that `name` means, whatever its case, spacing or number."""
    known = {old: new for old, new in COCPIT_NAMES.items() if new in classes}
    known |= {plain(own): own for own in classes}
    return known.get(plain(name)) or known.get(plain(name).removesuffix("s"))
