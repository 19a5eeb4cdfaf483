"""Runs calls in worker processes. Whatever becomes of a worker, the call gets a report."""

import json
import os
import signal
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import anyio
from anyio.abc import Process
from anyio.streams.buffered import BufferedByteReceiveStream

from rebut.report.unfinished import unfinished
from rebut_mcp.worker import WARM

MOST_WORKERS = 4
GRACE_SECONDS = 15.0  # with the default timeout, still inside the minute that some clients allow
"""How long past its timeout a call may take to write its report, before its worker is killed."""

_GONE = (anyio.IncompleteRead, anyio.BrokenResourceError, anyio.ClosedResourceError, ConnectionError)
_KILLS = (9, signal.SIGTERM)  # SIGKILL, which has no name on Windows

OnProgress = Callable[[int, int], Awaitable[None]]

_DIED = unfinished(
    "run.died",
    "The process that ran the call died, perhaps for lack of memory.",
    "Call again, with a lower `max_states` or smaller constants.",
)
_CRASHED = unfinished(
    "run.crashed",
    "The process that ran the call crashed.",
    "Unless memory ran out, this is a fault in Rebut. Please report it, with the traceback on stderr.",
)
_UNSTARTED = unfinished(
    "run.died", "No process could be started for the call.", "Free some memory or processes, and call again."
)
_OVERRAN = unfinished(
    "run.timeout",
    "The call ran past its timeout and was stopped.",
    "Raise `timeout`, shrink the design, or run it on the command line, which has no time limit.",
)


class Pool:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._idle: list[Process] = []
        self._slots = anyio.Semaphore(MOST_WORKERS)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Starts a worker, which warms up while the client is still reading the list of tools."""
        if not self._idle:  # the servers of several seats share one pool
            self._idle.append(await self._start(WARM))
        try:
            yield
        finally:
            while self._idle:
                await _kill(self._idle.pop())

    async def call(
        self, seat: str, tool: str, arguments: dict[str, Any], timeout: float, on_progress: OnProgress
    ) -> dict[str, Any]:
        """The tool's report as JSON. Cancelling this kills the worker."""
        async with self._slots:
            try:
                worker = await self._take()
            except OSError:
                return _UNSTARTED.to_json()
            report, allowed = None, max(timeout, 0) + GRACE_SECONDS
            try:
                with anyio.move_on_after(allowed):
                    request = {"tool": tool, "arguments": arguments, "seat": seat, "seconds": allowed}
                    if (report := await _ask(worker, request, on_progress)) is None:
                        return (_DIED if -await worker.wait() in _KILLS else _CRASHED).to_json()
            finally:
                if report is None:
                    await _kill(worker)
                else:
                    self._idle.append(worker)
            return report or _OVERRAN.to_json()

    async def _take(self) -> Process:
        while self._idle:
            worker = self._idle.pop()
            if worker.returncode is None:
                return worker
            await _kill(worker)
        return await self._start()

    async def _start(self, *options: str) -> Process:
        # -P keeps the working directory off the path: a project's own files are never imported.
        command = [sys.executable, "-P", "-m", "rebut_mcp.worker", str(self._root), *options]
        return await anyio.open_process(command, stderr=None, env={"OPENBLAS_NUM_THREADS": "1", **os.environ})


async def _ask(worker: Process, request: dict[str, Any], on_progress: OnProgress) -> dict[str, Any] | None:
    """None if the worker has ended."""
    assert worker.stdin and worker.stdout
    lines = BufferedByteReceiveStream(worker.stdout)
    with suppress(*_GONE):
        await worker.stdin.send(json.dumps(request).encode() + b"\n")
        while "progress" in (message := json.loads(await lines.receive_until(b"\n", sys.maxsize))):
            with suppress(*_GONE):  # a client that has left is no reason to wait for the worker's end
                await on_progress(*message["progress"])
        return dict(message["report"])
    return None


async def _kill(worker: Process) -> None:
    with anyio.CancelScope(shield=True):
        with suppress(ProcessLookupError):
            worker.kill()
        await worker.aclose()
