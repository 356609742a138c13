"""Reading a finished job's table: some of its rows, or all in a few numbers."""

from collections import Counter
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from cloudhabit.core.tables import parquet
from cloudhabit.core.tables.formats import described
from cloudhabit.particles.statistics.census import take_census, whole
from cloudhabit.particles.statistics.selection import Selection
from cloudhabit.particles.tables.reading import open_table
from cloudhabit.service.schemas import JobSummary, SheetEntry


def read_rows(path: Path, first: int, count: int) -> pa.Table:
    """Only the row groups that hold them are read."""
    with pq.ParquetFile(path) as file:
        ends = np.cumsum([file.metadata.row_group(at).num_rows for at in range(file.num_row_groups)])
        low, high = np.searchsorted(ends, [first, first + count - 1], side="right").tolist()
        return file.read_row_groups(range(low, high + 1)).slice(first - (ends[low - 1] if low else 0), count)


def summarise_job(path: Path, sheets: list[SheetEntry]) -> JobSummary:
    census = take_census(open_table(path), Selection())
    habits, ice, sizes = Counter(dict.fromkeys(census.classes, 0)), Counter[str](), []
    for frames in census.groups([]):
        counted = frames[frames["kept"]]
        habits.update(frames["habit"].dropna())
        ice.update(counted["habit"])
        sizes += whole(counted)["d_max_um"].dropna().tolist()
    return JobSummary(
        habits=habits,
        ice=dict(ice.most_common()),
        median_d_max_um=float(np.median(sizes)) if sizes else None,
        columns={field.name: described(field) for field in parquet.read_footer(path)[0]},
        sheets=sheets,
    )
