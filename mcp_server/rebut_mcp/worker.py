"""A process that answers the server's calls one at a time, so that a search can be killed.

Both ways it speaks lines of JSON. A request holds the arguments of `Worker.answer`. The answer
is any number of `{"progress": [expanded, found]}`, and then `{"report": ...}`.
"""

import faulthandler
import json
import os
import signal
import sys
import threading
import time
import traceback
from queue import SimpleQueue
from typing import Any, BinaryIO

from rebut import api
from rebut.board.seats import seated
from rebut.calls import Options, keywords_of
from rebut.report.reports import Report
from rebut.report.unfinished import crashed

PROGRESS_SECONDS = 0.25
VIEW = "rebut/view"
"""As an argument it asks for the report as HTML, which then comes under the same key."""
MOST_VIEW_CHARACTERS = 1_000_000
WARM = "--warm"
WARM_UP = "machine M { initial state a; final state b; a -> b; claim C: eventually b }"


class Worker:
    def __init__(self, root: str, requests: BinaryIO, replies: BinaryIO) -> None:
        self._root, self._requests, self._replies = root, requests, replies
        self._queue: SimpleQueue[bytes] = SimpleQueue()
        self._last_told = 0.0

    def serve(self, warm: bool) -> None:
        """One that is started for a call is not `warm`, and loads only what that call needs."""
        threading.Thread(target=self._listen, daemon=True).start()
        if warm:
            self._report("check", {"source": WARM_UP, "progress": None})
        while True:
            self.answer(**json.loads(self._queue.get()))

    def answer(self, tool: str, arguments: dict[str, Any], seat: str, seconds: float) -> None:
        """After `seconds` the server kills it. If the server is gone, it ends by itself in twice that."""
        # Unlike `_listen`, this watchdog runs while a library holds the interpreter's lock.
        faulthandler.dump_traceback_later(min(2 * seconds, threading.TIMEOUT_MAX / 2), exit=True)
        is_drawn = arguments.pop(VIEW, False)
        with seated(seat):
            report = self._report(tool, arguments)
        view = self._view(report, arguments) if is_drawn else {}
        faulthandler.cancel_dump_traceback_later()
        self._send({"report": report.to_json() | view})

    def _listen(self) -> None:
        """The pipe closes however the server ends, so even in mid-search no worker outlives it."""
        for request in self._requests:
            self._queue.put(request)
        os._exit(0)

    def _report(self, tool: str, arguments: dict[str, Any]) -> Report:
        function = getattr(api, tool)
        if "progress" in (keywords := keywords_of(function)):
            arguments = {"progress": self._progress, **arguments}
        if "root" in keywords:
            arguments = {**arguments, "root": self._root}
        self._last_told = time.monotonic()
        try:
            report: Report = function(**arguments)
        except BaseException as error:  # a panic in Rust is no `Exception`
            traceback.print_exc()
            return crashed(error)
        return report

    def _view(self, report: Report, arguments: dict[str, Any]) -> dict[str, str]:
        from rebut.render.page import as_fragment
        from rebut.tasks.showing import subject_of

        options = Options(
            root=self._root, source=arguments.get("source"), constants=arguments.get("constants")
        )
        try:
            view = as_fragment(report, subject_of(arguments.get("path"), options, arguments))
        except Exception:  # the report stands without its picture
            traceback.print_exc()
            return {}
        return {VIEW: view} if len(view) <= MOST_VIEW_CHARACTERS else {}

    def _progress(self, expanded: int, found: int) -> None:
        if time.monotonic() - self._last_told > PROGRESS_SECONDS:
            self._last_told = time.monotonic()
            self._send({"progress": [int(expanded), int(found)]})

    def _send(self, message: dict[str, Any]) -> None:
        self._replies.write(json.dumps(message, ensure_ascii=False).encode(errors="replace") + b"\n")
        self._replies.flush()


def main() -> None:
    # The pipes move aside, so that neither a stray print nor a child process can touch them.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    faulthandler.enable()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C reaches the server's whole group
    Worker(sys.argv[1], requests, replies).serve(warm=WARM in sys.argv[2:])


if __name__ == "__main__":
    main()
