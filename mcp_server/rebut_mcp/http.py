"""Streamable HTTP. The SDK checks Host and Origin; its own authentication presumes an OAuth issuer."""

import socket
import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from hashlib import sha256
from hmac import compare_digest

import uvicorn
from mcp.server.transport_security import TransportSecuritySettings
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from rebut_mcp.endpoint import Endpoint
from rebut_mcp.server import RebutServer

PATH = "/mcp"
SHUTDOWN_SECONDS = 2  # a client may hold a stream open for ever


def serve(server: RebutServer, endpoint: Endpoint) -> None:
    family = socket.AF_INET6 if ":" in endpoint.host else socket.AF_INET
    try:
        listener = socket.create_server((endpoint.host, endpoint.port), family=family)
    except OSError as error:
        sys.exit(f"rebut-mcp: cannot listen on {endpoint.url_host}:{endpoint.port}: {error.strerror}")
    print(f"Serving http://{endpoint.url_host}:{listener.getsockname()[1]}{PATH}", file=sys.stderr)
    config = uvicorn.Config(
        application(server, endpoint), log_level="warning", timeout_graceful_shutdown=SHUTDOWN_SECONDS
    )
    with listener, suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])


def application(server: RebutServer, endpoint: Endpoint) -> ASGIApp:
    """Each token leads to a server of its own, which is how a connection has its seat."""
    hosts = endpoint.host_headers
    origins = [f"{scheme}://{host}" for scheme in ("http", "https") for host in hosts]
    security = TransportSecuritySettings(allowed_hosts=hosts, allowed_origins=origins)

    def app_of(seat: str) -> Starlette:
        own = server.for_seat(seat) if seat else server
        return own.streamable_http_app(streamable_http_path=PATH, transport_security=security)

    apps = {token: app_of(seat) for seat, token in endpoint.tokens.items()}
    return _behind_tokens(apps) if apps else app_of("")


def _behind_tokens(apps: dict[str, Starlette]) -> ASGIApp:
    @asynccontextmanager
    async def all_running(_: Starlette) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            for app in apps.values():
                await stack.enter_async_context(app.router.lifespan_context(app))
            yield

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await Starlette(lifespan=all_running)(scope, receive, send)
        elif opened := [app for token, app in apps.items() if _bears(Headers(scope=scope), token)]:
            await opened[0](scope, receive, send)
        else:
            refusal = PlainTextResponse("This needs the bearer token.", 401, {"WWW-Authenticate": "Bearer"})
            await refusal(scope, receive, send)

    return guarded


def _bears(headers: Headers, token: str) -> bool:
    """Compares digests, so that the time taken does not tell even the token's length."""
    scheme, _, given = headers.get("authorization", "").partition(" ")
    digests = (sha256(text.encode()).digest() for text in (given.strip(), token))
    return compare_digest(*digests) and scheme.lower() == "bearer"
