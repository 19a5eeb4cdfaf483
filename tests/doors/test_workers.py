"""Whatever becomes of a worker, the call is answered and the server lives."""

import json
import subprocess
import sys

import anyio
import psutil
from mcp import Client

from rebut_mcp import pool
from rebut_mcp.server import RebutServer
from serving import CASES, reply

SMALL = {"source": "machine M { initial state a; final state b; a -> b }"}
# Each state costs a thousand tries, so this search lasts without filling memory.
ENDLESS = {
    "source": """machine M {
        var n: int = 0
        action tick(i: 0..999) when (n + i * i) % 1000 >= 0 { n += 1 }
    }""",
}


def workers():
    return [child for child in psutil.Process().children() if "rebut_mcp.worker" in command_of(child)]


def command_of(process):
    try:
        return process.cmdline()
    except psutil.Error:
        return []


async def test_one_server_outlives_each_way_of_losing_a_worker(monkeypatch):
    """They share a server, because the worker that shows one recovery can be the next to be lost."""
    async with Client(RebutServer(CASES), mode="legacy") as client:
        assert (await reply(client, "reach", SMALL))["verdict"] == "pass"
        await cancel_a_search_that_tells_its_progress(client)
        assert (await reply(client, "reach", SMALL))["verdict"] == "pass"
        await kill_a_worker_in_mid_search(client)
        assert (await reply(client, "reach", SMALL))["verdict"] == "pass"
        await time_out_and_then_get_stuck(client, monkeypatch)


async def cancel_a_search_that_tells_its_progress(client):
    told, (worker,) = [], workers()
    with anyio.CancelScope() as call:

        async def on_progress(progress, total, message):
            told.append((progress, message))
            if len(told) == 2:
                call.cancel()

        await reply(client, "reach", ENDLESS, progress_callback=on_progress)
    with anyio.fail_after(10):
        while worker.is_running():
            await anyio.sleep(0.01)
    assert told[0][0] < told[1][0]
    assert "states found" in told[0][1]


async def kill_a_worker_in_mid_search(client):
    async def kill(*_):
        for worker in workers():
            worker.kill()

    died = await reply(client, "reach", ENDLESS, progress_callback=kill)
    assert (died["verdict"], died["findings"][0]["code"]) == ("inconclusive", "run.died")


async def time_out_and_then_get_stuck(client, monkeypatch):
    stopped = await reply(client, "reach", ENDLESS | {"timeout": 0.1})
    assert (stopped["verdict"], stopped["machines"][0]["exhaustive"]) == ("inconclusive", False)
    (worker,) = workers()
    worker.suspend()
    monkeypatch.setattr(pool, "GRACE_SECONDS", 0.1)
    stuck = await reply(client, "reach", SMALL | {"timeout": 0.1})
    assert (stuck["verdict"], stuck["findings"][0]["code"]) == ("inconclusive", "run.timeout")
    assert not worker.is_running()


async def test_an_idle_worker_ends_with_its_server():
    async with Client(RebutServer(CASES)):
        (worker,) = workers()
    assert not worker.is_running()


def test_a_worker_in_mid_search_ends_when_its_server_is_gone():
    command = [sys.executable, "-m", "rebut_mcp.worker", str(CASES)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as worker:
        request = {"tool": "reach", "arguments": ENDLESS | {"timeout": 60}, "seat": "", "seconds": 1e300}
        print(json.dumps(request), file=worker.stdin, flush=True)
        assert "progress" in json.loads(worker.stdout.readline())
        worker.stdin.close()
        assert worker.wait(10) == 0
