"""The models to beat, and those to fine-tune: the registry's champions, at first the bundled models."""

import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from cloudhabit.core.files import copy_files, files_under, write_text
from cloudhabit.ml.data.datasets import Dataset
from cloudhabit.ml.held_out import read_held_out
from cloudhabit.mlops import in_experiment
from cloudhabit.mlops.params import Params
from cloudhabit.models.card import read_card
from cloudhabit.models.runtime import BUNDLE_FILES, BUNDLED, HELD_OUT_FILE

if TYPE_CHECKING:
    from cloudhabit.mlops.registry import Registry, Version

FIRST_TAGS = ("bundled", "given")  # what a first champion has in place of the gate's verdict


def first_champion(params: Params, role: str, classes: Iterable[str]) -> Path | None:
    """A bundled model serves under another name too, unless the classes are others."""
    task = params.task
    if given := params.release.first_champions.get(role):
        task.load(folder := task.folder_of(given))  # a damaged bundle must not become the champion
        return folder
    if not task.bundled_models:
        return None
    card = read_card(folder := task.bundled_models[0 if role == "fast" else -1])
    return folder if card.name == params.releases[role].name or set(card.classes) <= set(classes) else None


def seed_registry(registry: Registry, params: Params, classes: Iterable[str]) -> None:
    """Register each first champion once. An experiment gives it only an alias that nobody holds."""
    from cloudhabit.mlops.tracking import create_run, running

    for role, release in params.releases.items():
        first, champion = first_champion(params, role, classes), registry.champion(release.name)
        if not first or (champion and in_experiment()):
            continue
        takes_over, version = (
            _takes_over(registry, first, release.name),
            registry.version_of(first, release.name),
        )
        if not version:
            with running(create_run(registry.store, params.release.name, read_card(first).label)) as run:
                version = registry.register(first, run.id, release.name)
            registry.tag(version, {"gate": _tag(first)})
        if takes_over:
            registry.set_champion(version)


def _tag(first: Path) -> str:
    return "bundled" if first.parent == BUNDLED else "given"


def _takes_over(registry: Registry, first: Path, name: str) -> bool:
    """New to a registry, it displaces an earlier release's bundled model, or one from simulation."""
    if not (champion := registry.champion(name)):
        return True
    if registry.version_of(first, name) or in_experiment() or read_card(first).data.origin == "simulated":
        return False
    is_newer = champion.tags.get("gate") == _tag(first) == "bundled"
    return is_newer or champion.tags.get("trained_on") == "simulated"


def fetch_incumbents(registry: Registry | None, params: Params, dataset: Dataset) -> None:
    """Copy out each role's incumbent, and the model that it is to be fine-tuned from."""
    paths = params.task.paths
    for folder in (paths.incumbents, paths.starts):
        shutil.rmtree(folder, ignore_errors=True)
        write_text(
            folder / "README.md", "Each folder here is a copy of a model.\n"
        )  # DVC keeps no empty folder
    for role, release in params.releases.items():
        first, champions = first_champion(params, role, dataset.classes), []
        if registry and not (first and _takes_over(registry, first, release.name)):
            champions = registry.succession(release.name)
        _fetch(registry, next(iter(champions), first), paths.incumbents / role)
        if params.fine_tune:
            unspoilt = (each for each in champions if registry and _can_start(registry, each, dataset))
            _fetch(registry, next(unspoilt, first), paths.starts / role)


def _can_start(registry: Registry, version: Version, dataset: Dataset) -> bool:
    """One that has learnt some of these labels would spoil their cross-validation, and so does not."""
    with tempfile.TemporaryDirectory() as scratch:
        held_out = read_held_out(registry.download(version, Path(scratch), [HELD_OUT_FILE]))
    if held_out is None:
        return version.tags.get("gate") in FIRST_TAGS
    return not dataset.rows["id"].isin(held_out.index).any()


def _fetch(registry: Registry | None, model: Version | Path | None, folder: Path) -> None:
    if isinstance(model, Path):
        copy_files((file for file in files_under(model) if file.name in BUNDLE_FILES), model, folder)
    elif registry and model:
        registry.download(model, folder)
