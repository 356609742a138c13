"""Refusing a request before its body is read."""

import hmac
from ipaddress import ip_address

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from cloudhabit.api.settings import KEY_VARIABLE, api_key

MAX_REQUEST_BYTES = 64 * 2**20
PROBES = ("/readyz", "/livez", "/healthz")


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Guard:
    """Middleware for every route, BentoML's own included."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = _refusal(scope) if scope["type"] == "http" and scope["path"] not in PROBES else None
        await (refusal or self.app)(scope, receive, send)


def _refusal(scope: Scope) -> JSONResponse | None:
    headers = Headers(scope=scope)
    if key := api_key():
        if not hmac.compare_digest(
            headers.get("authorization", "").encode("latin-1"), f"Bearer {key}".encode()
        ):
            return JSONResponse(
                {"detail": "Send the header 'Authorization: Bearer <key>'"},
                401,
                {"WWW-Authenticate": "Bearer"},
            )
    elif not is_loopback(scope["server"][0]):  # started by BentoML itself, which listens everywhere
        return JSONResponse(
            {"detail": f"The service answers other machines only once {KEY_VARIABLE} is set"}, 403
        )
    if "transfer-encoding" in headers:
        return JSONResponse({"detail": "Send a Content-Length header, not a chunked body"}, 411)
    if int(headers.get("content-length", 0)) > MAX_REQUEST_BYTES:
        return JSONResponse(
            {"detail": f"The request is over {MAX_REQUEST_BYTES >> 20} MB; send fewer files"}, 413
        )
    return None
