"""A changed rule passes on a proof that it implies the old one, and on nothing less."""

import pytest

from graphs import verdict
from rebut import api

DESIGN = """
partition vault, web
attribute Node.pci: bool = false
attribute Node.tier: {gold, silver, tin}?
relation shares(x: Effect) = any(e != x and e.parent == x.parent for e in Effect)
store s
scope app { node A { pci = true; tier = gold; partition = vault; effect write s { idempotent = true } } }
route "POST /admin/x" -> A { auth = user }
"""


def replaced(old, new, tmp_path, more=""):
    op = {"op": "replace", "target": "R", "text": f"invariant R {{ {new} }}"}
    return api.propose_patch(source=f"{DESIGN}{more}\ninvariant R {{ {old} }}\n", ops=[op], root=tmp_path)


TIGHTER = {
    "other loops": (
        "for n in Node if any(e.kind == write for e in n.effects); require n.pci",
        "for e in mutations() if e.node; require e.node.pci",
    ),
    "sets": ("for n in Node if n.tier; require n.pci", "require Node <= {n for n in Node if n.pci}"),
    "a larger set": (
        "for n in Node; require sum(1 for e in n.effects if e.kind == write) <= 50",
        "for x in Node; require len({e for e in Effect if e.node == x}) < 40",
    ),
    "named elements": (
        "for n in Node; require n.partition != web",
        "for n in Node; require n.partition == vault",
    ),
    "paths": (
        "for r in Route if reaches(r, {e for e in Effect if e.kind == write}); require r.auth != public",
        "for r in Route; for e in mutations() if e in reached(r); require r.auth == user",
    ),
    "a shorter prefix": (
        'for r in Route if r.path.startswith("/admin/"); require r.auth != public',
        'for r in Route if r.path.startswith("/admin"); require r.auth != public',
    ),
    "a failure that stands": (
        "for n in Node; for e in n.effects; require e.kind != write; severity warning",
        "for e in Effect; require e.kind != write; severity warning",
    ),
    "a case beside one that cannot be expressed": (
        'for n in Node; require fresh(n, "a") == "a"',
        'for x in Node; require fresh(x, "a") == "a"; for n in Node; require n.pci',
    ),
}


@pytest.mark.parametrize("name", TIGHTER)
def test_a_reworded_tightening_gives_an_ordinary_plan(name, tmp_path):
    report = replaced(*TIGHTER[name], tmp_path)
    assert report.plan and report.plan.class_ == "ordinary", report.findings


LOOSER = {
    "an exception": (
        "for n in Node; require n.pci",
        "for n in Node; require n.pci or n.tier == tin",
        "node Node1 { tier = tin }",
    ),
    "effects of routes": (
        "for e in Effect if e.kind == write; require e.idempotent",
        "for n in Node; for e in n.effects if e.kind == write; require e.idempotent",
        'store store1; route "GET /path1" { effect write store1 }',
    ),
    "past the usual scope": (
        "require len(Node) <= 4",
        "require len(Node) <= 9",
        "node Node1; node Node2; node Node3; node Node4; node Node5",
    ),
    "a relation inlined so that it captures a variable": (
        "require all(not shares(e) for e in Effect if e.node)",
        "require all(not any(e != e and e.parent == e.parent for e in Effect) for e in Effect if e.node)",
        "node Node1 { effect clock; effect clock }",
    ),
}


@pytest.mark.parametrize("name", LOOSER)
def test_a_loosening_comes_with_a_design_that_only_the_old_rule_rejects(name, tmp_path):
    old, new, design = LOOSER[name]
    (finding,) = replaced(old, new, tmp_path).findings
    assert (finding.code, finding.witness.values) == ("patch.weakens", {"design": design})
    words = DESIGN.partition("store s")[0]
    was, now = (verdict(f"{words}{design}\ninvariant R {{ {rule} }}", "R") for rule in (old, new))
    assert was == "fail" != now


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("require len(Node) <= 50", "require len(Node) <= 51", "up to 3 elements of each sort"),
        ("for n in Node; require n.pci", "for n in Node; require n.pci or len(Store) > 50", "up to 3"),
        ('require fresh(A, "a") == "a"', 'require fresh(A, "b") == "b"', "cannot express `fresh`"),
    ],
)
def test_without_a_proof_there_is_no_plan(old, new, said, tmp_path):
    report = replaced(old, new, tmp_path)
    assert (report.verdict, report.plan, report.findings[0].witness) == ("fail", None, None)
    assert said in report.findings[0].message


def test_binding_a_waived_element_is_a_loosening(tmp_path):
    waived = 'node Old; waive R for Old "It is going"'
    old = "for n in Node; require n.pci"
    assert replaced(old, "for x in {Old}; for n in Node; require n.pci", tmp_path, waived).verdict == "fail"
    assert replaced(old, "for n in Node; require n.pci and n.tier", tmp_path, waived).verdict == "pass"


def test_a_default_cannot_be_changed_by_moving_its_attribute(tmp_path):
    design = """attribute Element.safe: bool = false
        node A { safe = true }
        invariant R { for n in Node; require n.safe }"""
    op = {"op": "replace", "target": "Element.safe", "text": "attribute Node.safe: bool = true"}
    (finding,) = api.propose_patch(source=design, ops=[op], root=tmp_path).findings
    assert finding.message == "Element.safe, which R reads, has another default."
