"""The labelling page's server. It listens on loopback alone."""

import io
import re
import secrets
import threading
import webbrowser
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, Literal

import uvicorn
from fastapi import Body, FastAPI, HTTPException, Query, Response
from filelock import FileLock
from PIL import Image

from cloudhabit.core.terminal import say
from cloudhabit.errors import InputError, nearest
from cloudhabit.ml.paths import BUILD
from cloudhabit.mlops.params import read_params
from cloudhabit.particles.instrument import HABIT, LABELS
from cloudhabit.particles.labels.decisions import DECISIONS_FILE, Decision, read_decisions, write_decisions
from cloudhabit.particles.labels.reading import SIMULATOR
from cloudhabit.service.guard import Guard
from cloudhabit.service.labelling.suggestions import Offer, Suggestions, suggest
from cloudhabit.service.pages import listen, new_app

PAGE_FRAMES = 24
NAME = re.compile(r"\w[\w .,'@-]{0,79}")  # nothing that a spreadsheet would run


def run_labelling(labeller: str, reference: str | None, port: int, browser: bool) -> None:
    if not Path("params.yaml").is_file() or not LABELS.is_dir():
        raise InputError(
            "This folder is no workspace with its data. Make one with `cloudhabit init`, and work in it."
        )
    if not NAME.fullmatch(labeller) or labeller == SIMULATOR:
        raise InputError(f"'{labeller}' will not do as a name; give --by one of letters, digits and spaces")
    own = read_params(HABIT.key).own
    with listen("127.0.0.1", port) as listener:
        app = labelling_app(suggest(own, reference), own.labels.all_classes, labeller)
        say(f"Label at http://127.0.0.1:{port} as {labeller}. Stop with Ctrl-C, then run `dvc repro`.")
        if browser:
            threading.Thread(target=webbrowser.open, args=(f"http://127.0.0.1:{port}",), daemon=True).start()
        uvicorn.Server(uvicorn.Config(Guard(app, key=str), log_level="warning")).run([listener])


def labelling_app(suggestions: Suggestions, classes: Sequence[str], labeller: str) -> FastAPI:
    app, path = new_app("label.html"), LABELS / DECISIONS_FILE
    views = {"new": suggestions.new, "disputed": suggestions.disputed}
    offers = {offer.particle_id: offer for view in views.values() for offer in view}
    lock = FileLock(BUILD / "labels.lock")  # against other tabs, and other people's servers

    @app.get("/frames")
    def frames(view: Literal["new", "disputed"], start: Annotated[int, Query(ge=0)] = 0) -> dict[str, Any]:
        """The next undecided frames from the place `start` on."""
        decided = {each.particle_id for each in read_decisions(path)}
        waiting = (
            (at, each)
            for at, each in enumerate(views[view])
            if at >= start and each.particle_id not in decided
        )
        return {
            "classes": classes,
            "labeller": labeller,
            "suggester": suggestions.suggester,
            "left": {
                name: sum(each.particle_id not in decided for each in own) for name, own in views.items()
            },
            "frames": [_shown(at, offer) for at, offer in islice(waiting, PAGE_FRAMES)],
        }

    def known(particle_id: str) -> Offer:
        if particle_id not in offers:
            raise HTTPException(404, "That frame is not on offer; reload the page")
        return offers[particle_id]

    @app.get("/frames/{particle_id}.png")
    def picture(particle_id: str) -> Response:
        buffer = io.BytesIO()
        Image.fromarray(known(particle_id).levels).save(buffer, "PNG", compress_level=1)
        return Response(buffer.getvalue(), media_type="image/png", headers={"Cache-Control": "max-age=3600"})

    @app.post("/decisions")
    def decide(particle_id: Annotated[str, Body()], habit: Annotated[str, Body()]) -> dict[str, str]:
        if habit not in classes:
            raise InputError(f"'{habit}' is not a class. {nearest(habit, classes)}")
        now = datetime.now(UTC).isoformat(timespec="seconds")
        decision = Decision(
            particle_id, known(particle_id).source, habit, labeller, now, f"d{secrets.token_hex(6)}"
        )
        with lock:
            write_decisions(path, [*read_decisions(path), decision])
        return {"decision_id": decision.decision_id}

    @app.delete("/decisions/{decision_id}", status_code=204)
    def undo(decision_id: str) -> None:
        with lock:
            write_decisions(path, [each for each in read_decisions(path) if each.decision_id != decision_id])

    return app


def _shown(place: int, offer: Offer) -> dict[str, Any]:
    height, width = offer.levels.shape
    facts = {
        name: getattr(offer, name) for name in ("particle_id", "source", "suggestion", "confidence", "label")
    }
    return facts | {"place": place, "width": width, "height": height}
