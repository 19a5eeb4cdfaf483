"""What one claim does with a space that a glance does not take in must not cost the others their verdicts."""

import pytest

from answers import codes
from patching import propose
from rebut import api
from rebut.behaviour import engines, exploration, questions
from rebut.explore.limits import Limits
from rebut.explore.search import Search
from rebut.explore.symbolic import space
from reducing import machines_of

COUNTER = "var n: 0..40 = 0; fault slip; action up when n < 40 { n += 1 }"
SPILL = "var c: 0..1 = 0; action spill on slip when n == 30 { c += 1 }"
WITNESSED = {
    "a cover": "claim C: cover n == 2",
    "a known failure": 'claim C known "it counts": never n == 2',
    "a claim that tolerates no fault": "claim C: always n <= 40 tolerating 0",
    "no claim": "}\nmachine Other { initial state a; state b; a -> b; claim C: cover b",
}
each_witnessed = pytest.mark.parametrize("claim", WITNESSED.values(), ids=WITNESSED)


@pytest.fixture(autouse=True)
def _short_glance(monkeypatch):
    monkeypatch.setattr(exploration, "GLANCE", 10)
    monkeypatch.setattr(engines, "MIDDLING", 20)
    monkeypatch.setattr(space, "FULL_EFFORT", space.FULL_EFFORT._replace(cache=1 << 14))


def machine(*members):
    return "machine M {\n" + "\n".join(members) + "\n}\n"


def verdicts(report):
    return {claim.id: claim.verdict for claim in report.claims}


@each_witnessed
@pytest.mark.parametrize("engine", ["auto", "explicit", "symbolic"])
def test_a_range_error_past_every_witness_fails_the_run(claim, engine):
    report = api.check(source=machine(COUNTER, SPILL, claim), engine=engine)
    assert (report.exit_code, report.findings[0].code, list(verdicts(report))) == (1, "machine.range", ["C"])


@each_witnessed
def test_a_run_does_not_pass_while_a_range_error_may_lie_further_out(claim):
    design = machine(COUNTER, "var m: 0..9 = 0; action stir on slip { m = (m + 1) % 10 }", claim)
    report = api.check(source=design, max_states=50)
    assert (report.verdict, verdicts(report)["MACHINE-RANGE"]) == ("inconclusive", "inconclusive")
    assert (report.machines[0].stopped, codes(report)[-1]) == ("the state limit", "search.incomplete")
    assert api.check(source=design).verdict == "pass"


def test_ranges_that_their_own_steps_keep_take_no_more_than_the_glance():
    report = api.check(source=machine(COUNTER.replace("40", "1000000000"), WITNESSED["a cover"]))
    assert (report.verdict, report.machines[0].states, report.machines[0].left_out) == ("pass", 10, ())


@pytest.mark.parametrize(("guard", "verdict"), [("b > a", "pass"), ("b == 12", "fail")])
def test_the_solver_settles_the_ranges_of_an_endless_machine(guard, verdict):
    ints = "var a: int = 0; var b: int = 0; action lead { a += 1 }; action follow when b < a { b += 1 }"
    spill = f"var c: 0..1 = 0; action spill when {guard} {{ c += 1 }}"
    assert api.check(source=machine(ints, spill, "claim C: cover a == 1")).verdict == verdict


def test_a_cover_that_is_only_asked_is_answered_by_its_witness():
    report = api.cover(source=machine(COUNTER, SPILL), expr="n == 2")
    assert (report.verdict, report.machines[0].stopped) == ("covered", "an answer was found")


def test_a_patch_that_adds_a_range_error_past_every_witness_gets_no_plan(tmp_path):
    (tmp_path / "m.rebut").write_text(machine(COUNTER, WITNESSED["a cover"]))
    report = propose(tmp_path, "m.rebut", ("add", "M", SPILL))
    assert (report.verdict, report.plan, codes(report)[0]) == ("fail", None, "machine.range")


BITS = "var a: array[0..11] of bool = false; event go; action flip(i: 0..11) on go { a[i] = not a[i] }"
SAFE = "claim SAFE: always a[0] implies any(a[i] for i in 0..11); claim BROKEN: never a[0] and not a[1]"


def within(design, states):
    """As if that were the limit which the caller did not set."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(engines, "DEFAULT_MAX_STATES", states)
        return questions.check(machines_of(design), None, None, Limits(max_states=states))


@pytest.mark.parametrize("greedy", ["a[0] leadsto a[0]", "commute (go, go)", "cost <= 5"])
@pytest.mark.parametrize("between", ["", f"}}\nmachine Second {{ {BITS}"], ids=["one machine", "two"])
def test_a_search_that_takes_all_the_time_comes_last(greedy, between, monkeypatch):
    run = Search.run

    def until_the_deadline(search, max_states=None):
        if max_states is None and search._limits.max_states == 100:
            monkeypatch.setattr(Limits, "out_of_time", True)
        return run(search, max_states)

    monkeypatch.setattr(Search, "run", until_the_deadline)
    report = within(machine(BITS, f"claim GREEDY: {greedy}", between, SAFE), 100)
    assert verdicts(report) == {"GREEDY": "inconclusive", "SAFE": "pass", "BROKEN": "fail"}
    assert (report.machines[-1].states, report.machines[-1].engine) == (2**12, "symbolic")


def test_a_symbolic_attempt_that_gave_up_is_told_where_enumeration_did_too(monkeypatch):
    monkeypatch.setattr(space, "FULL_EFFORT", space.FULL_EFFORT._replace(work=200))
    design, limits = machines_of(machine(BITS, SAFE)), Limits(max_states=100, engine="symbolic")
    for report in (questions.check(design, None, None, limits), questions.reach(design, None, limits)):
        [incomplete] = [one for one in report.findings if one.code == "search.incomplete"]
        assert incomplete.because == ("the symbolic engine was tried too, and stopped at its limit on work",)
