"""A probe's own keys in `params.yaml`."""

from typing import Any, Literal

from pydantic import Field, model_validator

from cloudhabit.core.spreadsheets import plain
from cloudhabit.errors import nearest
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
    subclasses: dict[str, str] = {}  # the class that each is split from
    shares: Shares
    folds: int = Field(default=4, ge=2)
    stretch_s: int = Field(gt=0)
    min_per_class: int = Field(ge=1)
    conflicts: Literal["stop", "leave_out"] = "stop"

    @model_validator(mode="after")
    def _check_classes(self) -> LabelSettings:
        roots = [name for name in self.classes if name not in self.subclasses]
        for name, parent in self.subclasses.items():
            if parent not in roots:
                raise ValueError(f"{name} cannot be split from '{parent}'. {nearest(parent, roots)}")
        if len(set(map(plain, self.all_classes))) < len(self.all_classes):
            raise ValueError("two classes have the same name")
        return self

    @property
    def all_classes(self) -> list[str]:
        return list(dict.fromkeys([*self.classes, *self.subclasses]))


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
