"""Promela and TLA+: what they refuse, and that SPIN finds what Rebut does."""

import re
from pathlib import Path

import pytest

from checkers import needs_spin, spin
from rebut import api

CASES = Path(__file__).parents[2] / "fixtures" / "cases"

# Ranks, a choice that can block, floored division, a swap, a bound, an open start and awkward names.
THORNY = """
machine "int */ #include" {
  var "if": -3..3 = any
  var errno: -3..3 = 2
  var tick: bound 0..1 = 0
  event "do", go
  initial state init
  state skip, "a\\nb", "é"
  init -> skip on "do" when errno != 0 { "if" = "if" // errno; raise go }
  urgent skip -> "é" { choose n: 0..2 where n > "if" + 1; tick += 1 }
  skip -> "a\\nb" on go { errno = "if" % errno }
  "é", "a\\nb" -> init { "if" = -errno }
  claim "assert" "*/ \\\\": never "é" and "if" > 0
  claim FLOORS: never "if" == -3 and skip and errno == 2
}
"""


@needs_spin
def test_spin_counts_the_same_states(tmp_path):
    found = spin(api.export("lease.rebut", "promela", claims="none", root=CASES).text, tmp_path)
    assert (found.states, found.violated) == (api.reach("lease.rebut", root=CASES).machines[0].states, set())


@needs_spin
def test_spin_agrees_on_a_thorny_machine(tmp_path):
    checked, found = api.check(source=THORNY), spin(api.export(to="promela", source=THORNY).text, tmp_path)
    assert [claim.verdict for claim in checked.claims] == ["pass", "pass"]
    assert (found.states - 1, found.violated) == (api.reach(source=THORNY).machines[0].states, set())


@needs_spin
def test_spin_refutes_just_the_claims_that_rebut_does(tmp_path):
    source = """
      machine M {
        var n: 0..2 = 0
        fault slip
        initial state a; state b, lost
        up: a -> b when n < 2 { n += 1 }
        b -> a
        b -> lost on slip
        claim ONCE: at most 1 b
        claim TWICE: at most 2 fired(up)
        claim ORDER: b precedes lost
        claim LATE: never lost before n == 2
        claim GROWS: always n >= old(n)
        claim SAFE: never lost
        claim NOMINAL: never lost tolerating 0
      }"""
    text = api.export(to="promela", source=source).text
    # SPIN reports an assertion with its macros expanded, so each gets a number that survives that.
    ids = re.findall(r"^ *assert\((\w+)\);", text, re.MULTILINE)
    numbered = re.sub(
        r"assert\(([A-Z]+)\);", lambda m: f"assert({m[1]} || i == {100 + ids.index(m[1])});", text
    )
    refuted = {ids[int(re.search(r"i==1(\d\d)", one)[1])] for one in spin(numbered, tmp_path).violated}
    assert refuted == {claim.id for claim in api.check(source=source).claims if claim.verdict == "fail"}
    assert refuted == {"ONCE", "SAFE"}


@needs_spin
def test_leaving_a_range_is_a_failed_assertion(tmp_path):
    source = "machine M { var n: 0..2 = 0; action up { n += 1 } }"
    found = spin(api.export(to="promela", source=source).text, tmp_path)
    assert (found.states, len(found.violated)) == (3, 1)


@needs_spin
@pytest.mark.parametrize(("fairness", "holds"), [("fair", False), ("strongly fair", True)])
def test_spin_agrees_on_liveness(tmp_path, fairness, holds):
    source = f"""machine M {{
      event go; initial state up; state down; final state sent
      up -> down; down -> up; up -> sent on go
      assume {fairness} go
      claim SENDS: eventually sent
    }}"""
    report = api.export(to="promela", source=source)
    assert "SENDS" in report.findings[0].message
    assert spin(report.text, tmp_path, "PROVE_SENDS_live").has_fair_cycle is not holds
    assert (api.check(source=source).verdict == "pass") is holds


@pytest.mark.parametrize("to", ["promela", "tla"])
def test_all_that_cannot_be_said_is_refused_by_name(to):
    source = """
      machine M {
        var big: int = 0
        var rounds: bound 0..3 = 0
        initial state a; state b
        a -> b when unknown("the moon is full") { rounds += 1 }
        claim BACK: recovery a
        claim ENDS: eventually b
        claim SAME: M refines M
        claim ELSEWHERE: external rust "ok()"
      }"""
    report = api.export(to=to, source=source)
    assert (report.verdict, report.text) == ("refused", "")
    names = ["BACK", "ENDS", "ELSEWHERE", "SAME", "the moon is full", "`big`"]
    for finding, name in zip(report.findings, names, strict=True):
        assert (finding.code, name in finding.message) == ("export.inexpressible", True)


@pytest.mark.parametrize("to", ["promela", "tla"])
def test_arithmetic_that_could_overflow_is_refused(to):
    source = "machine M { var n: 0..99999 = 0; action square { n = n * n % 7 } }"
    assert "`square`" in api.export(to=to, source=source).summary


@pytest.mark.parametrize("to", ["promela", "tla"])
def test_claims_that_are_left_out_are_named(to):
    source = 'machine M { initial state a; claim SAFE: always a; claim BACK: recovery a; claim NOTE "Prose" }'
    report = api.export(to=to, claims="safety", source=source)
    assert [finding.message for finding in report.findings] == ["Left out: the claims BACK and NOTE."]
    assert "Left out: the claims BACK and NOTE." in report.text
    assert api.export(to=to, claims="SAFF", source=source).findings[0].fix == "Did you mean `SAFE`?"


def test_a_tla_module():
    source = """machine Door {
      var knocks: 0..2 = 0
      event knock; initial state shut; state open
      action count on knock when shut { knocks += 1 }
      urgent shut -> open when knocks == 2
      claim OPENS: shut leadsto open
    }"""
    text = api.export(to="tla", source=source).text
    for line in (
        "---- MODULE Door ----",
        "\\*   SPECIFICATION Spec INVARIANTS OPENS PROPERTIES OPENS_live",
        "  /\\ state = shut /\\ knocks = 2",
        "  /\\ state' = open",
        '  /\\ Assert(knocks + 1 <= 2, "knocks leaves its range 0..2")',
        "Next == IF ENABLED Urgent THEN Urgent ELSE Ordinary",
        "  /\\ WF_vars(Next /\\ took_own_step' = 1)",
    ):
        assert line in text.splitlines()


def test_names_that_tla_reserves_are_avoided():
    source = 'machine TLC { var IF: bool = true; initial state Next; state WF_x, "(* x" }'
    text = api.export(to="tla", source=source).text
    assert re.findall(r"^(\w+) == \d", text, re.MULTILINE) == ["Next_2", "xWF_x", "x"]
    assert "VARIABLE IF_2 " in text
    assert "MODULE TheTLC " in text
    assert "(*" not in text
