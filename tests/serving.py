"""Talks to a server through the SDK's client, which checks each reply against the listed output schema."""

import json
import shutil
import sys
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path

from anyio.from_thread import start_blocking_portal
from jsonschema import Draft202012Validator

from rebut import api
from rebut.calls import report_type
from rebut_mcp.schemas import output_schema
from rebut_mcp.seat_tools import SEAT_TOOLS
from rebut_mcp.tools import TOOLS

CASES = Path(__file__).parents[1] / "fixtures" / "cases"
COMMAND = shutil.which("rebut-mcp", path=Path(sys.executable).parent)
CALLS = {
    "guide": {},
    "check": {"path": "work_run.rebut"},
    "reach": {"path": "two_phase.rebut", "constants": {"N": 2}},
    "cover": {"path": "work_run.rebut", "expr": "charges == 2"},
    "recovery": {"path": "modes.rebut", "expr": "nominal", "machine": "Latch", "assume": ["unlatch"]},
    "simulate": {"path": "booking.rebut", "events": ["add", "confirm"]},
    "conform": {"path": "booking.rebut", "oracle": "booking.jsonl"},
    "graph_snapshot": {"path": "chat.rebut"},
    "propose_patch": {"path": "chat.rebut", **json.loads((CASES / "chat_token.patch.json").read_text())},
}


@cache
def validator(report):
    return Draft202012Validator(output_schema(report))


async def reply(client, tool, arguments, **options):
    result = await client.call_tool(tool, arguments, **options)
    assert json.loads(result.content[0].text) == result.structured_content
    assert result.is_error == (result.structured_content["verdict"] == "refused")
    validator(report_type((TOOLS | SEAT_TOOLS)[tool].function)).validate(result.structured_content)
    return result.structured_content


class Session:
    """A client that several tests can share. Its methods block."""

    def __init__(self, portal, client):
        self.client, self._portal = client, portal
        self.reply = partial(portal.call, reply, client)

    def __getattr__(self, method):
        return partial(self._portal.call, getattr(self.client, method))


@contextmanager
def session(client):
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Session(portal, client)


def assert_every_tool_answers_as_the_api_does(server):
    listed = server.list_tools().tools
    assert {tool.name for tool in listed} == CALLS.keys() == TOOLS.keys()
    assert [tool.name for tool in listed if not tool.annotations.read_only_hint] == ["propose_patch"]
    misspelt = server.reply("reach", {"path": "modes.rebut", "machin": "Flight"})
    assert misspelt["findings"][0]["fix"] == "Did you mean `machine`?"

    replies = {tool: server.reply(tool, arguments) for tool, arguments in CALLS.items()}
    assert replies.pop("guide") == api.guide().to_json()
    assert replies.pop("propose_patch")["findings"][0]["invariant"] == "INV-AUTH-3"
    assert len(json.dumps(replies["check"])) <= 2500
    for tool, answer in replies.items():
        assert answer["verdict"] != "refused"
        assert answer == getattr(api, tool)(root=CASES, **CALLS[tool]).to_json()
