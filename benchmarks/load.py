"""`rebut-mcp --http` on loopback, under many clients at once, while calls are cancelled and workers are lost.

Each reply must be the library's for the same arguments. No process may outlive its use, and once the trouble
is over, memory must stay level.
"""

import os
import random
import sys
import tempfile
from collections import Counter
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import anyio
import httpx2
import psutil
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from rebut import api
from rebut_mcp.paging import Pager
from rebut_mcp.pool import MOST_WORKERS

CASES = Path(__file__).parents[1] / "fixtures" / "cases"
CLIENTS, CALLS, VARIANTS = 16, 2000, 16
TROUBLES = ["cancel"] * 20 + ["kill", "native", "z3", "oxidd"]
MOST_GROWTH = 1.1  # over the last quarter of the calls
PATIENCE = 600  # seconds

# Every process of the server loads this. A worker that is asked for one of these machines really faults.
SABOTAGE = """
import sys
if "rebut_mcp.worker" in sys.orig_argv:
    import functools, os, resource
    from rebut import api
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    def native():  # the search's own machine code, on a null pointer
        from rebut.explore import search
        from rebut.explore.native import jit
        jit.Compiled.call = lambda self, name, _: jit._SIGNATURE(self.address(name))(0)
        search.LOADING_COST = search.COST_OF_A_TERM = 0

    def z3():  # a solver that is not there
        import z3
        z3.Z3_solver_check(z3.main_ctx().ref(), z3.SolverObj(8))

    def oxidd():  # a cache larger than any address space, on which Rust aborts
        from oxidd.bcdd import BCDDManager
        BCDDManager(1 << 20, 1 << 45, 1)

    @functools.wraps(reach := api.reach)
    def sabotaged(**arguments):
        if fault := {"native": native, "z3": z3, "oxidd": oxidd}.get(arguments.get("machine")):
            fault()
        elif arguments.get("machine") in ("cancel", "kill"):
            arguments["progress"] = functools.partial(tell_pid, arguments["progress"])
        return reach(**arguments)

    def tell_pid(progress, *_):
        progress(0, os.getpid())

    api.reach = sabotaged
"""


def counter(most, claim=""):
    return f"machine M {{ var n: 0..{most} = 0; action up when n < {most} {{ n += 1 }}; {claim} }}"


def endless(name):
    """Each state costs a thousand tries, so the search lasts without filling memory."""
    tick = "action tick(i: 0..999) when (n + i * i) % 1000 >= 0 { n += 1 }"
    return {"source": f"machine {name} {{ var n: int = 0; {tick} }}", "machine": name, "timeout": PATIENCE}


def light_calls(n):
    """No two values of `n` have the same replies, so a reply that reached the wrong call would show."""
    patch = [{"op": "add", "target": "Booking", "text": f"const SPARE = {n}"}]
    return [
        ("guide", {"topic": f"no-topic-{n}"}),
        ("check", {"path": "work_run.rebut", "constants": {"MAX": 2 + n}}),
        ("check", {"source": f"machine M {{ state s{n} -> }}"}),
        ("reach", {"source": counter(1 + n)}),
        ("cover", {"source": counter(400), "expr": f"n == {200 + n}"}),  # several pages
        ("recovery", {"source": counter(1 + n), "expr": "n == 0"}),
        ("simulate", {"source": counter(99), "events": ["up"] * (1 + n)}),
        ("conform", {"path": "booking.rebut", "oracle": "booking.jsonl", "min_permitted": f"{80 + n}%"}),
        ("graph_snapshot", {"source": f"use auth\nnode N{n} {{ effect clock }}"}),
        ("propose_patch", {"path": "booking.rebut", "ops": patch}),
    ]


def heavy_calls(n):
    """One for each library that is not Python: LLVM, oxidd and z3."""
    grid = f"var m: 0..200 = 0; action on_ when m < 200 {{ m += 1 }}; claim C: always n + m <= {400 + n}"
    tally = f"machine M {{ var n: int = 0; action up {{ n += {1 + n} }}; claim C: always n >= 0 }}"
    return [
        ("check", {"source": counter(200 + n, grid)}),
        ("check", {"source": counter(20 + n, f"claim C: always n < {20 + n}"), "engine": "symbolic"}),
        ("check", {"source": tally}),
    ]


def pages_from_the_library(tool, arguments):
    pager, root = Pager(), {} if tool == "guide" else {"root": CASES}
    report = getattr(api, tool)(**arguments, **root).to_json()
    pages = [pager.first_page(report if tool == "cover" else pager.abridged(report))]
    while cursor := pages[-1].get("page", {}).get("next"):
        pages.append(pager.page_at(cursor))
    return pages


