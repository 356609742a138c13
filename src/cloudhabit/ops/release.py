"""Putting a bundle through the gate, and acting on the verdict."""

import logging
import shutil
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

from cloudhabit.errors import InputError
from cloudhabit.learning.datasets import Dataset
from cloudhabit.models.runtime import BUNDLED_HABIT_MODEL, load_model
from cloudhabit.ops.gate import Verdict, judge
from cloudhabit.ops.params import Gate
from cloudhabit.ops.registry import CHAMPION, WITHDRAWN, Registry

log = logging.getLogger(__name__)


def hear(registry: Registry, bundle: Path, dataset: Dataset, floors: Gate) -> dict[str, Any]:
    """The verdict on a bundle, and the champion that it was held against."""
    candidate = load_model(bundle)
    version = registry.champion(candidate.card.name)
    with tempfile.TemporaryDirectory() as scratch:
        champion = load_model(registry.download(version, Path(scratch))) if version else None
    verdict = judge(candidate, champion, dataset, floors)
    return {
        "candidate": candidate.card.label,
        "against": version and version.number,
        "verdict": asdict(verdict),
    }


def release(registry: Registry, bundle: Path, run_id: str, hearing: dict[str, Any]) -> None:
    """Register the bundle whatever the verdict, and move the alias only if it passed."""
    card, verdict = load_model(bundle).card, Verdict(**hearing["verdict"])
    version, champion = registry.register(bundle, run_id), registry.champion(card.name)
    figure = "" if verdict.macro_f1 is None else f"{verdict.macro_f1:.3f} ({verdict.data})"
    if CHAMPION not in version.aliases:
        if WITHDRAWN in version.tags:
            log.warning(
                "%s version %d was withdrawn; `models promote` brings it back", card.name, version.number
            )
            return
        if (hearing["candidate"], hearing["against"]) != (card.label, champion and champion.number):
            raise InputError(f"{card.name} or its champion changed after the gate ran; run `dvc repro` again")
        registry.tag(version, {"gate": verdict.summary, "gate_macro_f1": figure})
        if verdict.objections:
            log.warning("%s version %d was %s", card.name, version.number, verdict.summary)
            return
        registry.crown(version)
    log.info("%s version %d is the champion; macro F1 at the gate: %s", card.name, version.number, figure)


def fetch_champion(registry: Registry, name: str, folder: Path) -> None:
    """A model that the gate refused never classifies. Until one passes, the bundled model stands in."""
    shutil.rmtree(folder, ignore_errors=True)
    if champion := registry.champion(name):
        registry.download(champion, folder)
    else:
        log.warning("%s has no champion yet, so the bundled model will classify the campaigns", name)
        shutil.copytree(BUNDLED_HABIT_MODEL, folder)
