"""Clauses in patches, and in each view of a report."""

import html

import pytest

from graphs import compiled
from patching import propose, weakened
from rebut.explore.limits import Limits
from rebut.plans.changes import Change
from rebut.plans.staleness import stale_claims
from rebut.plans.versions import Version

DESIGN = """const LIMIT = 100
contract C {
  var ms, rate, size: 0..1000
  assume quota: rate <= LIMIT
  guarantee quick: ms <= 200
  guarantee small: size <= 10
}
contract Bare { var ms, rate, size: 0..1000 }
node A { provides p: C }
node B {
  consumes q: C {
    guarantee rate <= 50
    assume budget: ms <= 300
  }
}
edge A.p -> B.q
"""


@pytest.fixture
def patched(tmp_path):
    def patched(*ops, design=DESIGN, **arguments):
        (tmp_path / "design.rebut").write_text(design)
        return propose(tmp_path, "design.rebut", *ops, **arguments)

    return patched


@pytest.mark.parametrize(
    ("op", "element"),
    [
        (("replace", "budget", "assume budget: ms <= 301"), "B.q"),
        (("remove", "budget"), "B.q"),
        (("remove", "B.q.guarantee rate <= 50"), "B.q"),
        (("replace", "small", "guarantee size <= 11"), "C"),
        (("replace", "LIMIT", "const LIMIT = 101"), "C"),
        (("add", "A.p", "assume rate <= 500"), "A.p"),
        (("add", "C", "guarantee size > 10"), "C"),
    ],
)
def test_a_loosening_is_a_weakening(patched, op, element):
    assert weakened(patched(op)) == [element]


def test_a_weakening_shows_what_is_now_allowed(patched):
    (finding,) = patched(("replace", "budget", "assume ms <= 301")).findings
    assert finding.witness.values == {"ms": 301}


@pytest.mark.parametrize(
    "op",
    [
        ("replace", "budget", "assume ms < 250"),
        ("replace", "quick", "guarantee 2 * ms <= 400"),
        ("replace", "LIMIT", "const LIMIT = 60"),
        ("add", "A.p", "guarantee ms <= size"),
        ("add", "design.rebut", "contract Fast extends C { guarantee ms <= 5 }"),
    ],
)
def test_a_tightening_is_not(patched, op):
    assert patched(op).plan.class_ == "ordinary"


FAILING = """contract C { var ms: 0..1000; var size: 0..9; assume few: size <= 9 }
node A { provides p: C }
node B { consumes q: C { assume budget: ms <= 300; assume tiny: size <= 5 } }
edge A.p -> B.q
"""


@pytest.mark.parametrize(
    ("op", "said"),
    [
        (("replace", "C.ms", "var ms: 0..300"), "has lost some of its values"),
        (("replace", "few", "assume size <= 5"), "it is now trusted that B.q keeps to `size <= 5`"),
    ],
)
def test_a_failure_cannot_be_assumed_away(patched, op, said):
    (finding,) = patched(op, design=FAILING).findings
    assert (finding.code, said in finding.message) == ("patch.weakens", True)


def test_nor_can_it_be_under_other_words(patched):
    ops = ("replace", "few", "assume size <= 5"), ("replace", "tiny", "assume size < 6")
    assert weakened(patched(*ops, design=FAILING)) == ["C"]


@pytest.mark.parametrize(
    ("caller", "clause", "expected"),
    [("", "rate <= 50", ["C"]), ("", "rate < 101", []), ("guarantee rate <= 50", "rate <= 50", [])],
)
def test_a_silent_caller_is_not_trusted_with_more(patched, caller, clause, expected):
    design = DESIGN.replace("guarantee rate <= 50", caller)
    assert weakened(patched(("replace", "quota", f"assume {clause}"), design=design)) == expected


@pytest.mark.parametrize(
    ("formula", "expected"), [("ms // -1 >= -(q.ms + 5)", ["B.r"]), ("ms <= min(q.ms + 5, 100)", [])]
)
def test_a_formula_cannot_be_reworded_out_of_its_budget(patched, formula, expected):
    port = "provides r: Bare { guarantee sum: ms <= q.ms + 5; guarantee ms <= 100 }"
    design = DESIGN.replace("node B {", f"node B {{ {port}")
    assert weakened(patched(("replace", "sum", f"guarantee {formula}"), design=design)) == expected


