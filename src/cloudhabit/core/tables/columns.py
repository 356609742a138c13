"""How a table's columns are described."""

from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa

TEXT, COUNT, NUMBER, TRUTH, TIME = pa.string(), pa.int32(), pa.float64(), pa.bool_(), pa.timestamp("ms")


@dataclass(frozen=True)
class Column:
    name: str
    type: pa.DataType
    unit: str  # as UDUNITS spells it; "1" for a pure number
    meaning: str
    low: float | None = None
    high: float | None = None


def schema_of(columns: Sequence[Column]) -> pa.Schema:
    """Each field carries its unit and meaning, so a table explains itself to every writer."""
    return pa.schema(
        pa.field(column.name, column.type, metadata={"unit": column.unit, "meaning": column.meaning})
        for column in columns
    )
