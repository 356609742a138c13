"""What the service and the labelling server share: a port, static pages, and plain error replies."""

import socket
from pathlib import Path
from typing import Any

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles

from cloudhabit import __version__
from cloudhabit.errors import InputError

STATIC = Path(__file__).parent / "static"
# The browser itself then refuses anything from another host, and any script in a file's name.
POLICY = (
    "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; "
    "img-src 'self' blob: data:; frame-ancestors 'none'"
)
SEND_FILES = "Send the files themselves, as multipart form data in the field '{}'"


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port))
    except OSError as error:
        raise InputError(f"Cannot listen on {host}:{port}; choose another. {error.strerror}") from None


def new_app(page: str) -> FastAPI:
    """An app with `page` at its root. FastAPI's and BentoML's own pages load scripts from other hosts."""
    app = FastAPI(title="cloudhabit", version=__version__, docs_url=None, redoc_url=None)
    app.add_exception_handler(RequestValidationError, _validation_reply)
    app.add_exception_handler(InputError, lambda _, fault: JSONResponse({"detail": str(fault)}, 422))
    app.mount("/static", StaticFiles(directory=STATIC))
    add_page(app, "/", page)
    return app


def add_page(app: FastAPI, route: str, page: str) -> None:
    @app.get(route, include_in_schema=False)
    def serve_page() -> FileResponse:
        return FileResponse(STATIC / page, headers={"Content-Security-Policy": POLICY})


def _validation_reply(_: Any, error: Exception) -> JSONResponse:
    """FastAPI's own reply repeats the input, which may be a whole upload."""
    faults = error.errors() if isinstance(error, RequestValidationError) else []
    causes = [
        SEND_FILES.format(fault["loc"][1])
        if fault["loc"][:2] in (("body", "files"), ("body", "state"))
        else f"{'.'.join(map(str, fault['loc'][:2]))}: {fault['msg']}"
        for fault in faults
    ]
    return JSONResponse({"detail": "; ".join(dict.fromkeys(causes))}, 422)
