"""Refusing a request before its body is read."""

import asyncio
import hmac
import re
from collections.abc import Callable
from ipaddress import ip_address

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cloudhabit.service import settings

# They hold no data, and the page must load before it can ask for the key.
PUBLIC = ("/readyz", "/livez", "/healthz", "/", "/docs", "/sky", "/sky-worker.js", "/openapi.json")
JOB_UPLOADS = re.compile(f"{settings.JOBS_ROUTE}(/[^/]+/rerun)?|{settings.BENTO_JOBS_ROUTE}")


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Guard:
    """Middleware for every route, BentoML's own included."""

    def __init__(
        self, app: ASGIApp, key: Callable[[], str] = settings.api_key, waiting_jobs: Callable[[], int] = int
    ) -> None:
        self.app, self.key, self.waiting_jobs = app, key, waiting_jobs
        self.admitted = self.uploading_jobs = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        headers, path, posting = Headers(scope=scope), scope["path"], scope["method"] == "POST"
        public = not posting and (path in PUBLIC or path.startswith("/static/"))
        refusal = None if public else self._check_access(scope, headers)
        if refusal := refusal or _check_size(path, headers) or (self._check_load(path) if posting else None):
            await refusal(scope, receive, send)
            return
        is_job = posting and bool(JOB_UPLOADS.fullmatch(path))
        self.admitted += posting
        self.uploading_jobs += is_job
        try:
            await self.app(scope, _with_stall_timeout(receive) if posting else receive, send)
        finally:
            self.admitted -= posting
            self.uploading_jobs -= is_job

    def _check_access(self, scope: Scope, headers: Headers) -> JSONResponse | None:
        return _check_api_key(key, headers) if (key := self.key()) else _check_same_machine(scope, headers)

    def _check_load(self, path: str) -> JSONResponse | None:
        if self.admitted >= settings.MAX_ADMITTED:
            return _refusal(429, "The service is busy; try again shortly", {"Retry-After": "1"})
        if (
            JOB_UPLOADS.fullmatch(path)
            and self.waiting_jobs() + self.uploading_jobs >= settings.MAX_WAITING_JOBS
        ):
            detail = f"{settings.MAX_WAITING_JOBS} jobs are waiting already; try again when one is done"
            return _refusal(429, detail, {"Retry-After": "30"})
        return None


def _check_api_key(key: str, headers: Headers) -> JSONResponse | None:
    if hmac.compare_digest(headers.get("authorization", "").encode("latin-1"), f"Bearer {key}".encode()):
        return None
    return _refusal(401, "Send the header 'Authorization: Bearer <key>'", {"WWW-Authenticate": "Bearer"})


def _check_same_machine(scope: Scope, headers: Headers) -> JSONResponse | None:
    """BentoML's own command listens everywhere, and a web site can point its name at this machine."""
    host = headers.get("host", "localhost")
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    if not is_loopback(scope["server"][0]) or not is_loopback(name.lower()):
        return _refusal(403, f"Without {settings.KEY_VARIABLE}, only 127.0.0.1 and localhost are served")
    if headers.get("origin", f"http://{host}") != f"http://{host}":
        return _refusal(403, "Pages from other sites may not call this service")
    return None


def _with_stall_timeout(receive: Receive) -> Receive:
    """An upload that has stalled counts as broken off, so that it does not keep its place for ever."""
    complete = False

    async def receive_in_time() -> Message:
        nonlocal complete
        try:
            async with asyncio.timeout(None if complete else settings.MAX_STALL_S):
                message = await receive()
        except TimeoutError:
            return {"type": "http.disconnect"}
        complete = not message.get("more_body")
        return message

    return receive_in_time


def _check_size(path: str, headers: Headers) -> JSONResponse | None:
    if "transfer-encoding" in headers:
        return _refusal(411, "Send a Content-Length header, not a chunked body")
    limit, remedy = (
        (settings.MAX_JOB_BYTES, "split it")
        if JOB_UPLOADS.fullmatch(path)
        else (settings.MAX_REQUEST_BYTES, f"use {settings.JOBS_ROUTE}")
    )
    if int(headers.get("content-length", 0)) > limit:
        return _refusal(413, f"The request is over {limit >> 20:,} MB; {remedy}")
    return None


def _refusal(status: int, detail: str, headers: dict[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"detail": detail}, status, headers)
