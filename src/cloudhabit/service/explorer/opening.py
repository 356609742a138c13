"""What `explore` and `label` open: a table or a workspace's frames, and the labels that go with them."""

import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from filelock import FileLock

from cloudhabit.api.browsing import model_for
from cloudhabit.core.cache import cached_path, fingerprint
from cloudhabit.core.files import files_under, write_json
from cloudhabit.core.tables.text import sidecar_of
from cloudhabit.errors import InputError
from cloudhabit.ml.data.splits import read_ledger
from cloudhabit.ml.paths import BUILD, LEDGER
from cloudhabit.mlops.params import PARAMS, read_params
from cloudhabit.mlops.references import open_model
from cloudhabit.mlops.workspaces.classes import change_classes
from cloudhabit.models.runtime import Model
from cloudhabit.particles.browsing.pictures import Sources
from cloudhabit.particles.instrument import HABIT, LABELS
from cloudhabit.particles.labels.decisions import DECISIONS_FILE
from cloudhabit.particles.labels.joining import match_labels
from cloudhabit.particles.labels.reading import Label, read_labels
from cloudhabit.particles.tables.reading import open_table
from cloudhabit.particles.training.settings import LabelSettings
from cloudhabit.service.explorer.catalogue import Catalogue, open_catalogue
from cloudhabit.service.explorer.explorer import Explorer
from cloudhabit.service.explorer.labelbook import LabelBook, Stated
from cloudhabit.service.explorer.queue import Claims
from cloudhabit.service.explorer.similarity import Similarity
from cloudhabit.service.explorer.workspace import suggesting_model, workspace_catalogue

HELD_OUT = ("gate", "test")  # mending their labels at the model's word would flatter it


def explore_table(path: Path, labels: Path | None, reference: str | None) -> Explorer:
    table = open_table(path)
    sources, model = Sources.of(table), model_for(table, reference)
    files = [*files_under(path)] if path.is_dir() else [path, *filter(Path.exists, [sidecar_of(path)])]
    catalogue = open_catalogue(fingerprint(*files), lambda: table)
    if _in_workspace() and (labels or LABELS).resolve() == LABELS.resolve():
        settings = read_params(HABIT.key).own.labels
        book = _workspace_book(catalogue, settings, partial(read_labels, LABELS, settings.all_classes, False))
    else:
        parents = (table.provenance.get("model") or {}).get("parents") or {}
        classes = {
            name: parents.get(name, "") for name in catalogue.facts["classes"] or sources.probe.classes
        }
        folder = labels or path.parent
        book = LabelBook(
            catalogue, folder / DECISIONS_FILE, FileLock(folder / ".cloudhabit/labels.lock"), classes
        )
        if labels and labels.is_dir():
            book = _with_files(book, partial(read_labels, labels, list(classes), False))
    return _explorer(path.name, book, sources, model)


def explore_workspace(reference: str | None) -> Explorer:
    if not _in_workspace():
        raise InputError(
            "This folder is no workspace with its data. Make one with `cloudhabit init`, and work in it; "
            "or open a table with `cloudhabit explore`."
        )
    settings = read_params(HABIT.key).own
    model = suggesting_model(reference, settings.labels.all_classes)
    stated = cache(partial(read_labels, LABELS, settings.labels.all_classes, False))
    catalogue = workspace_catalogue(settings, model, _label_files(LABELS), stated)
    book = _workspace_book(catalogue, settings.labels, stated)
    return replace(
        _explorer(Path.cwd().name, book, Sources(), model or open_model(None, "cpu")), first_view="queue"
    )


def _in_workspace() -> bool:
    return PARAMS.is_file() and LABELS.is_dir()


def _explorer(name: str, book: LabelBook, sources: Sources, model: Model) -> Explorer:
    book.now()  # a fault in the file is told at the start
    claims = Claims(Path(book.lock.lock_file).with_name("claims.json"), book.lock)
    return Explorer(name, book.catalogue, sources, book, claims, Similarity(book.catalogue, sources, model))


def _workspace_book(
    catalogue: Catalogue, settings: LabelSettings, stated: Callable[[], list[Label]]
) -> LabelBook:
    classes: Mapping[str, str] = {name: settings.subclasses.get(name, "") for name in settings.all_classes}
    ledger = read_ledger(LEDGER)
    book = LabelBook(catalogue, LABELS / DECISIONS_FILE, FileLock(BUILD / "labels.lock"), classes)
    book.held_out, book.on_classes = (
        set(ledger.loc[ledger["split"].isin(HELD_OUT), "id"]),
        partial(change_classes, PARAMS),
    )
    return _with_files(book, stated)


def _label_files(folder: Path) -> object:
    return fingerprint(*(file for file in files_under(folder) if file != folder / DECISIONS_FILE))


def _with_files(book: LabelBook, stated: Callable[[], list[Label]]) -> LabelBook:
    """With the labels in its folder's other files. They are cached, as they may be thousands of pictures."""
    path = cached_path(".json", book.catalogue.path, _label_files(book.path.parent), sorted(book.classes))
    if not path.exists():
        index = book.catalogue.columns(["particle_id", "source", "x", "y"]).drop_duplicates("particle_id")
        found, _ = match_labels(
            stated(), index.assign(sheet=index["particle_id"].str[:16]).set_index("particle_id")
        )
        write_json(path, [(name, label.habit, label.labelled_by, label.split) for label, name in found])
    rows = json.loads(path.read_bytes())
    held_out = {*book.held_out, *(name for name, *_, split in rows if split in HELD_OUT)}
    return replace(book, stated={name: Stated(habit, by) for name, habit, by, _ in rows}, held_out=held_out)
