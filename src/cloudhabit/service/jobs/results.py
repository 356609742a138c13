"""Reading a finished job's table: some of its rows, or all in a few numbers."""

from collections import Counter
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from cloudhabit.core.tables import parquet
from cloudhabit.core.tables.formats import described
from cloudhabit.particles.columns import ARTEFACT_FLAGS, has_flag
from cloudhabit.particles.probes.known import probe_of
from cloudhabit.service.schemas import JobSummary, SheetEntry

NOT_COUNTED = ("no_particle", "cut_off", *ARTEFACT_FLAGS)


def read_rows(path: Path, first: int, count: int) -> pa.Table:
    """Only the row groups that hold them are read."""
    with pq.ParquetFile(path) as file:
        ends = np.cumsum([file.metadata.row_group(at).num_rows for at in range(file.num_row_groups)])
        low, high = np.searchsorted(ends, [first, first + count - 1], side="right").tolist()
        return file.read_row_groups(range(low, high + 1)).slice(first - (ends[low - 1] if low else 0), count)


def summarise_job(path: Path, sheets: list[SheetEntry]) -> JobSummary:
    schema, provenance = parquet.read_footer(path)
    probe, parents = probe_of(provenance), provenance["model"].get("parents", {})
    classes = [name.removeprefix("p_") for name in schema.names if name.startswith("p_")]
    habits, ice, sizes = Counter(dict.fromkeys(classes, 0)), Counter[str](), []
    for table in parquet.read_groups(path, ["habit", "flag", "d_max_um", "cutoff"]):
        rows = table.to_pandas()
        is_ice = rows["habit"].isin([name for name in classes if probe.is_ice(name, parents)])
        counted = rows[is_ice & ~has_flag(rows["flag"], NOT_COUNTED)]
        habits.update(rows["habit"].dropna())
        ice.update(counted["habit"])
        sizes += counted["d_max_um"][counted["cutoff"] == 0].dropna().tolist()
    return JobSummary(
        habits=habits,
        ice=dict(ice.most_common()),
        median_d_max_um=float(np.median(sizes)) if sizes else None,
        columns={field.name: described(field) for field in schema},
        sheets=sheets,
    )
