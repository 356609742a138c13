"""Reading a particle table back, whichever format it was written in."""

from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from cloudhabit.core.tables import text
from cloudhabit.core.tables.formats import format_of
from cloudhabit.errors import InputError
from cloudhabit.particles.columns import EXTRACTED, TABLE_FORMAT, habit_columns

REMEDY = "Name a table that `cloudhabit classify` or `cloudhabit extract` wrote."


def read_table(path: Path) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The rows, and the record of their making, which is empty if it was lost."""
    if not path.exists():
        raise InputError(f"There is no file {path}. {REMEDY}")
    try:
        stored = format_of(path)
        table, provenance = (
            text.read(path, EXTRACTED + habit_columns(())) if stored is text else stored.read(path)
        )
    except (pa.ArrowException, ValueError, OSError, RuntimeError) as fault:
        raise InputError(f"{path} cannot be read as a particle table ({fault}). {REMEDY}") from None
    if provenance.get("format_version", TABLE_FORMAT) > TABLE_FORMAT:
        raise InputError(f"{path} was written by a later release; upgrade cloudhabit")
    if "frame width [pixels]" in table.column_names:
        raise InputError(f"{path} has COCPIT's columns. Classify again without `--format cocpit`.")
    if "particle_id" not in table.column_names:
        raise InputError(f"{path} has no column `particle_id`, so it is not a particle table. {REMEDY}")
    return table.to_pandas(), provenance
