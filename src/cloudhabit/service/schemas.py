"""What the routes take and give."""

from enum import StrEnum
from typing import Any, Literal

from pydantic import BaseModel, Field

from cloudhabit.particles.aircraft.flight import MAX_OFFSET_H
from cloudhabit.particles.probes.known import DEFAULT_PROBE
from cloudhabit.particles.rows import MAX_PIXEL_SIZE_UM


class TableFormat(StrEnum):
    csv = "csv"
    parquet = "parquet"
    nc = "nc"
    cocpit = "cocpit"

    @property
    def file_name(self) -> str:
        return "particles-cocpit.csv" if self is TableFormat.cocpit else f"particles.{self}"

    @property
    def media_type(self) -> str:
        return {"parquet": "application/vnd.apache.parquet", "nc": "application/x-netcdf"}.get(
            self, "text/csv"
        )


class Options(BaseModel):
    campaign: str | None = Field(default=None, max_length=200, description="Fills the `campaign` column.")
    utc_offset: float | None = Field(
        default=None,
        ge=-MAX_OFFSET_H,
        le=MAX_OFFSET_H,
        description="Hours that the probe's clock is ahead of UTC.",
    )
    pixel_size_um: float | None = Field(
        default=None, gt=0, le=MAX_PIXEL_SIZE_UM, description=f"By default {DEFAULT_PROBE.pixel_size_um}."
    )


class ReplyOptions(Options):
    format: TableFormat | None = Field(default=None, description="Gives a file in place of JSON.")


class Problem(BaseModel):
    detail: str


class Skipped(BaseModel):
    source: str
    error: str


class ParticlesReply(BaseModel):
    model: str
    particles: list[dict[str, Any]]
    errors: list[Skipped]
    repeats: list[dict[str, str]]
    warnings: list[str]


class PhotosReply(BaseModel):
    model: str
    photos: list[dict[str, Any]]
    errors: list[Skipped]


class Saliency(BaseModel):
    model: str
    habit: str
    saliency: list[list[float]] = Field(description="The fall in log-odds when each cell is covered, by row.")


class Job(BaseModel):
    format_version: Literal[1] = 1
    id: str
    state: Literal["queued", "running", "done", "failed"] = "queued"
    submitted: str
    files: list[str]
    options: Options
    progress: float = Field(default=0, description="The share of the upload that has been read.")
    rows: int = 0
    model: str | None = None
    starts: int = 0
    errors: list[Skipped] = Field(default=[], description="The first 100. The table records all.")
    detail: str | None = None
