"""What `lidar classify` writes, as a table with one row for each profile. A registered model answers so."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from cloudhabit.core.run_report import RunReport
from cloudhabit.errors import InputError
from cloudhabit.lidar.level1b import read_level1b
from cloudhabit.lidar.scenes import PERCENT, classify_granule
from cloudhabit.lidar.targets import target_with
from cloudhabit.ml.tasks import NamedFiles
from cloudhabit.models.runtime import Model

TRACK = {"time": pa.timestamp("ms"), "latitude": pa.float64(), "longitude": pa.float64(), "night": pa.int32()}


def schema_for(model: Model) -> pa.Schema:
    """The lists run over the mask's levels, from the top down."""
    classes = model.card.classes
    cells = {target_with(classes): pa.list_(pa.int32())} | {
        f"p_{name}": pa.list_(pa.float32()) for name in classes
    }
    return pa.schema({"source": pa.string(), **TRACK, **cells, "model": pa.string()})


@dataclass(frozen=True)
class GranuleRun:
    model: Model
    files: NamedFiles
    report: RunReport = field(default_factory=RunReport)

    def tables(self) -> Iterator[pa.Table]:
        for name, content in self.files:
            with tempfile.TemporaryDirectory() as scratch:  # HDF4's library reads only files
                (path := Path(scratch, "granule.hdf")).write_bytes(content)
                try:
                    yield self._table(name, path)
                except InputError as fault:
                    self.report.errors.append({"source": name, "error": str(fault).replace(str(path), name)})
        if len(self.report.errors) == len(self.files):
            raise InputError("Found no usable Level 1B granule")

    def _table(self, name: str, path: Path) -> pa.Table:
        scenes, schema = classify_granule(read_level1b(path), self.model), schema_for(self.model)
        count = scenes.sizes["profile"]
        columns: dict[str, Any] = {"source": [name] * count, "model": [self.model.card.label] * count}
        for key in set(schema.names) - set(columns):
            values = scenes[key].to_numpy()
            if key.startswith("p_"):
                values = np.where(values < 0, np.nan, values / np.float32(PERCENT))
            columns[key] = list(values) if values.ndim == 2 else values
        return pa.table(columns).select(schema.names).cast(schema)

    def provenance(self) -> dict[str, Any]:
        return {"model": {"name": self.model.card.label}, "errors": self.report.errors}
