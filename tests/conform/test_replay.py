"""The helper that replays runs against an implementation, and the example that ships with it."""

import runpy
from pathlib import Path

import pytest

from rebut import api
from rebut.report.refusals import Refusal
from rebut.testing import Divergence, replay

EXAMPLE = Path(__file__).parents[2] / "examples" / "job_queue"
COUNTER = """machine M {
  var n: 0..5 = 0
  event up, reset
  action u on up when n < 5 { n += 1 }
  action r on reset { n = 0 }
}"""


class Counter:
    def __init__(self, sticks_at=None):
        self.n, self.sticks_at = 0, sticks_at

    def perform(self, step):
        if step.action == "up":
            self.n += 1
        elif self.n != self.sticks_at:
            self.n = 0

    def observe(self):
        return {"n": self.n}


class Scripted:
    """Is in the state that `states` gives for the last action, and notes the steps."""

    def __init__(self, **states):
        self.states, self.steps = states, []

    def perform(self, step):
        self.steps.append(step)

    def observe(self):
        return {"state": self.states[self.steps[-1].action] if self.steps else "a"}


@pytest.mark.parametrize("seed", range(3))
def test_the_planted_bug_is_found_by_a_shortest_run_and_the_mended_queue_passes(monkeypatch, seed):
    monkeypatch.syspath_prepend(EXAMPLE)
    example = runpy.run_path(str(EXAMPLE / "test_job_queue.py"))

    def run(queue):
        return replay(
            "queue.rebut", lambda: example["QueueAdapter"](example[queue]()), root=EXAMPLE, seed=seed
        )

    assert run("MendedJobQueue") == ()
    with pytest.raises(Divergence, match="`state` is queued, where the design has dead") as caught:
        run("JobQueue")
    assert (len(caught.value.steps), caught.value.steps[-1].action) == (7, "worker_dies")


def test_a_divergence_that_a_long_run_found_is_shortened():
    with pytest.raises(Divergence) as caught:
        replay(None, lambda: Counter(sticks_at=3), source=COUNTER)
    assert [step.action for step in caught.value.steps] == ["up", "up", "up", "reset"]


def test_a_witness_is_replayed():
    (finding,) = api.check(source=COUNTER, claim="never old(n) == 2 and n == 0").findings
    replay(None, Counter, witness=finding, source=COUNTER)
    with pytest.raises(Divergence):
        replay(None, lambda: Counter(sticks_at=2), witness=finding, source=COUNTER)
    with pytest.raises(Refusal, match="not a run"):
        replay(None, Counter, witness=finding, source=COUNTER.replace("+= 1", "= 5"))


def test_a_witness_with_time_in_it_gives_each_step_its_moment():
    design = """machine M { event e; initial state a; state b, c
      a -> a on e; x: a -> b after 3s; y: b -> c after 2s }"""
    adapter = Scripted(x="b", y="c")
    replay(None, lambda: adapter, witness=api.cover(source=design, expr="c").claims[0].witness, source=design)
    assert [(step.action, step.at) for step in adapter.steps] == [("x", 3), ("y", 5)]


def test_an_implementation_may_make_either_choice_but_no_other():
    design = "machine M { event e; initial state a; state b, c, d; a -> b on e; a -> c on e; b -> d }"
    replay(None, lambda: Scripted(e="c"), source=design)
    with pytest.raises(Divergence):
        replay(None, lambda: Scripted(e="d"), source=design)


def test_an_exception_is_a_divergence_and_an_adapter_must_observe_something_known():
    counter = Counter()
    counter.perform = lambda step: 1 / 0
    with pytest.raises(Divergence, match="ZeroDivisionError"):
        replay(None, lambda: counter, source=COUNTER)
    for observed in ({}, {"m": 0}):
        counter.observe = observed.copy
        with pytest.raises(Refusal):
            replay(None, lambda: counter, source=COUNTER)
