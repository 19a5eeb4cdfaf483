"""Machines over `int`. The glance is made small, so that the solver has to find what lies past it."""

import pytest

from answers import checked, codes
from patching import propose, weakened
from rebut import api
from rebut.behaviour import exploration, questions
from rebut.behaviour.proofs import solving
from rebut.explore.limits import Limits
from rebut.lang.machines import check_machines
from rebut.lang.parser import parse
from rebut.model import terms as t
from rebut.model.design import Design
from rebut.solver import induction
from rebut.solver.transitions import Target

FOLLOW = "action follow when b < a { b += 1 }"


def machine(*members, follow=FOLLOW):
    lines = ["var a: int = 0", "var b: int = 0", "action lead { a += 1 }", follow, *members]
    return "machine M {\n" + "\n".join(lines) + "\n}\n"


def machines(text):
    return check_machines(Design(parse(text, "m.rebut")))


def within(text, claim, max_states):
    """As if that were the limit which the caller did not set."""
    return questions.check(machines(text), None, claim, Limits(max_states=max_states))


@pytest.fixture(autouse=True)
def _short_glance(monkeypatch):
    monkeypatch.setattr(exploration, "GLANCE", 30)
    monkeypatch.setattr(solving, "BRIEFLY", 50_000)


@pytest.mark.parametrize(
    ("claim", "verdict", "invariant"),
    [
        ("always b <= a", "pass", "a >= b"),
        ("cover b > a", "not-covered", "a >= b"),
        ("always a >= old(a)", "pass", "a >= old(a)"),
        ("always b > a implies a == 3", "vacuous", ""),
    ],
)
def test_a_claim_is_decided_without_the_rest_of_the_search(claim, verdict, invariant):
    report = checked(machine(), claim)

    assert (report.claims[0].verdict, report.claims[0].inductive_invariant) == (verdict, invariant)
    assert (report.machines[0].states, report.machines[0].exhaustive) == (30, False)


def test_a_premise_may_arise_only_past_the_glance():
    assert checked(machine(), "always b == 12 implies a >= b").verdict == "pass"


def test_a_witness_past_the_glance_is_told_like_any_other():
    (finding,) = checked(machine(), "never b == 12").findings

    assert len(finding.witness.steps) == 24
    assert (finding.witness.steps[-1].changed, finding.elements) == ({"b": 12}, ("M.follow",))


def test_a_run_that_needs_an_unknown_decides_nothing():
    design = machine(follow='action follow when b < a or (a > 12 and unknown("forced")) { b += 1 }')
    report = checked(design, "always b <= a")

    assert (report.verdict, codes(report)) == ("inconclusive", ["claim.undecided"])
    assert report.findings[0].witness.steps[-1].unknown == ("forced",)


def test_a_range_error_past_the_glance_keeps_a_claim_from_passing():
    report = checked(machine("var c: 0..1 = 0", "action spill when b > 11 { c = b }"), "always b <= a")

    assert (report.verdict, report.claims[0].verdict, codes(report)) == (
        "fail",
        "inconclusive",
        ["machine.range"],
    )


def test_a_claim_without_a_value_past_the_glance_does_not_pass():
    assert checked(machine(), "always a // (12 - b) * 0 == 0").claims[0].verdict == "inconclusive"


def test_a_proof_up_to_a_bound_says_so_and_is_not_called_proved():
    design = machine("var c: bound 0..1 = 0", "action go when b > 11 { c += 1 }", "claim C: always b <= a")
    (claim,) = api.graph_snapshot(source=design).manifest.claims

    assert (claim.level, claim.assumes) == ("bounded-model-checked", ("c up to 1",))


def test_an_int_does_not_stop_at_what_the_search_can_hold():
    design = "machine M { var x: int = 1; action double { x *= 2 } }"

    assert checked(design, "always x > 0").verdict == "pass"


def test_why_lists_clauses_that_are_each_needed():
    design = machine("var c: int = 0", "action trail when c < b { c += 1 }")
    (why,) = checked(design, "always c <= a", why=True).claims[0].why

    assert (len(why.clauses), why.minimal) == (2, True)


class TestWhereTheSolverGivesUp:
    COUNTER = "machine M { var n: int = 0; action up { n += 1 } }"

    @pytest.fixture(autouse=True)
    def _little_work(self, monkeypatch):
        for name in ("BRIEFLY", "FOR_A_WHILE", "AT_LENGTH"):
            monkeypatch.setattr(solving, name, 1000)

    def test_enumeration_goes_on(self):
        assert len(within(self.COUNTER, "never n == 200", 300).findings[0].witness.steps) == 200

    def test_the_bound_is_stated(self):
        report = within(self.COUNTER, "never n == 400", 300)

        assert report.verdict == "inconclusive"
        assert any("no run of up to 128 steps" in finding.message for finding in report.findings)

    def test_a_premise_that_was_never_seen_is_no_pass(self):
        assert within(self.COUNTER, "always n == 400 implies n > 0", 300).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("guard", "options", "verdict"),
    [("when a < 20", {}, "pass"), ("", {"max_states": 50}, "inconclusive")],
)
def test_the_solver_is_left_alone(monkeypatch, guard, options, verdict):
    monkeypatch.delattr(solving, "Solving")
    design = machine().replace("action lead", f"action lead {guard}")

    assert checked(design, "always b <= a", **options).verdict == verdict


@pytest.mark.parametrize(
    ("clauses", "is_a_proof"),
    [
        ([("<=", "b", "a")], True),
        ([], False),  # it allows the target
        ([("<", "b", "a")], False),  # it is false at the start
        ([("<=", "b", "a"), ("<=", "a", "b")], False),  # a step leaves it
    ],
)
def test_the_second_check_takes_nothing_on_trust(clauses, is_a_proof):
    system = machines(machine()).all[0].system
    slots = {slot.variable: slot for slot in system.slots}
    terms = [t.Apply(operator, slots[left], slots[right]) for operator, left, right in clauses]
    target = Target(t.Apply(">", slots["b"], slots["a"]), errors=True)

    assert (induction.checked(system, target, terms, None) is not None) is is_a_proof


@pytest.mark.parametrize(("guard", "flagged"), [("b < a", []), ("b < a and b < 5000000", ["M"])])
def test_a_fix_may_take_away_only_the_steps_that_broke_the_claim(tmp_path, guard, flagged):
    (tmp_path / "m.rebut").write_text(machine("claim C: always b <= a", follow="action follow { b += 1 }"))
    mended = ("replace", "M.follow", f"action follow when {guard} {{ b += 1 }}")
    report = propose(tmp_path, "m.rebut", mended, fixes=["C"])

    assert (report.claims[0].verdict, weakened(report), report.plan is None) == (
        "pass",
        flagged,
        bool(flagged),
    )


def test_a_fix_may_not_guard_a_fault_away(tmp_path):
    follow = "fault echo; action follow on echo { b += 1 }"
    (tmp_path / "m.rebut").write_text(machine("claim C: always b <= a", follow=follow))
    report = propose(
        tmp_path, "m.rebut", ("replace", "M.follow", "action follow on echo when b < a { b += 1 }")
    )

    assert "M" in weakened(report)
