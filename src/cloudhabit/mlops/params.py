"""`params.yaml` of any instrument, read into typed and validated objects.

An instrument with one task has `networks`, `release`, `recipe` and `profiles` at the top of the file.
One with several has them once for each, under `tasks`. The instrument's own keys stand beside these.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import yaml
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from cloudhabit.errors import InputError, nearest
from cloudhabit.ml.recipe import Distillation, FineTuning, InstrumentSettings, Recipe, Settings
from cloudhabit.ml.tasks import Instrument, Task
from cloudhabit.mlops.instruments import INSTRUMENTS, TASKS

PARAMS = Path("params.yaml")
FORMAT_VERSION = 3
NETWORK_STUDENT = "network_student"
FINE_TUNED = {"network": "fine_tuned_network", "fast": "fine_tuned_fast"}  # the runs, by role
TASK_KEYS = ("networks", "release", "fine_tune", "recipe", "profiles")
Changes = dict[str, Any]  # to a recipe
_MAPPINGS = TypeAdapter(dict[str, dict[str, dict[str, Any]]])


class Release(Settings):
    name: str = Field(pattern=r"^[\w.-]+$")  # in MLflow
    network: str
    # Bundles that a new registry starts with, in place of the bundled models.
    first_champions: dict[str, str] = {}


class Gate(Settings):
    min_macro_f1: float = Field(ge=0, le=1)
    min_recall: float = Field(ge=0, le=1)
    min_support: int = Field(ge=1)


class TrainingProfile(Settings):
    smoke_test: bool
    train: Changes = {}  # for every network
    budgets: dict[str, Changes]  # for each network
    teacher: Changes | None = None
    student: Changes | None = None
    network_student: Changes | None = None  # the released network once more, taught by the teacher
    distil: Distillation = Distillation()
    gate: Gate
    classify_with: Literal["network", "fast"] | None = None


class Params(Settings):
    """Of one task."""

    profile: str
    networks: list[str] = Field(min_length=1)
    release: Release
    fine_tune: FineTuning | None = None
    recipe: Changes = {}
    profiles: dict[str, TrainingProfile]
    # The reader fills in these two.
    task_name: str
    own: Any  # the instrument's settings

    @property
    def task(self) -> Task:
        return TASKS[self.task_name]

    @property
    def chosen(self) -> TrainingProfile:
        return self.profiles[self.profile]

    @property
    def recipes(self) -> dict[str, Recipe]:
        """By run: each network, then the `teacher` and its students if the profile has them."""
        chosen, shared = self.chosen, {"preprocessing": next(iter(self.task.preprocessors))} | self.recipe
        changes = {name: chosen.train | chosen.budgets[name] | {"network": name} for name in self.networks}
        helpers = {"teacher": chosen.teacher, "student": chosen.student}
        if chosen.network_student is not None:
            helpers[NETWORK_STUDENT] = changes[self.release.network] | chosen.network_student
        changes |= {name: own for name, own in helpers.items() if own is not None}
        return {name: Recipe.model_validate(shared | own) for name, own in changes.items()}

    @property
    def releases(self) -> dict[str, Release]:
        """By bundle: the registered name and the run. With a student there are two, named apart."""
        name, network = self.release.name, self.release.network
        run = network if self.chosen.network_student is None else NETWORK_STUDENT
        if self.chosen.student is None:
            return {"network": Release(name=name, network=run)}
        return {
            "network": Release(name=f"{name}-{network}", network=run),
            "fast": Release(name=f"{name}-fast", network="student"),
        }


def read_params(task: str, path: Path = PARAMS) -> Params:
    """`task` is its key, such as `habit` or `cover`."""
    tasks = read_all_params(path)
    _check_name(task, tasks, "a task of this instrument")
    return tasks[task]


def read_all_params(path: Path = PARAMS) -> dict[str, Params]:
    with _explaining_faults(path):
        document = read_document(path)
        if (version := document.pop("format_version")) != FORMAT_VERSION:
            remedy = "run `cloudhabit upgrade` here" if version < FORMAT_VERSION else "upgrade cloudhabit"
            raise InputError(f"{path} has format {version}, and this release's is {FORMAT_VERSION}; {remedy}")
        _check_name(name := str(document.pop("instrument", None)), INSTRUMENTS, "an instrument")
        instrument = INSTRUMENTS[name]
        sections = _task_sections(document, instrument)
        return {
            task.key: _task_params(document | sections[task.key], task, instrument)
            for task in instrument.tasks
        }


def read_document(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(f"There is no {path} here. Work in a workspace, which `cloudhabit init` makes.")
    with _explaining_faults(path):
        document = yaml.safe_load(path.read_bytes())
    if not isinstance(document, dict) or not isinstance(document.get("format_version"), int):
        raise InputError(f"{path} needs a number as its format_version; restore it from git")
    return document


def _task_sections(document: dict[str, Any], instrument: Instrument) -> dict[str, dict[str, Any]]:
    keys = [task.key for task in instrument.tasks]
    if len(keys) == 1:
        return {keys[0]: {}}
    sections = _MAPPINGS.validate_python({"tasks": document.pop("tasks", None)})["tasks"]
    if set(sections) != set(keys):
        raise InputError(f"{PARAMS}: `tasks` must hold {', '.join(keys)}, and nothing else")
    for key in (key for section in sections.values() for key in section):
        _check_name(key, TASK_KEYS, "a parameter of a task")
    return sections


def _task_params(document: dict[str, Any], task: Task, instrument: Instrument) -> Params:
    settings: type[InstrumentSettings] = instrument.settings.target
    profiles = _MAPPINGS.validate_python({"profiles": document.get("profiles")})["profiles"]
    _check_name(profile := str(document.get("profile")), profiles, "a profile")
    at_top = set(settings.model_fields) - set(settings.IN_PROFILE)
    own = {key: document.pop(key) for key in at_top if key in document}
    for name, section in profiles.items():
        taken = {key: section.pop(key) for key in settings.IN_PROFILE if key in section}
        own |= taken if name == profile else {}
    params = Params.model_validate(document | {"profiles": profiles, "task_name": task.name, "own": None})
    _check_names(params)
    return params.model_copy(update={"own": settings.model_validate(own)})


def _check_names(params: Params) -> None:
    chosen, task = params.chosen, params.task
    _check_name(params.release.network, params.networks, "among the networks")
    for network in params.networks:
        _check_name(network, chosen.budgets, f"in profiles.{params.profile}.budgets")
    for role in params.release.first_champions:
        _check_name(role, FINE_TUNED, "a role in first_champions")
    if params.fine_tune:
        own = {"network": "", "preprocessing": next(iter(task.preprocessors))} | params.fine_tune.recipe
        check_recipe(Recipe.model_validate(own), task)
        for key in params.fine_tune.recipe.keys() & Recipe.SHAPE:
            raise InputError(f"{PARAMS}: fine_tune cannot set `{key}`, which is the incumbent's")
    if chosen.classify_with:
        _check_name(chosen.classify_with, params.releases, "released")
    for name, recipe in params.recipes.items():
        for member in recipe.members:
            check_recipe(member, task)
        if recipe.ensemble and not recipe.frozen:
            raise InputError(f"{PARAMS}: {name} cannot have an ensemble; only a frozen teacher can")
        if recipe.frozen and (name != "teacher" or not recipe.pretrained):
            raise InputError(f"{PARAMS}: {name} cannot be frozen; only a pretrained teacher can")
    if chosen.distil.hints and chosen.teacher is not None and not params.recipes["teacher"].frozen:
        raise InputError(f"{PARAMS}: `hints` are a frozen teacher's features; set them to 0")


def check_recipe(recipe: Recipe, task: Task) -> None:
    _check_name(recipe.preprocessing, task.preprocessors, f"a preprocessing for {task.name}")
    _check_name(recipe.augment, ["none", "flips", *task.augmentations], f"an augmentation for {task.name}")


def _check_name(name: str, known: Any, what: str) -> None:
    if name not in known:
        raise InputError(f"{PARAMS}: '{name}' is not {what}. {nearest(name, known)}")


@contextmanager
def _explaining_faults(path: Path) -> Iterator[None]:
    try:
        yield
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {error}") from None
    except ValidationError as error:
        raise InputError(f"{path}: {explain_fault(error)}") from None


def explain_fault(error: ValidationError) -> str:
    """A misspelt key shows up twice, as unknown and as missing. The first tells more."""
    fault = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
    place = ".".join(map(str, fault["loc"]))
    if fault["type"] != "extra_forbidden":
        return f"{place or 'the file'}: {fault['msg']}"
    sections: list[type[BaseModel]] = (
        [Recipe]
        if error.title == "Recipe"
        else [*Settings.__subclasses__(), *InstrumentSettings.__subclasses__()]
    )
    keys = {key for section in sections for key in section.model_fields}
    return f"'{place}' is not a parameter. {nearest(str(fault['loc'][-1]), keys)}"
