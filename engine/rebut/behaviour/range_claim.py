"""A range is a claim too. It gets a hearing of its own where no declared claim has spoken for it."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from rebut.behaviour.engines import Symbolic
from rebut.behaviour.hearing import Hearing
from rebut.behaviour.outcomes import Outcome
from rebut.behaviour.ranges import range_errors
from rebut.behaviour.reductions import Reducer
from rebut.behaviour.trial import Trial
from rebut.behaviour.turns import Work
from rebut.model import terms as t
from rebut.model.claims import Claim, Goal
from rebut.model.conditions import Condition
from rebut.report.findings import Finding
from rebut.report.reports import ClaimResult, has_errors
from rebut.report.verdicts import Verdict

RANGES = "MACHINE-RANGE"


class Ranges(NamedTuple):
    """Only while it is `undecided` is the claim listed, which keeps the run from passing."""

    findings: tuple[Finding, ...] = ()
    undecided: tuple[ClaimResult, ...] = ()


def leave_ranges_open(decided: Iterable[tuple[Claim, Outcome]]) -> bool:
    """Whether these would let a run pass, though none had to see every step of the machine.

    A question that was only asked is answered by its witness.
    """

    def leaves_them_open(claim: Claim, result: ClaimResult) -> bool:
        if result.verdict is Verdict.PASS:
            return any(goal.tolerating is not None for goal in claim.goals)
        is_excused = result.verdict is Verdict.FAIL and bool(result.known)
        return result.verdict is Verdict.COVERED or is_excused or result.unchecked is not None

    return all(not claim.asked and leaves_them_open(claim, outcome.result) for claim, outcome in decided)


def hear_ranges(explorer: Reducer, symbolic: Symbolic) -> Work[Ranges]:
    """Only an error keeps `never false` from holding, so its slice keeps just what may cause one."""
    chart = explorer.machine.chart
    goal = Goal("never", chart.memory, conditions=(Condition(t.FALSE),))
    claim = Claim(RANGES, chart.name, chart.span, goal.kind, "no step leaves a range", (goal,))
    with explorer.off_the_record():
        findings = (yield from _UntilAnError(explorer, symbolic, claim, goal, ()).outcome()).findings
    errors = tuple(one for one in findings if one.code == "machine.range")
    unseen = tuple(
        replace(one, because=("a range error may lie in what was not searched",))
        for one in findings
        if one.code in ("search.incomplete", "claim.unproved")
    )
    if has_errors(errors) or not unseen:
        return Ranges(errors)
    return Ranges(errors + unseen, (ClaimResult(id=RANGES, verdict=Verdict.INCONCLUSIVE),))


class _UntilAnError(Hearing):
    def is_enough(self, trial: Trial) -> bool:
        return has_errors(tuple(range_errors(trial.exploration)))
