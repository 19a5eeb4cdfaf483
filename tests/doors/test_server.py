"""The server through the SDK's client, which checks each reply against the tool's output schema."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import anyio
import psutil
import pytest
from mcp import Client, StdioServerParameters

from rebut import api
from rebut_mcp import pool
from rebut_mcp.server import RebutServer
from rebut_mcp.tools import TOOLS

CASES = Path(__file__).parents[2] / "fixtures" / "cases"
COMMAND = shutil.which("rebut-mcp", path=Path(sys.executable).parent)
SMALL = {"source": "machine M { initial state a; final state b; a -> b }"}
# Each state costs a thousand tries, so this search lasts without filling memory.
ENDLESS = {
    "source": """machine M {
        var n: int = 0
        action tick(i: 0..999) when (n + i * i) % 1000 >= 0 { n += 1 }
    }""",
}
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


def workers(parent=None):
    children = (parent or psutil.Process()).children()
    return [child for child in children if "rebut_mcp.worker" in command_of(child)]


def command_of(process):
    try:
        return process.cmdline()
    except psutil.Error:
        return []


async def reply(client, tool, arguments, **options):
    result = await client.call_tool(tool, arguments, **options)
    assert json.loads(result.content[0].text) == result.structured_content
    assert result.is_error == (result.structured_content["verdict"] == "refused")
    return result.structured_content


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_every_tool_answers_over_stdio_as_the_api_does(mode, tmp_path):
    # A project's own modules must not be imported, even from the server's working directory.
    (tmp_path / "lark.py").write_text("raise SystemExit('imported from the project')")
    env = {"REBUT_STATE_DIR": os.environ["REBUT_STATE_DIR"]}
    server = StdioServerParameters(command=COMMAND, args=["--root", str(CASES)], env=env, cwd=tmp_path)
    async with Client(server, mode=mode) as client:
        listed = (await client.list_tools()).tools
        replies = {tool: await reply(client, tool, arguments) for tool, arguments in CALLS.items()}
        misspelt = await reply(client, "reach", {"path": "modes.rebut", "machin": "Flight"})
        version = client.protocol_version

    assert (version >= "2026") == (mode == "auto")
    assert {tool.name for tool in listed} == CALLS.keys() == TOOLS.keys()
    assert [tool.name for tool in listed if not tool.annotations.read_only_hint] == ["propose_patch"]
    assert misspelt["findings"][0]["fix"] == "Did you mean `machine`?"
    assert replies.pop("guide") == api.guide().to_json()
    assert replies.pop("propose_patch")["findings"][0]["invariant"] == "INV-AUTH-3"
    assert len(json.dumps(replies["check"])) <= 2500
    for tool, answer in replies.items():
        assert answer["verdict"] != "refused"
        assert answer == getattr(api, tool)(root=CASES, **CALLS[tool]).to_json()


async def test_nothing_outside_the_root_is_read(tmp_path):
    root = tmp_path / "project"
    root.mkdir()
    for name in ("booking.rebut", "booking.jsonl"):
        shutil.copy(CASES / name, tmp_path)
        (root / f"link-{name}").symlink_to(tmp_path / name)
    shutil.copy(CASES / "booking.rebut", root)
    calls = [
        ("reach", {"path": "../booking.rebut"}),
        ("reach", {"path": str(tmp_path / "booking.rebut")}),
        ("reach", {"path": "link-booking.rebut"}),
        ("reach", {"source": 'import "../booking.rebut"'}),
        ("conform", {"path": "booking.rebut", "oracle": "../booking.jsonl"}),
        ("conform", {"path": "booking.rebut", "oracle": "link-booking.jsonl"}),
    ]
    async with Client(RebutServer(root)) as client:
        replies = [await reply(client, *call) for call in calls]
    for answer in replies:
        assert answer["verdict"] == "refused"
        assert "not inside the project root" in answer["summary"]


async def test_a_long_witness_is_paged_even_by_a_server_that_has_restarted():
    question = {"path": "modes.rebut", "machine": "Counter", "expr": "n == 300"}
    async with Client(RebutServer(CASES)) as client:
        pages = [await reply(client, "cover", question)]
    async with Client(RebutServer(CASES)) as client:
        while cursor := pages[-1]["page"].get("next"):
            pages.append(await reply(client, "cover", question | {"cursor": cursor}))
        stale = await reply(client, "cover", question | {"cursor": "0123456789-1"})
    steps = [step for page in pages for step in page["claims"][0]["witness"]["steps"]]
    assert [step["changed"]["n"] for step in steps] == list(range(1, 301))
    assert {page["verdict"] for page in pages} == {"covered"}
    assert stale["verdict"] == "refused"


async def test_a_search_tells_its_progress_and_cancelling_it_kills_its_worker():
    told = []
    async with Client(RebutServer(CASES), mode="legacy") as client:
        await reply(client, "reach", SMALL)
        (worker,) = workers()
        with anyio.CancelScope() as call:

            async def on_progress(progress, total, message):
                told.append((progress, message))
                if len(told) == 2:
                    call.cancel()

            await reply(client, "reach", ENDLESS, progress_callback=on_progress)
        with anyio.fail_after(10):
            while worker.is_running():
                await anyio.sleep(0.01)
        afterwards = await reply(client, "reach", SMALL)
    assert told[0][0] < told[1][0]
    assert "states found" in told[0][1]
    assert afterwards["verdict"] == "pass"
    assert not workers()


async def test_a_dead_worker_is_inconclusive_and_the_server_lives():
    async def kill(*_):
        for worker in workers():
            worker.kill()

    async with Client(RebutServer(CASES)) as client:
        died = await reply(client, "reach", ENDLESS, progress_callback=kill)
        afterwards = await reply(client, "reach", SMALL)
    assert (died["verdict"], died["findings"][0]["code"]) == ("inconclusive", "run.died")
    assert afterwards["verdict"] == "pass"


async def test_a_search_stops_at_its_timeout_and_a_stuck_worker_is_killed(monkeypatch):
    async with Client(RebutServer(CASES)) as client:
        stopped = await reply(client, "reach", ENDLESS | {"timeout": 0.1})
        (worker,) = workers()
        worker.suspend()
        monkeypatch.setattr(pool, "GRACE_SECONDS", 0.1)
        stuck = await reply(client, "reach", SMALL | {"timeout": 0.1})
    assert (stopped["verdict"], stopped["machines"][0]["exhaustive"]) == ("inconclusive", False)
    assert (stuck["verdict"], stuck["findings"][0]["code"]) == ("inconclusive", "run.timeout")
    assert not worker.is_running()


def test_a_worker_in_mid_search_ends_when_its_server_is_gone():
    command = [sys.executable, "-m", "rebut_mcp.worker", str(CASES)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as worker:
        print(json.dumps(["reach", ENDLESS | {"timeout": 60}]), file=worker.stdin, flush=True)
        assert "progress" in json.loads(worker.stdout.readline())
        worker.stdin.close()
        assert worker.wait(10) == 0
