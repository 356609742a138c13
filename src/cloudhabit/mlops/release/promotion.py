"""Putting a bundle through the gate, and acting on the verdict."""

import logging
import shutil
import tempfile
from pathlib import Path

from cloudhabit.errors import InputError
from cloudhabit.ml.data.datasets import Dataset
from cloudhabit.ml.tasks import Task
from cloudhabit.mlops.params import Gate
from cloudhabit.mlops.registry import CHAMPION, WITHDRAWN, Registry
from cloudhabit.mlops.release.gate import GateResult, judge
from cloudhabit.models.card import read_card

log = logging.getLogger(__name__)


def evaluate_candidate(
    registry: Registry, task: Task, bundle: Path, dataset: Dataset, floors: Gate
) -> GateResult:
    candidate = task.load(bundle)
    version = registry.champion(candidate.card.name)
    with tempfile.TemporaryDirectory() as scratch:
        champion = task.load(registry.download(version, Path(scratch))) if version else None
    verdict = judge(candidate, champion, dataset, floors)
    return GateResult(candidate.card.label, version.number if version else None, verdict)


def register_candidate(registry: Registry, bundle: Path, run_id: str, result: GateResult) -> None:
    """Register the bundle whatever the verdict, and move the alias only if it passed."""
    card, verdict = read_card(bundle), result.verdict
    version, champion = registry.register(bundle, run_id), registry.champion(card.name)
    figure = "" if verdict.macro_f1 is None else f"{verdict.macro_f1:.3f} ({verdict.data})"
    if CHAMPION not in version.aliases:
        if WITHDRAWN in version.tags:
            log.warning(
                "%s version %d was withdrawn; `models promote` brings it back", card.name, version.number
            )
            return
        if (result.candidate, result.against) != (card.label, champion and champion.number):
            raise InputError(f"{card.name} or its champion changed after the gate ran; run `dvc repro` again")
        registry.tag(version, {"gate": verdict.summary, "gate_macro_f1": figure})
        if verdict.objections:
            log.warning("%s version %d was %s", card.name, version.number, verdict.summary)
            return
        registry.set_champion(version)
    log.info("%s version %d is the champion; macro F1 at the gate: %s", card.name, version.number, figure)


def fetch_champion(registry: Registry, task: Task, name: str) -> None:
    """A model that the gate refused never classifies. Until one passes, the bundled model stands in."""
    shutil.rmtree(task.paths.champion, ignore_errors=True)
    if champion := registry.champion(name):
        registry.download(champion, task.paths.champion)
    elif task.bundled:
        log.warning("%s has no champion yet, so the bundled model will classify the campaigns", name)
        shutil.copytree(task.bundled, task.paths.champion)
