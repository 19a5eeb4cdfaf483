"""Waits for a board to change. That is done here in the server, so it holds no worker."""

import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

import anyio

from rebut.board.viewing import latest_change
from rebut_mcp.paging import Json
from rebut_mcp.tools import DEFAULT_TIMEOUT

POLL_SECONDS = 0.1
READ_SECONDS = 5.0
"""How often the whole board is read even so, since a file that is edited by hand tells no ledger."""
LEAST_TIMEOUT = 5.0


async def awaited_board(
    root: Path, arguments: dict[str, Any], read: Callable[[dict[str, Any]], Awaitable[Json]]
) -> Json:
    """Without a cursor, the change that it waits for is the next from now."""
    arguments, started = dict(arguments), time.monotonic()
    end = started + min(arguments.pop("wait"), DEFAULT_TIMEOUT)
    if end == started or "plan" in arguments:
        return await read(arguments | {"timeout": DEFAULT_TIMEOUT})
    arguments.setdefault("cursor", str(await anyio.to_thread.run_sync(latest_change, root)))
    while True:
        left = started + DEFAULT_TIMEOUT - time.monotonic()
        report = await read(arguments | {"timeout": max(left, LEAST_TIMEOUT)})
        if "changes" in report or "cursor" not in report or time.monotonic() >= end:
            return report
        with anyio.move_on_after(min(end - time.monotonic(), READ_SECONDS)):
            while await anyio.to_thread.run_sync(latest_change, root) == int(report["cursor"]):
                await anyio.sleep(POLL_SECONDS)
