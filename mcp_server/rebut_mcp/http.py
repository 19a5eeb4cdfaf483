"""Streamable HTTP. The SDK checks Host and Origin; its own authentication presumes an OAuth issuer."""

import socket
import sys
from contextlib import suppress
from hashlib import sha256
from hmac import compare_digest
from typing import Any

import uvicorn
from mcp.server import MCPServer
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from rebut_mcp.endpoint import Endpoint

PATH = "/mcp"
SHUTDOWN_SECONDS = 2  # a client may hold a stream open for ever


def serve(server: MCPServer[Any], endpoint: Endpoint) -> None:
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


def application(server: MCPServer[Any], endpoint: Endpoint) -> ASGIApp:
    hosts = endpoint.host_headers
    origins = [f"{scheme}://{host}" for scheme in ("http", "https") for host in hosts]
    security = TransportSecuritySettings(allowed_hosts=hosts, allowed_origins=origins)
    app = server.streamable_http_app(streamable_http_path=PATH, transport_security=security)
    return app if endpoint.token is None else _behind_token(app, endpoint.token)


def _behind_token(app: ASGIApp, token: str) -> ASGIApp:
    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or _bears(Headers(scope=scope), token):
            await app(scope, receive, send)
        else:
            refusal = PlainTextResponse("This needs the bearer token.", 401, {"WWW-Authenticate": "Bearer"})
            await refusal(scope, receive, send)

    return guarded


def _bears(headers: Headers, token: str) -> bool:
    """Compares digests, so that the time taken does not tell even the token's length."""
    scheme, _, given = headers.get("authorization", "").partition(" ")
    digests = (sha256(text.encode()).digest() for text in (given.strip(), token))
    return compare_digest(*digests) and scheme.lower() == "bearer"
