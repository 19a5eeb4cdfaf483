"""Times `propose_patch` on a generated graph, beside a plain `check` of the same design.

Run it with `python benchmarks/patches.py [NODES]`. Each time is the least processor time of several calls in
one process, as an MCP server makes them.
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from graph import design
from rebut import api
from rebut.report.reports import Report

RUNS = 5
FAILING = [
    {"op": "add", "target": "service3", "text": "node Push { effect emit joined { tenant = tenant1 } }"},
    {"op": "add", "target": "service3", "text": "grant Push: emit joined"},
    {
        "op": "add",
        "target": "service3",
        "text": 'route "GET /3/push" -> Push { auth = user; idempotency = key }',
    },
]


def timed(call: Callable[[], Report], verdict: str) -> tuple[float, Report]:
    times = []
    for _ in range(RUNS):
        with tempfile.TemporaryDirectory() as state:
            os.environ["REBUT_STATE_DIR"] = state
            started = time.process_time()
            report = call()
            times.append(time.process_time() - started)
        if report.verdict != verdict:
            sys.exit(f"Expected {verdict}: {report.summary}")
    return min(times), report


def main() -> None:
    with tempfile.TemporaryDirectory() as root:
        Path(root, "a.rebut").write_text(
            design(int(sys.argv[1]) if sys.argv[1:] else 1_000), encoding="utf-8"
        )
        check, _ = timed(lambda: api.check("a.rebut", root=root), "pass")
        failing, report = timed(lambda: api.propose_patch("a.rebut", ops=FAILING, root=root), "fail")
        mended = FAILING + report.to_json()["findings"][0]["missing"][0]["ops"]
        passing, _ = timed(lambda: api.propose_patch("a.rebut", ops=mended, root=root), "pass")
    for name, seconds in [
        ("check", check),
        ("a patch that passes", passing),
        ("one that fails, with repairs", failing),
    ]:
        print(f"{name:<30} {seconds:>6.2f} s {seconds / check:>5.1f}x")


if __name__ == "__main__":
    main()
