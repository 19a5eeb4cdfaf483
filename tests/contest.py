"""The Model Checking Contest's nets in the corpus, and its answers in the terms of a `reach` report."""

import json
from functools import cache

from corpus import CORPUS

FOLDER = CORPUS / "pnml"


@cache
def _published():
    return json.loads((FOLDER / "expected.json").read_text()) if FOLDER.is_dir() else {}


def nets():
    """The number of states of each net, which may be infinite."""
    return {net: float(row["states"]) for net, row in _published().items()}


def expected_answers(net):
    row = _published()[net]
    counts = {"states": row["states"], "edges": row["edges"]}
    return counts | {"deadlock": row["deadlock"], "dead_transition": not row["quasi_live"]}


def answers(report):
    (machine,) = report["machines"]
    codes = {finding["code"] for finding in report.get("findings", [])}
    counts = {"states": machine["states"], "edges": machine["transitions"]}
    return counts | {name: f"machine.{name}" in codes for name in ("deadlock", "dead_transition")}
