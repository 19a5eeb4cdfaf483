"""Which rules of the `graph` module the operations' preconditions preserve."""

import os
import re
from pathlib import Path

import pytest

from graphs import compiled
from patching import codes
from rebut import api
from rebut.explore.limits import Limits
from rebut.graph.reasoning.questions import Rules
from rebut.graph.reasoning.searching import NoneWithin
from rebut.plans.editing import drafts, operations
from rebut.plans.editing.preservation import VERBS, breach
from rebut.report.witnesses import Model

MANUAL = (Path(__file__).parents[2] / "docs" / "rules.md").read_text(encoding="utf-8")
TABLE = {
    row[0]: dict(zip(VERBS, row[1].split(" | "), strict=True))
    for row in re.findall(r"^\| (INV-\S+) \| (.*) \|$", MANUAL, re.MULTILINE)
}


def rule(name):
    checked = compiled("node A")
    rules = [one for one in checked.rulebook.rules if one.id == name]
    return Rules(rules, checked.rulebook, checked.graph, Limits())


def test_a_free_name_keeps_ids_unique():
    assert breach("add", rule("INV-GRAPH-3"), 2) == NoneWithin(2)


@pytest.mark.parametrize("verb", ["add", "replace"])
def test_a_precondition_that_is_broken_on_purpose_is_found(verb, monkeypatch, tmp_path):
    real = operations.require_free

    def overlooking_routes(added, present, where):
        real(added, [one for one in present if getattr(one, "sort", "") != "Route"], where)

    with monkeypatch.context() as broken:
        for module in (operations, drafts):
            broken.setattr(module, "require_free", overlooking_routes)
        op = dict(breach(verb, rule("INV-GRAPH-3"), 2).values)
        design = op.pop("design")
        assert "route" in design
        assert "graph.id.duplicate" in codes(api.propose_patch(source=design, ops=[op], root=tmp_path))
    assert codes(api.propose_patch(source=design, ops=[op], root=tmp_path)) == ["patch.precondition"]


@pytest.mark.parametrize(
    "text", ["node B; node B", "node B { provides p: C; provides p: C }", "scope s { node A }"]
)
def test_the_recheck_catches_the_duplicates_that_lie_outside_the_search(text, tmp_path):
    op = {"op": "add", "target": "<source>", "text": text}
    report = api.propose_patch(source="contract C; scope s { node A }", ops=[op], root=tmp_path)
    assert "graph.id.duplicate" in codes(report)


def test_the_manual_has_a_row_for_each_rule():
    assert list(TABLE) == [one.id for one in compiled("node A").rulebook.rules]


@pytest.mark.skipif("REBUT_RULES" not in os.environ, reason="takes 20 s; set REBUT_RULES=8 to run it")
def test_the_manual_says_what_the_solver_finds():
    words = {Model: "re-check", NoneWithin: "preserved"}
    assert {
        name: {verb: words[type(breach(verb, rule(name), 3))] for verb in VERBS} for name in TABLE
    } == TABLE
