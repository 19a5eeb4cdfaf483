"""The MCP door to Rebut: schemas, workers and progress."""

import argparse
import os
from collections.abc import Sequence
from pathlib import Path

from rebut import __version__
from rebut.report.refusals import Refusal
from rebut_mcp.endpoint import (
    DEFAULT_HOST,
    DEFAULT_PORT,
    TOKEN_VARIABLE,
    Endpoint,
    UnfitEndpoint,
    token_variable,
)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = _parser()
    given = parser.parse_args(arguments)
    if not (root := given.root.expanduser()).is_dir():
        parser.error(f"--root {root} is not a folder")
    try:
        roles = {name.strip(): role.strip() for name, _, role in (one.partition(":") for one in given.seat)}
        endpoint = _endpoint(given, list(roles))
        _take_seats(root, roles)
    except (UnfitEndpoint, Refusal) as unfit:
        parser.error(str(unfit))

    # Workers import this package too, and should not pay for the SDK.
    from rebut_mcp.http import serve
    from rebut_mcp.server import RebutServer

    if endpoint:
        serve(RebutServer(root), endpoint)
    else:
        RebutServer(root, seat=next(iter(roles), "")).run()


def _take_seats(root: Path, roles: dict[str, str]) -> None:
    from rebut.board.seats import take_seat

    for name, role in roles.items():
        take_seat(root, name, role)


def _endpoint(given: argparse.Namespace, seats: list[str]) -> Endpoint | None:
    # No worker needs to inherit them.
    tokens = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith(TOKEN_VARIABLE)}
    if given.http:
        host = DEFAULT_HOST if given.host is None else given.host
        port = DEFAULT_PORT if given.port is None else given.port
        of_seats = {seat: tokens.get(token_variable(seat)) for seat in seats}
        return Endpoint(host, port, tuple(given.allowed_host), tokens.get(TOKEN_VARIABLE), of_seats)
    if len(seats) > 1:
        raise UnfitEndpoint("stdio is one connection, and so takes one --seat")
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
    parser.add_argument(
        "--seat",
        action="append",
        default=[],
        metavar="NAME[:ROLE]",
        help="work beside other agents under this name, with the tools `board` and `post`; "
        f"over HTTP it may be repeated, each with a bearer token in ${TOKEN_VARIABLE}_NAME",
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
