"""The MCP door to Rebut: schemas, workers and progress."""

import argparse
import os
from collections.abc import Sequence
from pathlib import Path

from rebut import __version__
from rebut_mcp.endpoint import DEFAULT_HOST, DEFAULT_PORT, TOKEN_VARIABLE, Endpoint, UnfitEndpoint


def main(arguments: Sequence[str] | None = None) -> None:
    parser = _parser()
    given = parser.parse_args(arguments)
    if not (root := given.root.expanduser()).is_dir():
        parser.error(f"--root {root} is not a folder")
    try:
        endpoint = _endpoint(given)
    except UnfitEndpoint as unfit:
        parser.error(str(unfit))

    # Workers import this package too, and should not pay for the SDK.
    from rebut_mcp.http import serve
    from rebut_mcp.server import RebutServer

    if endpoint:
        serve(RebutServer(root), endpoint)
    else:
        RebutServer(root).run()


def _endpoint(given: argparse.Namespace) -> Endpoint | None:
    token = os.environ.pop(TOKEN_VARIABLE, None)  # no worker needs to inherit it
    if given.http:
        host = DEFAULT_HOST if given.host is None else given.host
        port = DEFAULT_PORT if given.port is None else given.port
        return Endpoint(host, port, tuple(given.allowed_host), token)
    if (given.host, given.port, given.allowed_host) != (None, None, []):
        raise UnfitEndpoint("--host, --port and --allowed-host go with --http")
    return None


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="rebut-mcp", description="Serve Rebut over MCP, by default on stdio."
    )
    parser.add_argument(
        "--root",
        type=Path,
        metavar="DIR",
        default=os.environ.get("CLAUDE_PROJECT_DIR", "."),
        help="the project, outside which nothing is read (default: $CLAUDE_PROJECT_DIR, or else here)",
    )
    parser.add_argument("--version", action="version", version=f"rebut-mcp {__version__}")
    http = parser.add_argument_group(
        "Streamable HTTP",
        f"Beyond loopback it needs --allowed-host, and a bearer token in ${TOKEN_VARIABLE}.",
    )
    http.add_argument("--http", action="store_true", help="serve HTTP in place of stdio")
    http.add_argument("--host", metavar="ADDRESS", help=f"where to listen (default: {DEFAULT_HOST})")
    http.add_argument("--port", type=int, help=f"0 takes a free one (default: {DEFAULT_PORT})")
    http.add_argument(
        "--allowed-host",
        action="append",
        default=[],
        metavar="NAME[:PORT]",
        help="a name by which clients reach the server; may be repeated",
    )
    return parser
