"""What the routes take and give."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, WithJsonSchema

from cloudhabit.core.tables.columns import COUNT, NUMBER, TEXT, TIME, TRUTH, Column
from cloudhabit.particles.aircraft.flight import MAX_OFFSET_H
from cloudhabit.particles.aircraft.join import STATE_COLUMNS
from cloudhabit.particles.columns import EXTRACTED, habit_columns
from cloudhabit.particles.probes.known import DEFAULT_PROBE
from cloudhabit.particles.rows import MAX_PIXEL_SIZE_UM
from cloudhabit.sky.columns import ANSWERS, COVER, GENUS, PHOTO, RECORD

JOB_ID = "^[0-9a-f]{32}$"
JSON_TYPES = {TEXT: "string", TIME: "string", COUNT: "integer", NUMBER: "number", TRUTH: "boolean"}


def row_schema(columns: Sequence[Column], example: dict[str, Any]) -> WithJsonSchema:
    """Any cell may be empty. The example is cut short."""
    properties = {
        column.name: {
            "type": [JSON_TYPES[column.type], "null"],
            "description": column.meaning + ("" if column.unit in ("", "1") else f"; in {column.unit}"),
        }
        for column in columns
    }
    return WithJsonSchema({"type": "object", "properties": properties, "examples": [example]})


PARTICLE_ROW = row_schema(
    (*EXTRACTED, *habit_columns(DEFAULT_PROBE.classes)),
    {
        "particle_id": "9143871b3e402ec8-48-27",
        "source": "sheet.png",
        "time": "2020-01-15T12:00:00.250",
        "d_max_um": 482.3,
        "area_ratio": 0.41,
        "habit": "aggregate",
        "confidence": 0.93,
    },
)
GENUS_ROW = row_schema(
    (*PHOTO, *ANSWERS[GENUS], *RECORD),
    {"source": "sky.jpg", "genus": "Cu", "confidence": 0.81, "level": "low"},
)
PICTURES = tuple(Column(name, TEXT, "", "a data URI, with `masks=true`") for name in ("mask", "overlay"))
COVER_ROW = row_schema(
    (*PHOTO, *ANSWERS[COVER], *RECORD, *PICTURES),
    {"source": "sky.jpg", "cloud_fraction": 0.37, "oktas": 3, "amount": "scattered"},
)
ModelLabel = Annotated[
    str, Field(description="Its name and the start of its weights' SHA-256.", examples=["name:0a1b2c3d"])
]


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
    campaign: str | None = Field(
        default=None, max_length=200, description="Fills the `campaign` column, such as MC3E."
    )
    utc_offset: float | None = Field(
        default=None,
        ge=-MAX_OFFSET_H,
        le=MAX_OFFSET_H,
        description="Hours that the probe's clock is ahead of UTC, such as -5. Aircraft files need it.",
    )
    pixel_size_um: float | None = Field(
        default=None,
        gt=0,
        le=MAX_PIXEL_SIZE_UM,
        description=f"The side of one pixel in µm; by default {DEFAULT_PROBE.pixel_size_um}.",
    )


class ReplyOptions(Options):
    format: TableFormat | None = Field(default=None, description="Gives a file in place of JSON.")


class JobOptions(Options):
    keep_files: bool = Field(
        default=False, description="Keeps the files with the job, to show its sheets and to rerun it."
    )


class RerunOptions(Options):
    keep_state: list[str] = Field(
        default=[], description="Names of the earlier job's aircraft files that are to be used again."
    )


class Problem(BaseModel):
    detail: str = Field(description="The cause, and the remedy.")


class Skipped(BaseModel):
    source: str = Field(examples=["empty.png"])
    error: str = Field(examples=["the file is empty; copy it again"])


class ParticlesReply(BaseModel):
    model: ModelLabel
    particles: list[Annotated[dict[str, Any], PARTICLE_ROW]] = Field(
        description=f"Aircraft files add {', '.join(column.name for column in STATE_COLUMNS)}."
    )
    errors: list[Skipped]
    repeats: list[dict[str, str]] = Field(description="Files that were left out as copies.", examples=[[]])
    warnings: list[str] = Field(examples=[[]])


class GenusReply(BaseModel):
    model: ModelLabel
    photos: list[Annotated[dict[str, Any], GENUS_ROW]]
    errors: list[Skipped]


class CoverReply(BaseModel):
    model: ModelLabel
    photos: list[Annotated[dict[str, Any], COVER_ROW]]
    errors: list[Skipped]


class Saliency(BaseModel):
    model: ModelLabel
    habit: str = Field(examples=["aggregate"])
    saliency: list[list[float]] = Field(description="The fall in log-odds when each cell is covered, by row.")


class Job(BaseModel):
    format_version: Literal[1] = 1
    id: str = Field(examples=["4b59ee0861e1311612616afa7c288d14"])
    state: Literal["queued", "running", "done", "failed"] = "queued"
    submitted: str = Field(examples=["2024-06-01T10:00:00.000000+00:00"])
    files: list[str] = Field(examples=[["flight.zip"]])
    aircraft_files: list[str] = []
    options: Options
    keep_files: bool = False
    upload_bytes: int = Field(default=0, description="The size of `files`.")
    progress: float = Field(default=0, description="The share of the upload that has been read.")
    rows: int = 0
    model: ModelLabel | None = None
    starts: int = Field(default=0, description="It starts again after each restart of the service.")
    errors: list[Skipped] = Field(default=[], description="The first 100 while it runs, and then all.")
    repeats: list[dict[str, str]] = Field(default=[], description="Files that were left out as copies.")
    warnings: list[str] = Field(default=[], description="Like `repeats`, they come when it has ended.")
    detail: str | None = Field(default=None, description="Why it failed.", examples=[None])

    @property
    def has_ended(self) -> bool:
        return self.state in ("done", "failed")


class SheetEntry(BaseModel):
    name: str = Field(examples=["flight.zip/sheet.png"])
    frames: int


class JobSummary(BaseModel):
    habits: dict[str, int] = Field(description="How many frames each of the model's classes has.")
    ice: dict[str, int] = Field(description="The same without drops, fragments, artefacts and cut-off ice.")
    median_d_max_um: float | None = Field(description="Of the particles in `ice` that touch no border.")
    columns: dict[str, dict[str, str]] = Field(description="Each column's unit and meaning.")
    sheets: list[SheetEntry] = Field(description="Those that gave rows; none without `keep_files`.")


class Sheet(BaseModel):
    name: str = Field(examples=["flight.zip/sheet.png"])
    picture: str = Field(description="A PNG, as a data URI.")
    width: int = Field(description="In the pixels of `boxes`. The PNG of a large photo is smaller.")
    height: int
    particles: list[Annotated[dict[str, Any], PARTICLE_ROW]]
    boxes: list[tuple[int, int, int, int]] = Field(description="Each particle's x, y, width and height.")
