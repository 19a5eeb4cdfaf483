"""Enumeration judges the solver, on random machines that it can finish."""

import os
from random import Random

import pytest

from machine_strategies import DesignMaker
from rebut import api
from rebut.behaviour.exploration import Explorer
from rebut.behaviour.inquiry import Inquiry
from rebut.behaviour.proofs import reported
from rebut.behaviour.proofs.solving import Solving
from rebut.behaviour.trial import Trial
from rebut.explore.limits import Limits
from rebut.lang.machines import check_machines
from rebut.lang.parser import parse
from rebut.model.design import Design
from rebut.model.lowering.observers import observe

QUICK = range(25, 31)  # the solver decides all of these
SEEDS = range(int(os.environ.get("REBUT_SOLVER_SEEDS", "0"))) or QUICK
FORMS = [
    "always {}",
    "never {}",
    "cover {}",
    "at most 1 {}",
    "{} precedes {}",
    "never {} after {}",
    "always {} between ({}, {})",
    "never {} tolerating 0",
]


def design_of(seed):
    maker = DesignMaker(Random(seed))
    text = maker.design().text
    stated = FORMS[seed % len(FORMS)].format(*(f"({maker.condition(1)})" for _ in range(3)))
    return f"{text}extend M {{ claim ASKED: {stated} }}\n"


def tried(text, max_states):
    (machine,) = check_machines(Design(parse(text, "m.rebut"))).all
    claim = next(one for one in machine.claims if one.id == "ASKED")
    inquiry = Inquiry(claim.goals[0], observe(machine.chart, machine.system, claim.goals[0]))
    explorer = Explorer(machine, Limits(max_states=max_states), keep_edges=False)
    exploration = explorer.rounds(inquiry.observed.system, keep_edges=False).full()
    return claim, explorer, Trial(inquiry, exploration, ())


@pytest.mark.parametrize("seed", SEEDS)
def test_the_solver_gives_the_verdict_of_the_whole_search(seed):
    text = design_of(seed)
    claim, _, whole = tried(text, 400)
    if whole.exploration.space.stop or whole.exploration.halts("limit"):
        text = text.replace("big: int", "big: -3..3")
        claim, _, whole = tried(text, 100_000)
    expected = reported(claim, whole)

    claim, explorer, start = tried(text, 1)
    solved = Solving(explorer, start).trial(start)
    outcome = reported(claim, solved)

    assert not (solved.shortfall and seed in QUICK)
    assert outcome.result.verdict == ("inconclusive" if solved.shortfall else expected.result.verdict)
    assert outcome.result.verdict == "inconclusive" or set(outcome.result.assumes) >= set(
        expected.result.assumes
    )
    if outcome.result.verdict in ("fail", "covered"):
        assert len(solved.judgement.evidence.run.hops) == len(whole.judgement.evidence.run.hops)
    invariant = outcome.result.inductive_invariant
    if invariant and '"' not in invariant and "tolerating" not in claim.text:
        assert api.check(source=text, claim=f"cover not ({invariant})").verdict.value == "not-covered"
