"""Made-up particle tables."""

import numpy as np
import pyarrow as pa

from cloudhabit.core.tables.columns import COUNT, NUMBER, TEXT, TRUTH, Column, schema_of
from cloudhabit.particles.columns import EXTRACTED, habit_columns
from cloudhabit.particles.probes.cpi.habits import HABITS
from cloudhabit.particles.report.report import COLUMNS
from cloudhabit.particles.statistics.census import take_census
from cloudhabit.particles.statistics.selection import Selection
from cloudhabit.particles.tables.reading import open_table

START = np.datetime64("2011-05-23T21:43:23.094")
STATE = (
    Column("air_temperature_c", NUMBER, "degC", "static air temperature"),
    Column("pressure_altitude_m", NUMBER, "m", "pressure altitude"),
    Column("latitude_deg", NUMBER, "degrees_north", "latitude"),
    Column("longitude_deg", NUMBER, "degrees_east", "longitude"),
)
PROVENANCE = {
    "format_version": 2,
    "cloudhabit_version": "0.1.0",
    "inputs": ["campaigns/Åre"],
    "settings": {"utc_offset": -5.0},
    "model": {"name": "habit-fast:0123abcd", "trained_on": "mixed"},
    "errors": [],
    "repeats": [],
    "warnings": [],
}


def made_up(rows=3, classes=HABITS, zone="UTC", state=STATE, **given):
    """A table of whole particles, one a second. `given` sets columns, to a list or to one value."""
    rng = np.random.default_rng(0)
    schema = schema_of(EXTRACTED + (habit_columns(classes) if classes else ()) + tuple(state))
    at = schema.get_field_index("time")
    schema = schema.set(at, schema.field(at).with_type(pa.timestamp("ms", zone)))
    values = {
        "particle_id": [f"0123456789abcdef-{k}-30" for k in range(rows)],
        "source": "campaigns/MC3E/2011_0523_164323_94.png",
        "page": None,
        "campaign": "MC3E",
        "time": START + np.arange(rows) * np.timedelta64(1, "s"),
        "time_source": "stamp",
        "pixel_size_um": 2.3,
        "d_max_um": rng.uniform(50, 900, rows).round(6),
        "cutoff": 0.0,
        "habit": [classes[k % len(classes)] for k in range(rows)] if classes else None,
        "model": PROVENANCE["model"]["name"],
        "air_temperature_c": -20.8,
    } | given
    usual = {COUNT: 40, TEXT: None, TRUTH: False, NUMBER: rng.uniform(0.1, 0.9, rows).round(6)}
    arrays = []
    for field in schema:
        value = values.get(field.name, usual.get(field.type))
        cells = value if isinstance(value, list | np.ndarray) else [value] * rows
        arrays.append(pa.array(cells, field.type, from_pandas=True))
    return pa.table(arrays, schema=schema)


def census_of(table, provenance=None, **selection):
    """The rules for a table, and its frames as a report has them."""
    rows = table.to_pandas()
    rows.attrs = provenance or {}
    census = take_census(open_table(rows), Selection(**selection))
    return census, census.frames(COLUMNS)
