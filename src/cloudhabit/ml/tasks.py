"""What an instrument gives the shared code. Nothing here imports torch."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cloudhabit.core.deferred import Deferred
from cloudhabit.errors import InputError
from cloudhabit.ml.paths import TaskPaths
from cloudhabit.models.card import read_card
from cloudhabit.models.preprocessing import Preprocessor
from cloudhabit.models.runtime import Model, load_model

if TYPE_CHECKING:
    import numpy as np
    import pyarrow as pa

    from cloudhabit.core.run_report import TableRun
    from cloudhabit.ml.data.datasets import Dataset, DatasetParts
    from cloudhabit.ml.metrics import Scores
    from cloudhabit.ml.recipe import Recipe

NamedFiles = Sequence[tuple[str, bytes]]


@dataclass(frozen=True, kw_only=True)
class Task:
    """One question that a model answers. `Any` below is the instrument's settings."""

    name: str  # as cards give it
    paths: TaskPaths
    bundled_models: tuple[Path, ...] = ()  # the first answers when none is named
    preprocessors: Mapping[str, Preprocessor]  # the first is a recipe's default
    runs_on_gpu: bool = True

    # For a registered model: the columns of its answers, and a run that gives them.
    schema: Callable[[Model], pa.Schema]
    run_on_files: Callable[[Model, NamedFiles], TableRun]
    needs_bundled: tuple[Path, ...] = ()  # other models that the run calls on

    # For the pipeline.
    simulate: Callable[[Any], None] | None = None
    build_dataset: Callable[[Any, Recipe], DatasetParts]  # gets the released network's recipe
    networks: Mapping[str, Callable] = field(default_factory=dict)  # (channels, classes, width) to a module
    augmentations: Mapping[str, Callable] = field(default_factory=dict)  # (pictures, targets) to the same
    # From a dataset and a model's probabilities, the pictures that its users' statistics would count.
    counted: Callable[[Dataset, np.ndarray], np.ndarray] | None = None
    score_baselines: Callable[[Dataset], dict[str, dict[str, Scores]]] | None = None
    # The scores and tables that its field expects, from the recipes by network.
    evaluate: Callable[[Any, Mapping[str, Recipe]], dict[str, Any]] | None = None

    @property
    def key(self) -> str:
        return self.paths.key

    @property
    def bundled(self) -> Path | None:
        return next(iter(self.bundled_models), None)

    @property
    def named_models(self) -> dict[str, Path]:
        return {folder.name: folder for folder in self.bundled_models}

    def folder_of(self, reference: str | os.PathLike) -> Path:
        """The folder named, or else that of the bundled model of this name."""
        given = Path(reference)
        return given if given.is_dir() else self.named_models.get(str(reference), given)

    def load(self, folder: Path, fp32: bool = False) -> Model:
        """A bundle of this task, to run on the CPU."""
        if (card := read_card(folder)).task != self.name:
            raise InputError(
                f"{card.name} is a model for the task {card.task}, and this needs one for {self.name}"
            )
        return load_model(folder, self.preprocessors, fp32)


@dataclass(frozen=True, kw_only=True)
class Instrument:
    name: str
    tasks: tuple[Task, ...]
    settings: Deferred  # the class of its own keys in params.yaml
    template: Path  # the folder of its dvc.yaml and params.yaml, from the top of the repository
    data_notes: Mapping[Path, str]  # each folder of a workspace's data, and what belongs there
    write_demo: Callable[[Path], None] | None = None  # fills data/ if the user brings none
    profile_with_data: str | None = None  # replaces the template's if the user does
    extra: str | None = None  # what pip must install for its files to be read
