"""A summary as CF netCDF: each measure is a grid of bins by habits."""

from pathlib import Path
from typing import Any

import netCDF4
import numpy as np

from cloudhabit.core.files import replacing
from cloudhabit.core.tables.netcdf import CALENDAR, EPOCH, IN_UTC, STANDARD, global_attributes
from cloudhabit.particles.statistics.bins import TIME
from cloudhabit.particles.summary.summary import Summary

HABITS = "habit_number"  # CF lets no dimension have the name of a variable of text


def write_netcdf(summary: Summary, path: Path) -> None:
    with replacing(path) as draft, netCDF4.Dataset(draft, "w") as file:
        along = _write_bins(file, summary)
        file.createDimension(HABITS, len(summary.census.counted))
        file.createVariable("habit", str, (HABITS,))[:] = np.array(summary.census.counted, object)
        file["habit"].long_name = "the habit"
        for column in summary.measures:
            kind = "i4" if column.name == "count" else "f8"
            variable = file.createVariable(column.name, kind, (HABITS, along), compression="zlib")
            variable.setncatts({"long_name": column.meaning, "units": column.unit, "coordinates": "habit"})
        file["share"].ancillary_variables = "share_low share_high count"
        for run, values in summary.runs():
            for name, cells in values.items():
                file[name][:, run] = cells.T
        facts = {
            "title": summary.title,
            "source": summary.census.probe.title,
            "comment": " ".join(summary.notes),
        }
        file.setncatts(facts | global_attributes(summary.provenance()))


def _write_bins(file: netCDF4.Dataset, summary: Summary) -> str:
    """The coordinate is each bin's middle. Gives the dimension's name."""
    tally, scale = summary.tally, 1000 if summary.tally.axis is TIME else 1
    name = tally.axis.column if tally.axis is not TIME or summary.census.survey.in_utc else "probe_time"
    edges = scale * np.column_stack([tally.starts, tally.ends])
    attributes = _attributes(summary)
    file.createDimension(name, len(edges))
    file.createDimension("edge", 2)
    file.createVariable(name, "f8", (name,))[:] = edges.mean(axis=1)
    file.createVariable(f"{name}_bounds", "f8", (name, "edge"))[:] = edges
    file[name].setncatts(attributes | {"bounds": f"{name}_bounds"})
    plain = {key: value for key, value in attributes.items() if key != "standard_name"}
    for column, values in zip(("bin_start", "bin_end"), edges.T, strict=True):
        file.createVariable(column, "f8", (name,))[:] = values
        file[column].setncatts(
            plain | {"long_name": summary.schema.field(column).metadata[b"meaning"].decode()}
        )
    return name


def _attributes(summary: Summary) -> dict[str, Any]:
    axis = summary.tally.axis
    if axis is not TIME:
        return {"long_name": axis.name, "units": axis.unit} | STANDARD.get(axis.column, {})
    if summary.census.survey.in_utc:
        return IN_UTC | CALENDAR | {"long_name": "time in UTC"}
    return {"long_name": "time on the probe's clock, whose zone is unknown", "units": EPOCH} | CALENDAR
