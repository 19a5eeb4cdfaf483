"""Time or memory runs out after the search, among the graph algorithms. What was decided still stands."""

import itertools

import pytest

from rebut import api
from rebut.explore import graphs, watch
from rebut.explore.space import Stop
from rebut.explore.watch import Stopped, Watch

DESIGN = """machine M {
  var n: 0..3 = 0
  event go; fault crash
  initial state a; state b, c, stuck, never
  a -> b on go; a -> c on go; b -> c; c -> b when n < 3 { n += 1 }; c -> c
  a -> stuck on crash
  claim SAFE: always n <= 3 and not (a and n > 0)
  claim BROKEN: never stuck
  claim HOME: recovery a
  claim LEAVES: b leadsto c
  claim RETURNS: c leadsto a
}"""
ERRORS = {"time": lambda: Stopped(Stop.TIME), "memory": MemoryError}


@pytest.fixture(params=ERRORS)
def shortages(request, monkeypatch):
    """Calls `ask` with graph algorithms that fail sooner or later, until they no longer do."""

    def each(ask):
        for allowed in itertools.count(step=3):
            steps = itertools.count()

            class Short(Watch):
                def afterwards(self, extent):
                    return self

                def check_clock(self, steps=steps, allowed=allowed):
                    if next(steps) >= allowed:
                        raise ERRORS[request.param]()

            monkeypatch.setattr(graphs, "Watch", Short)
            report = ask()
            if next(steps) <= allowed:
                assert allowed > 3
                return
            yield f"the {request.param} limit", report

    return each


def test_reach_keeps_its_findings_and_names_what_it_did_not_seek(shortages):
    whole = api.reach(source=DESIGN)
    for limit, report in shortages(lambda: api.reach(source=DESIGN)):
        (incomplete,) = [one for one in report.findings if one not in whole.findings]
        assert incomplete.message.endswith(f"choices stopped at {limit}.")
        assert (report.verdict, report.machines) == ("inconclusive", whole.machines)
        assert report.summary.endswith("but could not finish its checks.")
        assert "machine.unreachable_state" in {one.code for one in report.findings}


def test_check_keeps_its_verdicts_and_changes_none(shortages):
    whole = api.check(source=DESIGN).claims
    assert [claim.verdict for claim in whole] == ["pass", "fail", "fail", "pass", "fail"]
    for limit, report in shortages(lambda: api.check(source=DESIGN)):
        assert [claim.verdict for claim in report.claims[:2]] == ["pass", "fail"]
        messages = {one.message for one in report.findings}
        for claim, decided in zip(report.claims, whole, strict=True):
            assert claim.verdict == decided.verdict or (
                claim.verdict == "inconclusive"
                and f"{claim.id} was not decided: {limit} was reached." in messages
            )
            assert claim.modality in (None, decided.modality)
            assert claim.cut_sets in ((), decided.cut_sets)


def test_a_patch_that_could_not_be_compared_with_its_base_gets_no_plan(tmp_path, monkeypatch):
    (tmp_path / "m.rebut").write_text(
        "machine M { initial state a; final state b; go: a -> b; claim C: cover b }"
    )
    monkeypatch.setattr(watch, "WATCHED", 0)
    monkeypatch.setattr(watch, "GRACE", -(10**6))
    ops = [{"op": "replace", "target": "M.go", "text": "go: a -> b cost 1"}]
    report = api.propose_patch("m.rebut", ops=ops, root=tmp_path, timeout=1000)
    assert (report.verdict, report.plan) == ("inconclusive", None)
    assert report.summary == "The call stopped: the time limit was reached. Nothing was decided."
