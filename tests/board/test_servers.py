"""Seats through real servers: stdio, HTTP on loopback, waiting, and eight processes at once."""

import json
import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from select import select

import anyio
import httpx2
import psutil
import pytest
import uvicorn
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from patching import as_json
from rebut_mcp import http, main, pool, waiting
from rebut_mcp.paging import size
from rebut_mcp.seat_tools import SEAT_TOOLS, instructions_for
from rebut_mcp.server import RebutServer, describe
from rebut_mcp.tools import INSTRUCTIONS, TOOLS
from seating import SET_A, Agent
from serving import reply

TOKENS = {"ann": "the-token-of-ann-here", "bob": "the-token-of-bob-here", "": "the-token-of-no-seat"}


def test_the_two_tools_are_small_and_take_no_speaker():
    listed = [describe(name, tool).model_dump(by_alias=True) for name, tool in SEAT_TOOLS.items()]
    assert (
        size([{key: tool[key] for key in ("name", "description", "inputSchema")} for tool in listed]) <= 1300
    )
    assert len(f"{INSTRUCTIONS}\n\n{instructions_for('x' * 32)}") <= 2000


@pytest.fixture
def url(root, monkeypatch):
    """Of what `rebut-mcp --http` would serve, on loopback from a thread of this process."""
    variables = {f"REBUT_MCP_TOKEN_{seat.upper()}".rstrip("_"): token for seat, token in TOKENS.items()}
    for name, token in variables.items():
        monkeypatch.setenv(name, token)
    served = []
    monkeypatch.setattr(http, "serve", lambda *given: served.append(http.application(*given)))
    main(["--root", str(root), "--http", "--seat", "ann:pay desk", "--seat", "bob"])
    assert not variables.keys() & os.environ.keys()
    server = uvicorn.Server(uvicorn.Config(*served, log_config=None, timeout_graceful_shutdown=1))
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor(1) as thread:
        thread.submit(server.run, [listener])
        yield f"http://127.0.0.1:{listener.getsockname()[1]}{http.PATH}"
        server.should_exit = True


def client_at(url, seat, **options):
    web = httpx2.AsyncClient(
        headers={"Authorization": f"Bearer {TOKENS[seat]}"}, trust_env=False, timeout=120
    )
    return Client(streamable_http_client(url, http_client=web), **options)


async def test_each_token_speaks_for_its_own_seat(url):
    async with (
        client_at(url, "ann") as ann,
        client_at(url, "bob", mode="legacy") as bob,
        client_at(url, "") as other,
    ):
        listed = [[tool.name for tool in (await one.list_tools()).tools] for one in (ann, other)]
        await reply(bob, "post", {"action": "claim", "target": "Pay"})
        plan = (await reply(ann, "propose_patch", {"ops": as_json([SET_A])}))["plan"]["id"]
        sign = {"action": "sign", "target": plan}
        refused = [
            await reply(ann, "post", sign),
            await reply(ann, "post", sign | {"seat": "bob"}),
            await reply(other, "post", sign),
        ]
        await reply(bob, "post", sign)
        board = await reply(ann, "board", {"cursor": 2})
    assert listed == [[*TOOLS, "board", "post"], list(TOOLS)]
    assert [one["summary"].split("`")[0][-18:] for one in refused] == [
        "to their own plan.",
        "re is no argument ",
        "There is no tool ",
    ]
    assert (board["you"], board["seats"][0]["role"]) == ("ann", "pay desk")
    assert board["plans"] == [{"id": plan, "status": "ready", "author": "ann", "signed": ["bob"]}]
    assert [one["by"] for one in board["changes"]] == ["bob", "ann", "bob"]
    assert httpx2.post(url, json={}, trust_env=False).status_code == 401


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        (["--seat", "gone"], "never used again"),
        (["--seat", "a b"], "cannot name a seat"),
        (["--seat", "ann", "--seat", "bob"], "takes one --seat"),
        (["--http", "--seat", "cy"], "in $REBUT_MCP_TOKEN_CY"),
        (["--http", "--seat", "ann", "--seat", "bob"], "a bearer token of its own"),
    ],
    ids=["retired", "name", "several", "no token", "one token"],
)
def test_a_server_that_cannot_have_its_seat_does_not_start(arguments, told, root, monkeypatch, capsys):
    Agent(root, "gone").post("retire")
    monkeypatch.setattr(http, "serve", None)
    monkeypatch.setattr(RebutServer, "run", None)
    for seat in ("ANN", "BOB"):
        monkeypatch.setenv(f"REBUT_MCP_TOKEN_{seat}", TOKENS["ann"])
    with pytest.raises(SystemExit):
        main(["--root", str(root), *arguments])
    assert told in capsys.readouterr().err


