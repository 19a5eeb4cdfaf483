"""Which variables are left out of a large search, and which only seem not to matter."""

import pytest

from rebut import api
from rebut.behaviour import exploration
from reducing import follow, machines_of


@pytest.fixture(autouse=True)
def short_glance(monkeypatch):
    monkeypatch.setattr(exploration, "GLANCE", 12)


def noisy(noise, claim="always laps <= 2", lap=""):
    return f"""machine M {{
      var laps: 0..9 = 0
      initial state out; state back; final state done
      go: out -> back when laps < 2 {{ laps += 1; {lap} }}
      back -> out
      out -> done when laps == 2
      {noise}
      claim C: {claim}
    }}"""


@pytest.mark.parametrize(
    "noise",
    [
        "var n: int = 0; action count { n += 1 }",
        "var n: 0..999999999 = 0; action count { n = (n + 1) % 1000000000 }",
        "var n: 0..999999999 = 0; action count { if n < 999999999 { n += 1 } }",
        "var n: 0..999999999 = 0; action count when n < 999999999 { n += 1 }",
        "var n: 0..99 = any",
    ],
)
def test_a_huge_counter_that_nothing_reads_is_left_out(noise):
    report = api.check(source=noisy(noise))
    [machine], [claim] = report.machines, report.claims
    assert (claim.verdict, claim.left_out) == ("pass", ("n",))
    assert (machine.states, machine.exhaustive, machine.left_out, machine.never_fired) == (
        6,
        True,
        ("n",),
        (),
    )


@pytest.mark.parametrize(
    ("noise", "claim", "verdict"),
    [
        ("var n: 0..30 = 0; action count { n += 1 }", "always laps <= 2", "inconclusive"),
        (
            "var n: 0..30 = 0; action count when n < 30 { n += 1; laps = laps + n // 30 }",
            "always laps <= 2",
            "fail",
        ),
        (
            "var n: 0..30 = 30; action count { n = max(n - 1, 0); choose k: 0..1 where k < n }",
            "eventually done",
            "pass",
        ),
        (
            "var n: 0..30 = 0; urgent action count when n < 31 { n = (n + 1) % 31 }",
            "cover done",
            "not-covered",
        ),
        ("var n: bound 0..30 = 0; action count { n += 1 }", "always laps <= 2", "pass"),
    ],
    ids=["a range", "data", "blocking", "urgency", "a bound"],
)
def test_a_counter_that_has_a_say_is_kept(noise, claim, verdict):
    [result] = api.check(source=noisy(noise, claim), engine="explicit").claims
    assert result.verdict == verdict
    assert "n" not in result.left_out


def test_a_witness_tells_of_what_was_left_out(monkeypatch):
    monkeypatch.setattr(exploration, "GLANCE", 2)
    design = noisy("var n: int = 0; action count { n += 1 }", "never done", lap="n += 10")
    report = api.check(source=design, engine="explicit")
    witness = report.findings[0].witness
    assert [step.changed["n"] for step in witness.steps if step.changed] == [10, 20]
    assert report.claims[0].left_out == ("n",)
    assert follow(machines_of(design).all[0], witness)


def test_a_loop_that_only_counts_refutes_liveness():
    report = api.check(source=noisy("var n: int = 0; action count { n += 1 }", "eventually done"))
    assert (report.verdict, report.claims[0].left_out) == ("fail", ("n",))
    assert [step.step for step in report.findings[0].witness.steps] == ["count"]


def test_a_loop_is_told_until_what_was_left_out_repeats(monkeypatch):
    monkeypatch.setattr(exploration, "GLANCE", 2)
    design = "machine M { var n: 0..3 = 0; initial state a; state b; a -> a { n = n % 3 + 1 } }"
    report = api.check(source=design, claim="eventually b")
    lasso = report.findings[0].witness
    assert report.claims[0].left_out == ("n",)
    assert ([step.changed["n"] for step in lasso.steps], lasso.loop_from) == ([1, 2, 3, 1], 1)


def test_each_claim_has_its_own_slice():
    counters = "; ".join(f"var {n}: 0..999 = 0; action step_{n} {{ {n} = ({n} + 1) % 20 }}" for n in "xy")
    report = api.check(source=f"machine M {{ {counters}; claim X: always x < 20; claim Y: always y < 20 }}")
    assert [(one.verdict, one.left_out) for one in report.claims] == [("pass", ("y",)), ("pass", ("x",))]


def test_a_given_limit_counts_the_states_of_the_whole_design():
    report = api.check(source=noisy("var n: int = 0; action count { n += 1 }"), max_states=50)
    assert (report.verdict, report.machines[0].states, report.machines[0].left_out) == (
        "inconclusive",
        50,
        (),
    )


def test_a_slice_is_searched_by_classes():
    design = """system S {
      machine W[i: 0..2] { ghost var n: int = 0; initial state a; state b; a -> b { n += 1 }; b -> a }
      claim C: always sum(w.a or w.b for w in W) == 3
    }"""
    report = api.check(source=design, symmetry=True)
    [machine] = report.machines
    assert (report.verdict, machine.states, len(machine.left_out), len(machine.symmetry)) == ("pass", 4, 3, 1)
