"""Writing a summary in the format that its file's name asks for."""

from collections.abc import Mapping
from pathlib import Path

from cloudhabit.core.tables.writing import write_rows
from cloudhabit.errors import InputError
from cloudhabit.particles.summary.icartt import write_icartt
from cloudhabit.particles.summary.summary import Summary

SUFFIXES = (".csv", ".parquet", ".nc", ".ict")


def check_output(path: Path, table: Path | None) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: a summary's name must end in one of {', '.join(SUFFIXES)}")
    if path.is_dir() or (table and path.resolve().is_relative_to(table.resolve())):
        raise InputError(f"{path} would overwrite the table or a folder; choose another output")


def default_width(path: Path | None, by: str) -> int | None:
    """Archives merge ICARTT files by the second."""
    return 1 if path and path.suffix.lower() == ".ict" and by == "time" else None


def write_summary(summary: Summary, path: Path, icartt_header: Mapping[str, str]) -> None:
    match path.suffix.lower():
        case ".ict":
            write_icartt(summary, path, icartt_header)
        case ".nc":
            from cloudhabit.particles.summary.netcdf import write_netcdf

            write_netcdf(summary, path)
        case _:
            write_rows(summary.tables(), summary.schema, path, summary.provenance)
