"""A large simulated particle table, with aircraft state."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
from PIL import Image

from cloudhabit.core.tables.columns import COUNT, NUMBER, TRUTH, schema_of
from cloudhabit.particles.aircraft.join import STATE_COLUMNS
from cloudhabit.particles.columns import EXTRACTED, habit_columns
from cloudhabit.particles.frames import content_id
from cloudhabit.particles.probes.cpi.habits import HABITS
from cloudhabit.particles.tables.writing import write_table

SCHEMA = schema_of(EXTRACTED + habit_columns(HABITS) + STATE_COLUMNS)
FLIGHTS_IN_A_CAMPAIGN = 5
FLIGHT_MS = 4 * 3_600_000
PICTURES = 100


def pictures(folder: Path, rng: np.random.Generator) -> np.ndarray:
    """Ids and paths of frames for the gallery. They are noise, which compresses worse than any real frame."""
    saved = []
    for k in range(PICTURES):
        levels = rng.integers(60, 200, (300, 300), np.uint8)
        Image.fromarray(levels).save(folder / f"{k}.png")
        saved.append((f"{content_id(levels)}-0-0", str(folder / f"{k}.png")))
    return np.array(saved)


def flights(rows: int, campaigns: int, folder: Path) -> Iterator[pa.Table]:
    rng = np.random.default_rng(0)
    frames = pictures(folder, rng)
    for flight, part in enumerate(np.array_split(np.arange(rows), campaigns * FLIGHTS_IN_A_CAMPAIGN)):
        n, (campaign, day) = len(part), divmod(flight, FLIGHTS_IN_A_CAMPAIGN)
        along = np.sort(rng.random(n))
        altitude = 3000 + 9000 * np.sin(np.pi * along)
        habit = rng.normal(altitude / 1500 - 1.5, 3).astype(int) % len(HABITS)
        shown = frames[rng.integers(PICTURES, size=n)]
        start = np.datetime64(f"{2002 + campaign}-05-{10 + 2 * day}T14:00", "ms")
        values = {
            "particle_id": shown[:, 0],
            "source": shown[:, 1],
            "page": [None] * n,
            "campaign": [f"simulated-{campaign + 1:02}"] * n,
            "time": start + (along * FLIGHT_MS).astype("timedelta64[ms]"),
            "pixel_size_um": np.full(n, 2.3),
            "d_max_um": rng.lognormal(5.6 - habit / 8, 0.6),
            "cutoff": rng.exponential(0.06, n) * (rng.random(n) < 0.4),
            "habit": np.array(HABITS)[habit],
            "model": ["random-habits"] * n,
            "air_temperature_c": 15 - 0.0065 * altitude,
            "pressure_altitude_m": altitude,
            "gps_altitude_m": altitude + 200,
            "latitude_deg": 30 + campaign + np.sin(9 * along + day) * along,
            "longitude_deg": -120 + 3 * campaign + 2 * np.cos(7 * along + day) * along,
        }
        usual = {COUNT: np.full(n, 300), TRUTH: np.zeros(n, bool), NUMBER: rng.random(n).round(6)}
        yield pa.table(
            [pa.array(values.get(each.name, usual.get(each.type, [None] * n)), each.type) for each in SCHEMA],
            schema=SCHEMA,
        )


def write_large_table(path: Path, rows: int, campaigns: int = 14) -> None:
    write_table(flights(rows, campaigns, path.parent), SCHEMA, path, lambda: {"inputs": []})
