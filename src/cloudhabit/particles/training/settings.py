"""A probe's own keys in `params.yaml`."""

from typing import Any, Literal

from pydantic import Field

from cloudhabit.ml.data.splits import Shares
from cloudhabit.ml.recipe import InstrumentSettings, Settings


class ExtractSettings(Settings):
    pixel_size_um: float | None = Field(default=None, gt=0)


class FlightSettings(Settings):
    utc_offset: float | None = None
    utc_offsets: dict[str, float] = {}
    state_variables: list[str] = []


class LabelSettings(Settings):
    classes: list[str] = Field(min_length=2)
    shares: Shares
    stretch_s: int = Field(gt=0)
    min_per_class: int = Field(ge=1)
    conflicts: Literal["stop", "leave_out"] = "stop"


class SimulatedParticles(Settings):
    seed: int = Field(ge=0)
    per_class: int = Field(ge=0)
    held_out: int = Field(ge=0)
    foreign: int = Field(ge=0)


class ExperimentSettings(Settings):
    folds: int = Field(ge=2)
    batch_sizes: list[int]
    grid: dict[str, list[Any]]
    changes: dict[str, Any] = {}  # to every recipe


class ProbeSettings(InstrumentSettings):
    IN_PROFILE = ("simulate", "max_unlabelled", "experiments")

    extract: ExtractSettings
    flight: FlightSettings
    labels: LabelSettings
    simulate: SimulatedParticles
    max_unlabelled: int = Field(ge=0)
    experiments: ExperimentSettings
