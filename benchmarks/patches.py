"""Times `propose_patch` on a generated graph, beside a plain `check` of the same design.

Run it with `python benchmarks/patches.py [NODES]`. Each time is the median processor time of several calls in
one process, as an MCP server makes them, with the collection of their garbage. A first call finds a design
that the process has not seen, and a later one finds it unchanged.
"""

import gc
import os
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from graph import design
from rebut import api
from rebut.report.reports import Report

RUNS = 7
FAILING = [
    {"op": "add", "target": "service3", "text": "node Push { effect emit joined { tenant = tenant1 } }"},
    {"op": "add", "target": "service3", "text": "grant Push: emit joined"},
    {
        "op": "add",
        "target": "service3",
        "text": 'route "GET /3/push" -> Push { auth = user; idempotency = key }',
    },
]


def timed(call: Callable[[], Report], verdict: str) -> float:
    with tempfile.TemporaryDirectory() as state:
        os.environ["REBUT_STATE_DIR"] = state
        started = time.process_time()
        report = call()
        gc.collect(0)
        seconds = time.process_time() - started
    if report.verdict != verdict:
        sys.exit(f"Expected {verdict}: {report.summary}")
    return seconds


def first_and_later(file: Path, call: Callable[[], Report], verdict: str) -> list[float]:
    times = []
    for _ in range(RUNS):
        with file.open("a", encoding="utf-8") as edited:
            edited.write("\n")
        times.append((timed(call, verdict), timed(call, verdict)))
    return [median(column) for column in zip(*times, strict=True)]


def main() -> None:
    with tempfile.TemporaryDirectory() as root, tempfile.TemporaryDirectory() as state:
        os.environ["REBUT_STATE_DIR"] = state
        file = Path(root, "a.rebut")
        file.write_text(design(int(sys.argv[1]) if sys.argv[1:] else 1_000), encoding="utf-8")
        propose = partial(api.propose_patch, file.name, root=root)
        mended = FAILING + propose(ops=FAILING).to_json()["findings"][0]["missing"][0]["ops"]
        print(f"{'seconds':<30} {'first':>6} {'later':>6}")
        for name, call, verdict in [
            ("check", partial(api.check, file.name, root=root), "pass"),
            ("a patch that passes", partial(propose, ops=mended), "pass"),
            ("one that fails, with repairs", partial(propose, ops=FAILING), "fail"),
        ]:
            first, later = first_and_later(file, call, verdict)
            print(f"{name:<30} {first:>6.2f} {later:>6.2f}")


if __name__ == "__main__":
    main()
