"""`params.yaml`, read once into typed and validated objects."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import AfterValidator, BaseModel, Field, ValidationError

from cloudhabit.errors import InputError, nearest
from cloudhabit.learning.recipe import Distillation, Recipe, Settings
from cloudhabit.learning.splits import SPLITS

PARAMS = Path("params.yaml")
Changes = dict[str, Any]  # to a recipe


def _whole(shares: dict[str, float]) -> dict[str, float]:
    if set(shares) != set(SPLITS) or min(shares.values()) <= 0 or abs(sum(shares.values()) - 1) > 1e-6:
        raise ValueError(f"give {', '.join(SPLITS)} each a share above 0, and let them add up to 1")
    return shares


Shares = Annotated[dict[str, float], AfterValidator(_whole)]


class Extract(Settings):
    pixel_size_um: float | None = Field(None, gt=0)


class Flight(Settings):
    utc_offset: float | None = None
    utc_offsets: dict[str, float] = {}
    state_variables: list[str] = []


class Labels(Settings):
    classes: list[str] = Field(min_length=2)
    shares: Shares
    stretch_s: int = Field(gt=0)
    min_per_class: int = Field(ge=1)
    conflicts: Literal["stop", "leave_out"] = "stop"


class Release(Settings):
    prefix: str = Field(pattern=r"^[\w.-]+$")
    network: str


class Simulate(Settings):
    seed: int = Field(ge=0)
    per_class: int = Field(ge=0)
    held_out: int = Field(ge=0)
    foreign: int = Field(ge=0)


class Gate(Settings):
    min_macro_f1: float = Field(ge=0, le=1)
    min_recall: float = Field(ge=0, le=1)
    min_support: int = Field(ge=1)


class Experiments(Settings):
    folds: int = Field(ge=2)
    batch_sizes: list[int]
    grid: dict[str, list[Any]]
    changes: Changes = {}


class Profile(Settings):
    smoke_test: bool
    simulate: Simulate
    max_unlabelled: int = Field(ge=0)
    train: Changes
    budgets: dict[str, Changes]
    teacher: Changes
    student: Changes
    distil: Distillation
    gate: Gate
    classify_with: Literal["network", "fast"]
    experiments: Experiments


class Params(Settings):
    format_version: Literal[1]
    profile: str
    networks: list[str] = Field(min_length=1)
    extract: Extract
    flight: Flight
    labels: Labels
    release: Release
    recipe: Changes
    profiles: dict[str, Profile]

    @property
    def chosen(self) -> Profile:
        return self.profiles[self.profile]

    def network_recipe(self, network: str) -> Recipe:
        """The paper's recipe, then the profile's changes, then the network's own."""
        changes = self.chosen.train | self.chosen.budgets[network]
        return Recipe.model_validate(self.recipe | changes | {"network": network})

    def teacher_recipe(self) -> Recipe:
        return Recipe(**self.recipe | self.chosen.teacher)

    def student_recipe(self) -> Recipe:
        return Recipe(**self.recipe | self.chosen.student)

    def model_name(self, role: str) -> str:
        """The registered name of the released `network`, or of the `fast` student."""
        return f"{self.release.prefix}-{self.release.network if role == 'network' else role}"


def read_params(path: Path = PARAMS) -> Params:
    with explaining_faults(path):
        params = Params.model_validate(yaml.safe_load(path.read_bytes()))
        _check_names(params)
        for network in params.networks:
            params.network_recipe(network)
        params.teacher_recipe()
        params.student_recipe()
    return params


@contextmanager
def explaining_faults(path: Path) -> Iterator[None]:
    try:
        yield
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {error}") from None
    except ValidationError as error:
        raise InputError(f"{path}: {explain_fault(error)}") from None


def check_name(name: str, known: Any, what: str) -> None:
    if name not in known:
        raise InputError(f"params.yaml: '{name}' is not {what}. {nearest(name, known)}")


def _check_names(params: Params) -> None:
    check_name(params.profile, params.profiles, "a profile")
    check_name(params.release.network, params.networks, "among the networks")
    for network in params.networks:
        check_name(network, params.chosen.budgets, f"in profiles.{params.profile}.budgets")
    for key in (*params.chosen.experiments.grid, *params.chosen.experiments.changes):
        check_name(key, Recipe.model_fields, "a setting of the recipe")


def explain_fault(error: ValidationError) -> str:
    """A misspelt key shows up twice, as unknown and as missing. The first tells more."""
    fault = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
    place = ".".join(map(str, fault["loc"]))
    if fault["type"] != "extra_forbidden":
        return f"{place or 'the file'}: {fault['msg']}"
    sections: list[type[BaseModel]] = [Recipe] if error.title == "Recipe" else list(Settings.__subclasses__())
    keys = {key for section in sections for key in section.model_fields}
    return f"'{place}' is not a parameter. {nearest(str(fault['loc'][-1]), keys)}"
