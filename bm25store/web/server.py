"""Serving the page and its API to one user on this computer."""

import mimetypes
import secrets
import socket
from collections.abc import Awaitable, Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from bm25store import Store, StoreError
from bm25store.errors import UsageError
from bm25store.extras import needs_extra
from bm25store.integrations.display import plain
from bm25store.web.api import Api, NoSuchDocumentError

with needs_extra("web"):
    import uvicorn
    from starlette.applications import Starlette
    from starlette.middleware import Middleware
    from starlette.middleware.base import BaseHTTPMiddleware
    from starlette.middleware.trustedhost import TrustedHostMiddleware
    from starlette.requests import Request
    from starlette.responses import JSONResponse, PlainTextResponse, Response
    from starlette.routing import Mount, Route
    from starlette.staticfiles import StaticFiles

LOOPBACK = "127.0.0.1"
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def serve(
    store: Store, port: int, facets: Sequence[str] | None, announce: Callable[[str], object]
) -> None:
    """Serves until interrupted. `announce` gets the page's URL once the port is listening."""
    token = secrets.token_urlsafe(18)
    config = uvicorn.Config(_app(Api(store, facets), token), log_level="warning", ws="none")
    with listen(port) as listener:
        announce(f"http://{LOOPBACK}:{listener.getsockname()[1]}/{token}/")
        uvicorn.Server(config).run([listener])


def listen(port: int) -> socket.socket:
    listener = socket.create_server((LOOPBACK, port))
    # Connections inherit this. Without it, each answer's body waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _app(api: Api, token: str) -> Starlette:
    # The token is the first part of every path. A cookie would be sent to every port of the host.
    async def guard(
        request: Request, forward: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        given = request.scope["path"].removeprefix("/").partition("/")[0]
        if secrets.compare_digest(given.encode(), token.encode()):
            response = await forward(request)
        else:
            response = PlainTextResponse("Open the whole URL that `bm25store serve` printed.", 403)
        response.headers.update(HEADERS)
        return response

    # The Windows registry may call scripts plain text, which a browser refuses to run.
    mimetypes.add_type("text/javascript", ".js")
    routes = [
        _route("store", api.describe),
        _route("search", api.search),
        _route("facets", api.facets),
        _route("document", api.document),
        Mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True)),
    ]
    return Starlette(
        routes=[Mount(f"/{token}", routes=routes)],
        middleware=[
            Middleware(TrustedHostMiddleware, allowed_hosts=[LOOPBACK, "localhost"]),
            Middleware(BaseHTTPMiddleware, dispatch=guard),
        ],
    )


def _route(name: str, answer: Callable[[Mapping[str, str]], Any]) -> Route:
    def endpoint(request: Request) -> Response:
        try:
            body, status = answer(request.query_params), 200
        except NoSuchDocumentError as error:
            body, status = {"error": str(error)}, 404
        except StoreError as error:
            body, status = {"error": str(error)}, 400 if isinstance(error, UsageError) else 500
        return JSONResponse(plain(body), status)

    return Route(f"/api/{name}", endpoint)
