"""Runs calls in worker processes. Whatever becomes of a worker, the call gets a report."""

import json
import os
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import anyio
from anyio.abc import Process
from anyio.streams.buffered import BufferedByteReceiveStream

from rebut.report.unfinished import unfinished

MOST_WORKERS = 4
GRACE_SECONDS = 15.0  # with the default timeout, still inside the minute that some clients allow
"""How long past its timeout a call may take to write its report, before its worker is killed."""

OnProgress = Callable[[int, int], Awaitable[None]]

_DIED = unfinished(
    "run.died",
    "The process that ran the call died, perhaps for lack of memory.",
    "Call again, with a lower `max_states` or smaller constants.",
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
            self._idle.append(await self._start())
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
            worker = await self._take()
            report = None
            try:
                with anyio.fail_after(max(timeout, 0) + GRACE_SECONDS):
                    report = await _ask(worker, [tool, arguments, seat], on_progress)
            except TimeoutError:
                return _OVERRAN.to_json()
            except (anyio.IncompleteRead, anyio.BrokenResourceError, ConnectionError):
                return _DIED.to_json()
            finally:
                if report is None:
                    await _kill(worker)
            self._idle.append(worker)
            return report

    async def _take(self) -> Process:
        while self._idle:
            worker = self._idle.pop()
            if worker.returncode is None:
                return worker
            await _kill(worker)
        return await self._start()

    async def _start(self) -> Process:
        # -P keeps the working directory off the path: a project's own files are never imported.
        command = [sys.executable, "-P", "-m", "rebut_mcp.worker", str(self._root)]
        return await anyio.open_process(command, stderr=None, env={"OPENBLAS_NUM_THREADS": "1", **os.environ})


async def _ask(worker: Process, request: list[Any], on_progress: OnProgress) -> dict[str, Any]:
    assert worker.stdin and worker.stdout
    await worker.stdin.send(json.dumps(request).encode() + b"\n")
    lines = BufferedByteReceiveStream(worker.stdout)
    while "progress" in (message := json.loads(await lines.receive_until(b"\n", sys.maxsize))):
        await on_progress(*message["progress"])
    return dict(message["report"])


async def _kill(worker: Process) -> None:
    with anyio.CancelScope(shield=True):
        with suppress(ProcessLookupError):
            worker.kill()
        await worker.aclose()
