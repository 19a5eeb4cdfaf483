"""What could not be decided about a change never becomes a plan."""

import pytest

from patching import as_json, codes, weakened
from rebut import api
from rebut.explore.limits import Limits
from rebut.graph.migrations import questions
from rebut.plans.weakening import rules
from rebut.solver.queries import Undecided

COUNTER = "machine M { var n: 0..99 = 0; initial state a; t: a -> a when n < %d { n += 1 }; %s }"


@pytest.fixture
def proposed(tmp_path):
    return lambda design, *ops, **options: api.propose_patch(
        source=design, ops=as_json(ops), root=tmp_path, **options
    )


def test_a_claim_that_the_change_leaves_in_doubt(proposed):
    design = "machine M { initial state a; final state b, c; a -> b; claim C: never c }"
    report = proposed(design, ("add", "M", 'a -> c when unknown("u")'))
    assert (report.verdict, report.plan) == ("inconclusive", None)


def test_a_new_claim_that_an_old_unknown_leaves_in_doubt(proposed):
    design = 'machine M { initial state a; final state b, c; a -> b; a -> c when unknown("u") }'
    report = proposed(design, ("add", "M", "claim C: never c"))
    assert (report.verdict, report.plan) == ("inconclusive", None)


@pytest.mark.parametrize("beside", [[], [("remove", "OLD")]], ids=["alone", "beside a weakening"])
def test_a_new_claim_that_an_old_range_error_leaves_open(proposed, beside):
    design = "machine M { var n: 0..1 = 0; initial state a; a -> a { n += 1 }; claim OLD: cover n == 1 }"
    report = proposed(design, ("add", "M", "claim C: always n >= 0"), *beside)
    assert report.plan is None
    assert "patch.undecided" in codes(report)


@pytest.mark.parametrize("claim", ["", "claim C: cover n == 1"])
def test_a_machine_that_has_grown_past_the_search(proposed, claim):
    longer = ("replace", "t", "t: a -> a when n < 99 { n += 1 }")
    report = proposed(COUNTER % (3, claim), longer, max_states=20)
    assert (report.verdict, report.plan) == ("inconclusive", None)


def test_a_machine_that_was_past_the_search_may_have_lost_anything(proposed):
    shorter = ("replace", "t", "t: a -> a when n < 30 { n += 1 }")
    report = proposed(COUNTER % (99, "final when true"), shorter, max_states=50)
    assert "M was too large to search" in report.findings[0].message


def test_a_comparison_that_ran_out_of_time(proposed, monkeypatch):
    monkeypatch.setattr(Limits, "out_of_time", True)
    report = proposed("node A", ("add", "A", "effect clock"))
    assert (report.verdict, report.plan) == ("inconclusive", None)
    assert "patch.undecided" in codes(report)


def test_a_constraint_that_the_solver_cannot_follow(proposed, monkeypatch):
    monkeypatch.setattr(questions, "search", lambda *_: Undecided("its limit of work"))
    kept = "version 1 { field n: int; check n > 0 }; migration from 1"
    report = proposed("store s { field n: int; check c: n > 0 }", ("remove", "s.c"), ("add", "s", kept))
    assert any("s may no longer keep" in one.message for one in report.findings)


def test_the_old_rule_is_run_even_if_the_new_one_was_proved_to_imply_it(proposed, monkeypatch):
    monkeypatch.setattr(rules, "_loosening", lambda *_: None)
    rule = "invariant R { for n in Node; require n.safe%s }"
    design = "attribute Node.safe: bool = false; node A; node B { safe = true }; " + rule % ""
    assert weakened(proposed(design, ("replace", "R", rule % " or n == A"))) == ["R"]
