"""Counting the frames of each exposure. One can run on over several sheets, which other workers read."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from cloudhabit.particles.columns import MIN_SHATTERED_FRAMES, OPENS_EXPOSURE


def count_exposures(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """Fill in `exposure_frames` and the flag `shattered`. Each table's last exposure waits for the next."""
    waiting: list[pa.Table] = []
    for table in tables:
        rows = pa.concat_tables([*waiting, table]).combine_chunks()
        starts, known = _starts(rows)
        last = int(np.flatnonzero(starts)[-1])
        if last:
            yield _counted(rows.slice(0, last), starts[:last], known[:last])
        waiting = [rows.slice(last)]
    yield from (_counted(rows, *_starts(rows)) for rows in waiting)


def _starts(rows: pa.Table) -> tuple[np.ndarray, np.ndarray]:
    """Which rows begin an exposure, and which have one that is known."""
    opens = np.array(rows[OPENS_EXPOSURE.name].to_pylist(), float)
    # A sheet with no stamp lies within one exposure if it took over the time of the sheet before.
    known = ~np.isnan(opens) | np.equal(np.array(rows["time_source"].to_pylist(), object), "exposure")
    # Without a date, every time is the same missing value.
    times = rows["time"].to_numpy().view(np.int64)
    continues = known[1:] & known[:-1] & (opens[1:] != 1) & (times[1:] == times[:-1])
    return np.r_[True, ~continues], known


def _counted(rows: pa.Table, starts: np.ndarray, known: np.ndarray) -> pa.Table:
    exposures = np.cumsum(starts)
    counts = np.bincount(exposures)[exposures]
    flags = [
        ";".join(filter(None, [flag, "shattered"])) if count >= MIN_SHATTERED_FRAMES else flag
        for flag, count in zip(rows["flag"].to_pylist(), counts.tolist(), strict=True)
    ]
    for name, values, mask in (("exposure_frames", counts, ~known), ("flag", flags, None)):
        column = rows.schema.field(name)
        rows = rows.set_column(rows.schema.get_field_index(name), column, pa.array(values, column.type, mask))
    return rows.drop_columns(OPENS_EXPOSURE.name)
