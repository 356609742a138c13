"""The particle table in the columns of COCPIT's campaign databases. docs/cocpit.md lists the differences."""

from pathlib import PurePosixPath

import pyarrow as pa
import pyarrow.compute as pc

from cloudhabit.core.tables.columns import TEXT, TIME

NOT_MEASURED = -999
DECIMALS = 3
# COCPIT's column: ours, and the power of the pixel size that ours is divided by.
GEOMETRY = {
    "perim [pixels]": ("perimeter_um", 1),
    "hull_area [pixels]": ("hull_area_um2", 2),
    "convex_perim [pixels]": ("hull_perimeter_um", 1),
    "blur": ("focus", 0),
    "contours [#]": ("outlines", 0),
    "contrast": ("contrast", 0),
    "cnt_area [pixels]": ("area_um2", 2),
    "circularity": ("circularity", 0),
    "solidity": ("solidity", 0),
    "complexity": ("complexity", 0),
    "equiv_d": ("d_equivalent_um", 1),
    "phi": ("aspect_ratio", 0),
    "extreme_points": ("extreme_points_um", 1),
    "filled_circular_area_ratio": ("area_ratio", 0),
    "roundness": ("roundness", 0),
    "perim_area_ratio": ("perimeter_to_area_per_um", -1),
}


def to_cocpit(table: pa.Table) -> pa.Table:
    """Aircraft variables, if there are any, follow COCPIT's own columns."""
    state_starts = table.column_names.index("model") + 1
    probabilities = [name for name in table.column_names[:state_starts] if name.startswith("p_")]
    columns = {
        "filename": _file_names(table),
        "date": pc.floor_temporal(table["time"].cast(TIME), unit="second").cast(pa.timestamp("s")).cast(TEXT),
        "frame width [pixels]": table["width"],
        "frame height [pixels]": table["height"],
        "particle width [microns]": pc.round(table["width_um"], DECIMALS),
        "particle height [microns]": pc.round(table["length_um"], DECIMALS),
        "cutoff [%]": _percent(table["cutoff"]),
        **{f"{_class_name(name.removeprefix('p_'))} [%]": _percent(table[name]) for name in probabilities},
        "classification": pa.array(
            [habit and _class_name(habit) for habit in table["habit"].to_pylist()], TEXT
        ),
        **{theirs: _in_pixels(table, *ours) for theirs, ours in GEOMETRY.items()},
    }
    result = pa.table(columns)
    for k in range(state_starts, table.num_columns):
        result = result.append_column(table.field(k), table.column(k))
    return result


def _class_name(habit: str) -> str:
    return "planar polycrystal" if habit == "plate" else habit.replace("_", " ")


def _file_names(table: pa.Table) -> pa.Array:
    """COCPIT names a crop `<sheet>_<number>.png`, and scripts cut at the last `_` to find the sheet."""
    pairs = zip(table["source"].to_pylist(), table["particle_id"].to_pylist(), strict=True)
    return pa.array([f"{PurePosixPath(source).stem}_{particle}.png" for source, particle in pairs], TEXT)


def _percent(shares: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.round(pc.multiply(shares, 100), DECIMALS)


def _in_pixels(table: pa.Table, name: str, power: int) -> pa.ChunkedArray:
    values = pc.divide(table[name], pc.power(table["pixel_size_um"], power)) if power else table[name]
    return pc.round(values, DECIMALS).fill_null(NOT_MEASURED)