def test_a_wider_range_does_not_hide_a_deleted_clause(patched):
    design = "contract C { var ms: 0..9; guarantee all: ms <= 9; guarantee true }"
    wider = ("replace", "ms", "var ms: 0..99")
    assert weakened(patched(wider, design=design)) == []
    assert weakened(patched(wider, ("remove", "all"), design=design)) == ["C"]


def test_a_renamed_quantity_weakens_nothing(patched):
    ops = ("replace", "C.ms", "var delay: 0..1000"), ("replace", "budget", "assume delay <= 300")
    assert weakened(patched(*ops, design=FAILING)) == []


def test_clauses_cannot_be_loosened_while_a_name_is_mended(patched):
    ops = ("add", "design.rebut", "store s"), ("replace", "budget", "assume ms <= 999")
    assert weakened(patched(*ops, design=DESIGN + "node D { effect read s }")) == ["B.q"]


def test_the_last_clause_takes_one_justification(patched):
    report = patched(
        ("remove", "C"), design="node N; contract C { assume true }", justifications={"C": "Unused"}
    )
    assert report.plan.class_ == "weakening"


def test_a_new_guarantee_is_an_obligation(patched):
    (duty,) = patched(("replace", "quick", "guarantee ms <= 100")).plan.obligations
    assert (duty.element, duty.requirement) == ("A.p", "The code keeps `ms <= 100`.")


BUDGET, QUOTA = "B.q may assume `budget", "A.p may assume `quota"


@pytest.mark.parametrize(
    ("op", "expected"),
    [
        (("replace", "small", "guarantee size <= 9"), {}),
        (("add", "design.rebut", "node D"), {}),
        (("replace", "quick", "guarantee ms <= 100"), {BUDGET: "its core"}),
        (("replace", "B.q.guarantee rate <= 50", "guarantee rate <= 40"), {QUOTA: "its core"}),
        (("replace", "LIMIT", "const LIMIT = 60"), {BUDGET: "its premises", QUOTA: "its premises"}),
        (("replace", "budget", "assume budget: ms <= 250"), {BUDGET: "its own"}),
    ],
)
def test_a_proof_is_stale_only_when_what_it_rests_on_changes(patched, op, expected):
    changes = patched(op).plan.manifest
    stale = {one.id.partition(":")[0]: " ".join(one.stale.split()[:2]) for one in changes if one.stale}
    assert stale == expected


def test_a_proof_is_stale_when_a_contradiction_outside_its_core_is_mended(patched):
    design = DESIGN.replace("guarantee small", "guarantee large: size > 10; guarantee small")
    changes = patched(("remove", "large"), design=design, justifications={"C": "A slip"}).plan.manifest
    stale = [(one.before, one.after, one.stale) for one in changes if one.stale]
    assert stale == [("vacuous", "proved", "the consistency of its clauses has changed")] * 2


COUNTER = """machine M {
  var n: int = 0
  initial state s
  up: s -> s { n += 2 }
  claim POSITIVE: always n >= 0
}
"""


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("n += 2", "n += 1", ["POSITIVE"]),
        ("n >= 0", "n != 1", ["POSITIVE"]),
        ("  claim", "  claim TWO: cover n == 2\n  claim", []),
    ],
)
def test_an_inductive_proof_is_stale_when_its_machine_or_claim_changes(old, new, expected):
    base, after = (Version(compiled(text), Limits()) for text in (COUNTER, COUNTER.replace(old, new)))
    assert list(stale_claims(Change(base, after))) == expected


@pytest.mark.parametrize("view", ["text", "markdown", "sarif", "html"])
def test_each_view_shows_the_model_and_why(view, tmp_path, rebut, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "design.rebut").write_text(DESIGN + "contract Slow extends C { guarantee ms <= 201 }")
    options = ("--html", "page.html") if view == "html" else ("--format", view)
    shown = rebut("check", "design.rebut", "--why", *options).stdout
    if view == "html":
        shown = html.unescape((tmp_path / "page.html").read_text(encoding="utf-8"))
    assert "ms = 201" in shown
    assert "B.q guarantees" in shown
    assert "rate <= 50" in shown
