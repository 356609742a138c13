"""The nine habits of Przybylo et al. (2022), and the names that people give them."""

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
