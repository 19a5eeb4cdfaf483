"""Corners of the verdict table in which one dropped condition would turn a failure or a doubt into a pass."""

import pytest

from answers import checked, verdict
from rebut import api
from rebut.behaviour import exploration
from rebut.behaviour.rules import judge
from rebut.report.reports import ClaimResult, verdict_of_run
from rebut.report.verdicts import Verdict

MAYBE = 'unknown("u")'


def machine(members):
    return f"machine M {{ var n: 0..1 = 0; event e; initial state a; state b, c; {members} }}"


@pytest.mark.parametrize(
    ("members", "claim", "expected"),
    [
        # Each kind of counterexample that a claim has is sought.
        ("a -> b; b -> c", "eventually c before b", "fail"),
        ("a -> b after 2", "a leadsto b within 1", "fail"),
        ("a -> b", "a leadsto b within 1", "inconclusive"),
        ("a -> b", "a leadsto c", "fail"),
        ("t: a -> b; u: b -> c; v: c -> c", "paired (t, v)", "fail"),
        ("t: a -> b; u: c -> a", "paired (t, u)", "fail"),
        ("t: a -> b; u: b -> c; v: c -> c", "atomic (t, u, v)", "fail"),
        ("t: a -> b; u: c -> a; v: c -> c", "atomic (t, u, v)", "fail"),
        # A doubtful step may be in the run, and is no way out.
        (f"t: a -> b; u: b -> c when {MAYBE}", "paired (t, u)", "inconclusive"),
        (f"a -> c; t: a -> b when {MAYBE}; u: c -> c when b", "paired (t, u)", "inconclusive"),
        (f"a -> b when {MAYBE}; b -> c", "b leadsto c within 1", "inconclusive"),
        (f"a -> b when {MAYBE}; a -> c after 2; b -> c", "b leadsto c within 9", "inconclusive"),
        (f"urgent a -> b when {MAYBE}; a -> b", "a leadsto b within 1", "inconclusive"),
        (f"a -> b on e; b -> c on e when {MAYBE}", "idempotent e", "inconclusive"),
        # So may a doubtful start.
        (f"entry {{ if {MAYBE} {{ n = 1 }} }}; a -> b when n == 1", "never b", "inconclusive"),
        (f"entry {{ if {MAYBE} {{ n = 1 }} }}; a -> b", "never b and n == 0", "inconclusive"),
        # An event is no way back, in a machine that has no other kind of step too.
        ("a -> b on e; b -> a on e", "recovery a", "inconclusive"),
        # Fairness is weak, and is owed to a timer only once it is due.
        ("a -> a; a -> b within 5", "eventually b", "fail"),
        ("a -> c after 1 when n == 0; action flip on e { n = 1 - n }; c -> b", "eventually b", "fail"),
        ("a -> c on e; c -> a on e; assume fair e; a -> b", "eventually b", "fail"),
        # A premise that never arises proves nothing.
        ("a -> b", "c leadsto b", "vacuous"),
        # A step that halts may have led anywhere.
        ("var k: bound 0..0 = 0; a -> b; b -> a { k += 1 }", "recovery a", "inconclusive"),
        ("var k: bound 0..0 = 0; a -> b { k += 1 }", "eventually b", "inconclusive"),
        (f"var k: 0..0 = 0; entry {{ if {MAYBE} {{ k = 1 }} }}; a -> b", "never c", "inconclusive"),
        # A condition that has no value somewhere does not hold there.
        ("a -> b { n = 1 }", "always 1 // n == 1", "inconclusive"),
        ("a -> b { n = 1 }", "never 1 // n == 2", "inconclusive"),
        ("a -> b { n = 1 }", "cover 1 // n == 2", "inconclusive"),
        ("a -> b { n = 1 }", "recovery 1 // n == 1", "inconclusive"),
        ("a -> b { n = 1 }", "probability (1 // n == 1) >= 0.5", "inconclusive"),
    ],
)
def test_it_is_no_pass(members, claim, expected):
    assert verdict(machine(members), claim) == expected


def test_an_urgent_step_takes_no_time():
    assert verdict(machine("urgent a -> b"), "a leadsto b within 1") == "pass"


def test_a_due_timer_fires_however_busy_its_machine_is():
    assert verdict(machine("action spin { n = 1 - n }; a -> b after 1"), "eventually b") == "pass"


def test_a_machine_that_cannot_start_passes_nothing():
    design = machine("entry { choose k: 0..1 where k == 2 }; a -> b")
    assert verdict(design, "never b") == api.reach(source=design).verdict == "inconclusive"


def test_a_failure_is_not_guaranteed_if_some_start_is_an_error():
    design = machine("var k: 0..1 = any; entry { n = 2 * k }; a -> b")
    assert checked(design, "never b").claims[0].modality is None


def test_a_range_error_that_needs_an_unknown_is_not_shown_as_sure():
    design = machine(f"t: a -> b when {MAYBE} {{ n += 2 }}")
    assert [one.severity for one in api.reach(source=design).findings if one.code == "machine.range"] == [
        "warning"
    ]


@pytest.mark.parametrize(
    "members",
    [
        f"a -> c when {MAYBE}; a -> b; b -> c; c -> c {{ n += 2 }}",
        f"a -> b; t: a, b -> c when b or {MAYBE} {{ n += 2 }}",
    ],
    ids=["on the way", "in the last step"],
)
def test_a_shorter_run_in_doubt_does_not_hide_a_sure_range_error(members):
    assert api.reach(source=machine(members)).verdict == "fail"


def test_a_large_search_that_the_clock_stopped_is_only_read_for_safety(monkeypatch):
    monkeypatch.setattr(exploration.Exploration, "is_overdue", True)
    monkeypatch.setattr(exploration.Exploration, "is_whole", False)
    assert verdict(machine("a -> b"), "never b") == "fail"
    assert verdict(machine("a -> b"), "eventually c") == "inconclusive"


def test_a_large_search_that_ended_is_read_for_everything(monkeypatch):
    monkeypatch.setattr(exploration, "GLANCE", 1)
    assert verdict(machine("a -> b"), "eventually c") == "fail"


def test_a_claim_with_no_row_is_no_pass():
    assert judge([], whole_space=True).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("claim", "expected"),
    [
        ({"verdict": Verdict.FAIL}, "fail"),
        ({"verdict": Verdict.FAIL, "known": "Rare"}, "pass"),
        ({"verdict": Verdict.INCONCLUSIVE, "known": "Rare"}, "inconclusive"),
        ({"verdict": Verdict.INCONCLUSIVE, "unchecked": "prose"}, "pass"),
        ({"verdict": Verdict.INCONCLUSIVE, "unchecked": "external"}, "inconclusive"),
        ({"verdict": Verdict.COVERED}, "pass"),
    ],
)
def test_a_run_excuses_only_prose_and_known_failures(claim, expected):
    claims = ClaimResult(id="A", **claim), ClaimResult(id="B", verdict=Verdict.COVERED)
    assert verdict_of_run(claims, ()) == expected