@contextmanager
def serving(folder):
    """Gives the server's process and its URL."""
    (folder / "sitecustomize.py").write_text(SABOTAGE)
    command = [sys.executable, "-m", "rebut_mcp", "--root", str(CASES), "--http", "--port", "0"]
    path = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
    env = os.environ | {"PYTHONPATH": path, "REBUT_STATE_DIR": str(folder)}
    log = folder / "stderr"
    with log.open("w") as stderr, psutil.Popen(command, env=env, stderr=stderr) as server:
        try:
            while "\n" not in log.read_text():
                with suppress(psutil.TimeoutExpired):
                    sys.exit(f"The server ended with {server.wait(0.05)}.")
            yield server, log.read_text().split()[1]
        finally:
            with suppress(psutil.NoSuchProcess):
                server.kill()  # the rudest end, which leaves it no chance to stop its workers


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


async def have_ended(processes):
    with anyio.move_on_after(PATIENCE / 10) as waiting:
        while any(map(is_alive, processes)):
            await anyio.sleep(0.02)
    return not waiting.cancelled_caught


@dataclass
class Load:
    server: psutil.Process
    url: str
    done: Counter = field(default_factory=Counter)
    faults: list = field(default_factory=list)
    workers: set = field(default_factory=set)

    @asynccontextmanager
    async def client(self, number):
        """Half of them keep a session, and half speak the stateless revision."""
        async with httpx2.AsyncClient(trust_env=False, timeout=PATIENCE) as web:
            transport = streamable_http_client(self.url, http_client=web)
            async with Client(transport, mode="legacy" if number % 2 else "auto") as client:
                yield client

    async def work(self, number, jobs):
        async with self.client(number) as client:
            for job in jobs:
                await (self.trouble(client, job) if isinstance(job, str) else self.ask(client, *job))
                self.workers.update(children := self.server.children())
                if len(children) > MOST_WORKERS:
                    self.faults.append(f"{len(children)} workers at once")

    async def ask(self, client, tool, arguments, pages):
        cursor = {}
        for page in pages:
            reply = (await client.call_tool(tool, arguments | cursor)).structured_content
            if reply != page:
                self.faults.append(f"{tool} {arguments} gave: {reply['summary']}")
            cursor = {"cursor": page.get("page", {}).get("next")}
        self.done["calls"] += 1

    async def trouble(self, client, kind):
        """It must cost its own call and its own worker, and nothing else."""
        victims = []

        async def on_progress(progress, total, message):
            if kind in ("cancel", "kill") and not victims:
                victims.append(psutil.Process(int(message.split()[0].replace(",", ""))))
                call.cancel() if kind == "cancel" else victims[0].kill()

        with anyio.CancelScope() as call:
            result = await client.call_tool("reach", endless(kind), progress_callback=on_progress)
            reply, code = result.structured_content, "run.died" if kind == "kill" else "run.crashed"
            if (reply["verdict"], reply["findings"][0]["code"]) != ("inconclusive", code):
                self.faults.append(f"{kind} gave: {reply['summary']}")
        if not await have_ended(victims):
            self.faults.append(f"a worker outlived its {kind}")
        self.done[kind] += 1

    async def round(self, clients, jobs):
        """Gives the megabytes that the server and its workers then hold."""
        shared = iter(jobs)
        async with anyio.create_task_group() as tasks:
            for number in range(clients):
                tasks.start_soon(self.work, number, shared)
        workers = sum(one.memory_info().rss for one in self.server.children())
        return self.server.memory_info().rss / 1e6, workers / 1e6


async def run(folder, clients, rounds):
    """A round is a list of calls, each with the pages that it must get, and of troubles."""
    with serving(folder) as (server, url):
        load = Load(server, url)
        memory = [await load.round(clients, jobs) for jobs in rounds]
    if not await have_ended(load.workers):
        load.faults.append("a worker outlived the server")
    return load, memory


def answered(calls):
    return [(tool, arguments, pages_from_the_library(tool, arguments)) for tool, arguments in calls]


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.environ["REBUT_STATE_DIR"] = str(Path(folder, "of the library"))
        light = answered(call for n in range(VARIANTS) for call in light_calls(n))
        heavy = answered(call for n in range(VARIANTS) for call in heavy_calls(n))
        dice = random.Random(0)
        rounds = [dice.choices(light * 2 + heavy, k=CALLS // 4) for _ in range(4)]
        rounds[0] += TROUBLES
        dice.shuffle(rounds[0])
        load, memory = anyio.run(run, Path(folder), CLIENTS, rounds)
    print(", ".join(f"{number:,} {kind}" for kind, number in load.done.most_common()))
    print(f"{len(load.workers)} workers answered calls")
    for quarter, (server, workers) in enumerate(memory, 1):
        print(f"after {quarter * CALLS // 4:5,} calls: server {server:4.0f} MB, workers {workers:4.0f} MB")
    if any(last > MOST_GROWTH * before for before, last in zip(*memory[-2:], strict=True)):
        load.faults.append("memory is still growing")
    sys.exit("\n".join(load.faults) or None)


if __name__ == "__main__":
    main()
