"""Acting on the gate's verdict."""

import logging
import shutil
from pathlib import Path

from cloudhabit.core.files import copy_files, files_under
from cloudhabit.errors import InputError
from cloudhabit.ml.tasks import Task
from cloudhabit.mlops import in_experiment
from cloudhabit.mlops.registry import CARD_HASH, CHAMPION, WITHDRAWN, Registry
from cloudhabit.mlops.release.gate import GateResult
from cloudhabit.mlops.release.summary import headline, shifts
from cloudhabit.models.card import card_hash, read_card

log = logging.getLogger(__name__)


def register_candidate(
    registry: Registry, bundle: Path, incumbent: Path, run_id: str, result: GateResult
) -> None:
    """Register the bundle whatever the verdict, and move the alias only if it passed."""
    card, verdict = read_card(bundle), result.verdict
    version, champion = registry.register(bundle, run_id), registry.champion(card.name)
    name = f"{card.name} version {version.number}"
    if CHAMPION in version.aliases:
        log.info("%s is the champion", name)
        return
    if WITHDRAWN in version.tags:
        log.warning("%s was withdrawn; `models promote` brings it back", name)
        return
    judged_against = card_hash(incumbent) if incumbent.is_dir() else None
    if (result.candidate, judged_against) != (
        card.label,
        champion and champion.tags.get(CARD_HASH, judged_against),
    ):
        raise InputError(f"{card.name} or its champion changed after the gate ran; run `dvc repro` again")
    figure = "" if verdict.macro_f1 is None else f"{verdict.macro_f1:.3f} ({verdict.data})"
    registry.tag(version, {"gate": verdict.summary, "gate_macro_f1": figure})
    if verdict.objections:
        stays = f" Version {champion.number} stays the champion." if champion else ""
        log.warning("%s was %s.%s", name, verdict.summary, stays)
        return
    if in_experiment():
        log.warning("%s passed, but an experiment moves no alias. Keep it, and run `dvc repro`.", name)
        return
    registry.set_champion(version)
    log.info("%s is the champion. %s", name, headline(verdict))
    for shift in shifts(verdict):
        log.warning("With %s, %s", name, shift)


def fetch_champion(registry: Registry, task: Task, name: str) -> None:
    """A model that the gate refused never classifies. Until one passes, the bundled model stands in."""
    shutil.rmtree(task.paths.champion, ignore_errors=True)
    if champion := registry.champion(name):
        registry.download(champion, task.paths.champion)
    elif task.bundled:
        log.warning("%s has no champion yet, so the bundled model will classify the campaigns", name)
        copy_files(files_under(task.bundled), task.bundled, task.paths.champion)