async def test_waiting_holds_no_worker_and_ends_on_a_change_or_a_cancellation(root, ann, monkeypatch):
    monkeypatch.setattr(pool, "MOST_WORKERS", 1)
    monkeypatch.setattr(waiting, "DEFAULT_TIMEOUT", 600)
    monkeypatch.setattr(waiting, "READ_SECONDS", 600)
    polls, latest_change, woken = [], waiting.latest_change, []
    monkeypatch.setattr(waiting, "latest_change", lambda root: polls.append(root) or latest_change(root))

    async def wait(cursor):
        woken.append(await reply(client, "board", {"cursor": cursor, "wait": 600}))

    async def until_it_waits(tasks, cursor):
        polls.clear()
        tasks.start_soon(wait, cursor)
        while len(polls) < 2:
            await anyio.sleep(0.02)

    async with Client(RebutServer(root, "ann")) as client:
        async with anyio.create_task_group() as tasks:
            await until_it_waits(tasks, "1")
            await reply(client, "post", {"action": "note", "text": "The only worker was free"})
        async with anyio.create_task_group() as tasks:
            await until_it_waits(tasks, "2")
            tasks.cancel_scope.cancel()
        idle = await reply(client, "board", {"cursor": "2"})
        polls.clear()
        await anyio.sleep(3 * waiting.POLL_SECONDS)
        assert not polls

        for _ in range(12):
            ann.post("ask", "ann", "é" * 1000)
        pages = [await reply(client, "board", {})]
        while cursor := pages[-1]["page"].get("next"):
            pages.append(await reply(client, "board", {"cursor": cursor}))
    assert [[change["action"] for change in one["changes"]] for one in woken] == [["note"]]
    assert "changes" not in idle
    assert max(map(size, pages)) <= 8000
    assert len({item["id"] for page in pages for item in page.get("items", [])}) == 12


# Runs `rebut-mcp` on each pair of pipes. Forking spares each process a second of importing the SDK.
LAUNCHER = """
import json, os, sys
import rebut_mcp.http
root, pipes = json.loads(sys.argv[1])
for seat, (requests, replies) in pipes.items():
    if not (child := os.fork()):
        os.dup2(requests, 0), os.dup2(replies, 1), os.closerange(3, 1 + max(map(max, pipes.values())))
        rebut_mcp.main(["--root", root, "--seat", seat])
        os._exit(0)
    print(child, flush=True)
    os.close(requests), os.close(replies)
for _ in pipes:
    os.wait()
"""


class Server:
    """Spoken to in bare JSON-RPC, which costs far less than the SDK's client."""

    def __init__(self, stack):
        (its_input, requests), (replies, its_output) = os.pipe(), os.pipe()
        self.pipes = its_input, its_output
        self.requests = stack.enter_context(os.fdopen(requests, "w", buffering=1))
        self.replies = stack.enter_context(os.fdopen(replies))

    def greet(self, pid):
        self.process, client = psutil.Process(pid), {"name": "test", "version": "1"}
        self.send(
            "initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}, id=0
        )
        self.receive()
        self.send("notifications/initialized", {})

    def send(self, method, params, **more):
        print(json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}), file=self.requests)

    def receive(self):
        return json.loads(self.replies.readline())["result"]

    def start_post(self, **arguments):
        self.send("tools/call", {"name": "post", "arguments": arguments}, id=1)

    def kill(self):
        for process in (*self.process.children(), self.process):
            process.kill()


@contextmanager
def servers_for(root, seats):
    with ExitStack() as stack:
        servers = [Server(stack) for _ in seats]
        pipes = {seat: server.pipes for seat, server in zip(seats, servers, strict=True)}
        theirs = [end for pair in pipes.values() for end in pair]
        command = [sys.executable, "-c", LAUNCHER, json.dumps([str(root), pipes])]
        with subprocess.Popen(command, pass_fds=theirs, stdout=subprocess.PIPE) as launcher, stack:
            for end in theirs:
                os.close(end)
            for server in servers:
                server.greet(int(launcher.stdout.readline()))
            yield servers


def test_eight_servers_lose_no_acknowledged_write_and_repeat_no_id(root, state_dir):
    journal = state_dir / "ledger.sqlite3-journal"  # it is there while a transaction writes
    names = [f"seat{number}" for number in range(8)]
    quotas = dict.fromkeys(names, 134) | {"seat0": 62}

    def work(name, server):
        """Asks itself things, and answers every third. The first is killed with a write under way."""
        acknowledged = []
        for number in range(quotas[name]):
            if number % 3 == 2:
                arguments = {"action": "close", "target": acknowledged[-1][0]["item"]}
            else:
                arguments = {"action": "ask", "target": name}
            server.start_post(**arguments, text=(text := f"{name} {number}"))
            acknowledged.append((server.receive()["structuredContent"], name, arguments["action"], text))
        if name == "seat0":
            server.start_post(action="ask", target=name, text="unacknowledged")
            while not (journal.exists() or select([server.replies], [], [], 0.001)[0]):
                pass
            server.kill()
        return acknowledged

    with servers_for(root, names) as servers, ThreadPoolExecutor(8) as threads:
        writes = [write for of_seat in threads.map(work, names, servers) for write in of_seat]

    board = Agent(root, "seat0").board(cursor=0)
    stored = {one.id: (one.by, one.action, one.text) for one in board.changes}
    assert len({answer["change"] for answer, *_ in writes}) == len(writes) == 1000
    assert [stored[answer["change"]] for answer, *_ in writes] == [tuple(write) for _, *write in writes]
    assert [one.id for one in board.changes] == list(range(1, len(stored) + 1))
    asked = [one.target.split()[0] for one in board.changes if one.action == "ask"]
    assert sorted(one.id for one in (*board.items, *board.closed)) == sorted(set(asked)) == sorted(asked)
    assert len(board.closed) == sum(action == "close" for _, _, action, _ in writes)
