"""The page's routes. They are served on loopback alone."""

import tempfile
import threading
import webbrowser
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import uvicorn
from fastapi import BackgroundTasks, Body, FastAPI, HTTPException, Response
from fastapi.responses import FileResponse, JSONResponse
from starlette.background import BackgroundTask

from cloudhabit.core.pages.page import data_uri
from cloudhabit.core.terminal import say
from cloudhabit.errors import InputError
from cloudhabit.particles.browsing.pictures import png_of
from cloudhabit.particles.columns import FLAGS
from cloudhabit.service.explorer.details import particle_details, sheet_of
from cloudhabit.service.explorer.downloads import write_selection
from cloudhabit.service.explorer.explorer import Explorer
from cloudhabit.service.explorer.labelbook import check_name
from cloudhabit.service.explorer.schemas import (
    MAX_AT_ONCE,
    MAX_CARDS,
    Download,
    Labelling,
    Query,
    Search,
    Withdrawal,
)
from cloudhabit.service.guard import Guard
from cloudhabit.service.pages import listen, new_app


def run_explorer(open_explorer: Callable[[], Explorer], labeller: str, port: int, browser: bool) -> None:
    check_name(labeller)
    with listen("127.0.0.1", port) as listener:
        explorer, address = open_explorer(), f"http://127.0.0.1:{port}"
        say(f"The page is at {address}. Stop with Ctrl-C.\nLabels are saved in {explorer.book.path}")
        if browser:
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        app = Guard(explorer_app(explorer, labeller), key=str)
        uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])


def explorer_app(explorer: Explorer, labeller: str) -> FastAPI:
    app, catalogue, book = new_app("explore.html"), explorer.catalogue, explorer.book
    app.add_exception_handler(OSError, lambda _, fault: JSONResponse({"detail": str(fault)}, 507))
    downloading = threading.Lock()  # the netCDF library is not safe across threads

    @app.get("/about")
    def about() -> dict[str, Any]:
        facts = {name: catalogue.facts[name] for name in ("model", "campaigns", "legs", "in_utc")}
        own = {"name": explorer.name, "by": labeller, "view": explorer.first_view, "saved_in": str(book.path)}
        return facts | own | {"habits": catalogue.facts["classes"], "flags": FLAGS}

    @app.post("/search")
    def search(asked: Search, afterwards: BackgroundTasks) -> dict[str, Any]:
        afterwards.add_task(explorer.sorter.order, Query(view="queue"))  # the slowest, so it is kept ready
        if asked.query.like:
            explorer.similarity.thread.join(1)  # enough for features that are cached
        return explorer.search(asked)

    @app.post("/leave", status_code=204)
    def leave(tab: str) -> None:
        explorer.claims.hold(tab, [])

    @app.get("/features")
    def features() -> dict[str, Any]:
        return explorer.similarity.state

    @app.post("/pictures")
    def pictures(ids: Annotated[list[str], Body(max_length=MAX_CARDS)]) -> dict[str, str]:
        return {
            name: data_uri(png_of(levels), "png")
            for name, levels in explorer.pictures(catalogue.rows_of(ids)).items()
        }

    @app.get("/particle")
    def particle(id: str) -> dict[str, Any]:
        return particle_details(explorer, id)

    @app.get("/sheet")
    def sheet(id: str) -> Response:
        if not (png := sheet_of(explorer, id)):
            raise HTTPException(404, "The frame has no sheet, or its file has moved")
        return Response(png, media_type="image/png", headers={"Cache-Control": "max-age=3600"})

    @app.post("/labels")
    def label(asked: Labelling) -> dict[str, Any]:
        rows, habit = explorer.chosen_rows(asked), asked.habit and book.new_class(asked.habit, asked.parent)
        if not 0 < len(rows) <= MAX_AT_ONCE:
            raise InputError(f"1 to {MAX_AT_ONCE:,} frames can be labelled at once, not {len(rows):,}")
        if bulk := len(rows) > 1:
            given, habits = book.now().given, catalogue.habits
            had = np.array(given.names, object)[given.codes[rows]]
            meant = habit or np.array(habits.names, object)[habits.codes[rows]]
            others = had.astype(bool) & (had != meant)
            if others.any() and asked.existing == "ask":
                return {"others": int(others.sum()), "of": len(rows)}
            # A label that is there already says more than the same one given in bulk.
            rows = rows[
                ~had.astype(bool) | (others & (asked.existing == "replace")) | (asked.reviewed & ~others)
            ]
        action = book.decide(rows, habit, asked.parent, asked.by, bulk, asked.reviewed) if len(rows) else None
        return {
            "decision_id": action,
            "count": sum(each.decision_id == action for each in book.now().decisions),
            "habit": habit,
        }

    @app.post("/labels/withdraw", status_code=204)
    def withdraw(asked: Withdrawal) -> None:
        """One action, or one person's labels of one frame."""
        if asked.decision_id:
            book.withdraw(lambda each: each.decision_id == asked.decision_id)
        else:
            book.withdraw(lambda each: (each.particle_id, each.labelled_by) == (asked.particle_id, asked.by))

    @app.post("/download")
    def download(asked: Download) -> FileResponse:
        scratch = tempfile.TemporaryDirectory()
        path = Path(scratch.name, f"selection.{asked.format}")
        with downloading:
            write_selection(explorer, explorer.chosen_rows(asked), path)
        return FileResponse(path, filename=path.name, background=BackgroundTask(scratch.cleanup))

    return app
