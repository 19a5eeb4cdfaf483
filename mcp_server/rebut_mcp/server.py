"""The server: reads a call's arguments, has a worker answer it, and replies with a page of the report."""

import json
import math
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import anyio
from mcp import types
from mcp.server import MCPServer
from mcp.server.apps import client_supports_apps
from mcp.server.mcpserver import Context

from rebut import __version__
from rebut.board.seats import note_presence
from rebut.calls import report_type
from rebut.report.refusals import Refusal
from rebut.report.reports import Report
from rebut.report.verdicts import Verdict
from rebut.report.wording import did_you_mean
from rebut_mcp.app import link_of, review_app
from rebut_mcp.guidance import add_guidance
from rebut_mcp.paging import Json, Pager
from rebut_mcp.pool import Pool
from rebut_mcp.schemas import input_schema, outline, output_schema
from rebut_mcp.seat_tools import SEAT_TOOLS, instructions_for
from rebut_mcp.tools import DEFAULT_TIMEOUT, INSTRUCTIONS, TOOLS, Tool
from rebut_mcp.waiting import awaited_board
from rebut_mcp.worker import VIEW

HEARTBEAT_SECONDS = 30.0


class RebutServer(MCPServer[None]):
    """Lists and calls its tools itself: the SDK's decorator would drop a misspelt argument in silence."""

    def __init__(self, root: Path, seat: str = "", pool: Pool | None = None) -> None:
        """All that it does is done for `seat`, if one is given, which must have been taken."""
        self._root, self._seat = root.resolve(), seat
        self._pool = pool or Pool(self._root)
        self._pager = Pager()
        self._tools = TOOLS | SEAT_TOOLS if seat else TOOLS
        self._listed = [describe(name, tool) for name, tool in self._tools.items()]
        self._last_seen = -math.inf
        super().__init__(
            "rebut",
            instructions=f"{INSTRUCTIONS}\n\n{instructions_for(seat)}" if seat else INSTRUCTIONS,
            version=__version__,
            log_level="WARNING",
            extensions=[review_app()],
            lifespan=lambda _: self._pool.running(),
        )
        add_guidance(self, self._tools)

    def for_seat(self, seat: str) -> "RebutServer":
        """It shares the workers, and nothing else: no session or page of one seat is another's."""
        return RebutServer(self._root, seat, self._pool)

    async def list_tools(self) -> list[types.Tool]:
        return self._listed

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[None, Any] | None = None
    ) -> types.CallToolResult:
        try:
            page = await self._answer(name, arguments, context)
        except Refusal as refusal:
            page = self._pager.first_page(Report.refused(refusal).to_json())
        view = page.pop(VIEW, None)
        # A client shows its model either the structure or the text, so each holds everything.
        text = json.dumps(page, ensure_ascii=False, separators=(",", ":"))
        return types.CallToolResult(
            content=[types.TextContent(type="text", text=text)],
            structured_content=page,
            _meta={VIEW: view} if view else None,
            is_error=page["verdict"] == Verdict.REFUSED,
        )

    async def _answer(self, name: str, given: dict[str, Any], context: Context[None, Any] | None) -> Json:
        if name not in self._tools:
            fix = did_you_mean(name, self._tools)
            raise Refusal.of("input.argument", f"There is no tool `{name}`.", fix=fix)
        await self._note_presence()
        cursor = given.get("cursor")
        if isinstance(cursor, str) and self._pager.holds(cursor):
            return self._pager.page_at(cursor)
        arguments = self._tools[name].arguments.read(given).model_dump(exclude_none=True)
        if name in SEAT_TOOLS:
            return self._pager.first_page(await self._on_the_board(name, arguments, context))
        cursor = arguments.pop("cursor", None)
        if context and link_of(name) and client_supports_apps(context):
            arguments[VIEW] = True
        # A report is the same every time, so one that is no longer kept is simply made again.
        report = await self._run(name, arguments, context)
        view = {VIEW: report.pop(VIEW)} if VIEW in report else {}
        asked_for_the_run = name == "cover" or "claim" in arguments
        first_page = self._pager.first_page(report if asked_for_the_run else self._pager.abridged(report))
        return self._pager.page_at(cursor) if cursor else first_page | view

    async def _on_the_board(self, name: str, arguments: Json, context: Context[None, Any] | None) -> Json:
        if name == "board":
            return await awaited_board(self._root, arguments, lambda given: self._run(name, given, context))
        return await self._run(name, arguments | {"timeout": DEFAULT_TIMEOUT}, context)

    async def _note_presence(self) -> None:
        if self._seat and time.monotonic() - self._last_seen > HEARTBEAT_SECONDS:
            self._last_seen = time.monotonic()
            with suppress(Refusal):  # a call that needs the ledger will say what is wrong with it
                await anyio.to_thread.run_sync(note_presence, self._root, self._seat)

    async def _run(self, name: str, arguments: dict[str, Any], context: Context[None, Any] | None) -> Json:
        started = time.monotonic()

        async def on_progress(expanded: int, found: int) -> None:
            # Progress must only grow, and a call may search many times, so it is told in seconds.
            if context is not None:
                message = f"{found:,} states found, {found - expanded:,} still to expand"
                if name == "conform":
                    message = f"{expanded:,} of {found:,} bytes read"
                await context.report_progress(round(time.monotonic() - started, 3), message=message)

        timeout = arguments.get("timeout", DEFAULT_TIMEOUT)
        return await self._pool.call(self._seat, name, arguments, timeout, on_progress)


def describe(name: str, tool: Tool) -> types.Tool:
    return types.Tool(
        name=name,
        description=" ".join((tool.arguments.__doc__ or "").split()),
        input_schema=input_schema(tool.arguments),
        output_schema=outline(output_schema(report_type(tool.function))),
        _meta=link_of(name),
        annotations=types.ToolAnnotations(
            read_only_hint=tool.read_only,
            destructive_hint=False,
            idempotent_hint=tool.read_only,
            open_world_hint=False,
        ),
    )
