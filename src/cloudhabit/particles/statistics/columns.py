"""The columns that statistics need, in the same types whatever the table lacks or was saved by."""

from collections.abc import Collection

import numpy as np
import pandas as pd
import pyarrow as pa

from cloudhabit.errors import InputError

NO_CAMPAIGN = "(no campaign)"
TEXTS = ("particle_id", "source", "campaign", "habit", "flag", "time_source", "model")
ALTITUDES = ("pressure_altitude_m", "gps_altitude_m")


def needed_columns(table: pa.Table, names: Collection[str]) -> pd.DataFrame:
    """A column that the table lacks comes out empty, so that no figure has to ask. Times lose their zone."""
    rows = table.select([name for name in table.column_names if name in names]).to_pandas()
    return pd.DataFrame({name: _column(rows, name) for name in names}, rows.index)


def _column(rows: pd.DataFrame, name: str) -> pd.Series:
    cells = rows[name] if name in rows else pd.Series(np.nan, rows.index)
    if name in TEXTS:
        return cells.astype("string").fillna(NO_CAMPAIGN) if name == "campaign" else cells.astype("string")
    if name == "time":
        if cells.notna().any() and not pd.api.types.is_datetime64_any_dtype(cells):
            raise InputError("The column `time` does not hold times; use the table as cloudhabit wrote it")
        return pd.to_datetime(cells, utc=True, cache=False).dt.tz_localize(None).astype("datetime64[ms]")
    try:
        numbers = cells.astype(float)
    except ValueError as fault:
        raise InputError(f"The column `{name}` holds text ({fault}); blank those cells") from None
    return numbers.where(np.isfinite(numbers))
