"""The review page as an MCP App. What it shows travels in a result's `_meta`, which no model reads."""

from typing import Any

from mcp.server.apps import APP_MIME_TYPE, Apps
from mcp.server.mcpserver.resources import FunctionResource

URI = "ui://rebut/review.html"
UNDRAWN = ("guide", "simulate", "board", "post")


def review_app() -> Apps:
    apps = Apps()
    meta = {"ui": {"prefersBorder": True}}
    apps.add_resource(FunctionResource(uri=URI, name="review", mime_type=APP_MIME_TYPE, meta=meta, fn=_frame))
    return apps


def link_of(tool: str) -> dict[str, Any] | None:
    return None if tool in UNDRAWN else {"ui": {"resourceUri": URI}}


def _frame() -> str:
    from rebut.render.page import as_app

    return as_app()
