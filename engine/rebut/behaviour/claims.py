"""Decides a machine's claims."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from rebut.behaviour import proofs
from rebut.behaviour.coverage import machine_result, within_limits
from rebut.behaviour.engines import Seen, Symbolic
from rebut.behaviour.inquiry import GaveUp, Inquiry
from rebut.behaviour.outcomes import Outcome, given_up, vacuous, with_known
from rebut.behaviour.ranges import range_errors
from rebut.behaviour.reductions import Reducer, Slicing, left_out_of_all
from rebut.behaviour.unused import never_fired
from rebut.explore.crew import spread
from rebut.explore.limits import Limits
from rebut.explore.watch import memory_as_a_limit
from rebut.lang.machines import Machine
from rebut.model.chart import Assumption
from rebut.model.claims import EXTERNAL, PROSE, Claim, Goal
from rebut.model.lowering.observers import observe
from rebut.report.findings import Finding
from rebut.report.reports import ClaimResult, MachineResult
from rebut.report.verdicts import Verdict, worst

_ON_THE_OWN_GRAPH = ("recovery", "idempotent", "commute", "handles", "cost", "probability")
"""The claims that need edges but no observer."""


@dataclass
class Results:
    machines: list[MachineResult] = field(default_factory=list)
    claims: list[ClaimResult] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    def add(self, outcome: Outcome) -> None:
        self.claims.append(outcome.result)
        self.note(*outcome.findings)

    def extend(self, other: "Results") -> None:
        self.machines += other.machines
        self.claims += other.claims
        self.note(*other.findings)

    def note(self, *findings: Finding) -> None:
        """A fault of the machine is one finding, however many claims ran into it."""
        known = set(map(_identity, self.findings))
        self.findings += (finding for finding in findings if _identity(finding) not in known)


def _identity(finding: Finding) -> tuple[object, ...]:
    return finding.code, finding.invariant, finding.location, finding.elements


def check_claims(
    machine: Machine, claims: Sequence[Claim], assumptions: Sequence[Assumption], limits: Limits
) -> Results:
    shares_edges = any(claim.kind in _ON_THE_OWN_GRAPH for claim in claims)
    explorer = Reducer(machine, limits, keep_edges=shares_edges)
    assumed = (*machine.chart.assumptions, *assumptions)
    symbolic = Symbolic(machine, limits)
    apart = _for_the_crew(machine, claims, limits)
    elsewhere = spread(partial(_settle_apart, machine), [claim.id for claim in apart], limits)
    outcomes = [
        next(elsewhere).taken_up(explorer, symbolic)
        if claim in apart
        else _claim_outcome(explorer, symbolic, claim, assumed)
        for claim in claims
    ]
    # A claim may hold only because part of the design is dead, which its author should get to see.
    passed = any(one.result.verdict is Verdict.PASS for one in outcomes)
    seen = symbolic.beside_claims(passed) or _enumerated(explorer, outcomes, passed)
    results = Results([seen.machine])
    for outcome in outcomes:
        results.add(outcome)
    results.note(*seen.findings)
    return results


def _for_the_crew(machine: Machine, claims: Sequence[Claim], limits: Limits) -> list[Claim]:
    """Those with searches of their own. The others share one, and so does the proof of a symmetry."""
    if limits.crew is None or limits.symmetry or len(claims) < 2:
        return []

    def has_an_observer(goal: Goal) -> bool:
        return observe(machine.chart, machine.system, goal).system is not machine.system

    return [claim for claim in claims if claim.goals and all(map(has_an_observer, claim.goals))]


class _SettledApart(NamedTuple):
    """An outcome, and what of the way to it bears on how the machine itself is searched and counted."""

    outcome: Outcome
    slicing: Slicing
    was_symbolic: bool

    def taken_up(self, explorer: Reducer, symbolic: Symbolic) -> Outcome:
        explorer.slicing.absorb(self.slicing)
        symbolic.has_decided |= self.was_symbolic
        return self.outcome


def _settle_apart(machine: Machine, name: str, limits: Limits) -> _SettledApart:
    claim = next(one for one in machine.claims if one.id == name)
    explorer, symbolic = Reducer(machine, limits, keep_edges=False), Symbolic(machine, limits)
    outcome = _claim_outcome(explorer, symbolic, claim, tuple(machine.chart.assumptions))
    return _SettledApart(outcome, explorer.slicing, symbolic.has_decided)


def _enumerated(explorer: Reducer, outcomes: Sequence[Outcome], with_never_fired: bool) -> Seen:
    witnessed = all(
        one.result.verdict in (Verdict.FAIL, Verdict.COVERED) or one.result.unchecked for one in outcomes
    ) or proofs.spares_the_search(explorer, outcomes)
    own = explorer.own(glance=witnessed)
    dead = never_fired(own) if with_never_fired and own.has_every_step else ()
    seen = explorer.described(machine_result(own, answered_early=witnessed), own)
    errors = list(within_limits(own, {"range errors": range_errors(own)}))
    return Seen(replace(seen, never_fired=dead), errors, own.is_whole)


def _claim_outcome(
    explorer: Reducer, symbolic: Symbolic, claim: Claim, assumptions: tuple[Assumption, ...]
) -> Outcome:
    if claim.kind in (PROSE, EXTERNAL):
        result = ClaimResult(id=claim.id, verdict=Verdict.INCONCLUSIVE)
        return Outcome(replace(result, unchecked="prose" if claim.kind == PROSE else "external"))
    outcomes = []
    for goal in claim.goals:
        try:
            with memory_as_a_limit():
                outcomes.append(_try(explorer, symbolic, claim, goal, assumptions))
        except GaveUp as reason:
            outcomes.append(given_up(claim, reason))
        if outcomes[-1].result.verdict is Verdict.FAIL:
            break
    # A binding whose premise never arises does not spoil those that say something.
    meaningful = [one for one in outcomes if one.result.verdict is not Verdict.VACUOUS] or outcomes
    if not meaningful:
        return vacuous(claim, "its `for` selects nothing")
    verdict = worst(one.result.verdict for one in meaningful)
    chosen = next(one for one in meaningful if one.result.verdict is verdict)
    assumes = tuple(dict.fromkeys(text for one in meaningful for text in one.result.assumes))
    result = proofs.with_all_proofs(chosen.result, [one.result for one in meaningful])
    result = replace(result, assumes=assumes, left_out=left_out_of_all([one.result for one in meaningful]))
    return with_known(replace(chosen, result=result), claim)


def _try(
    explorer: Reducer, symbolic: Symbolic, claim: Claim, goal: Goal, assumptions: tuple[Assumption, ...]
) -> Outcome:
    """Searches no further than it takes to know all that will be reported."""
    machine = explorer.machine
    inquiry = Inquiry.of(machine, claim, goal)
    symbolically = partial(symbolic.decide, claim, inquiry, assumptions)
    if decided := symbolically(None):
        return decided
    failure, attempt = None, proofs.Attempt(explorer)
    for trial in explorer.trials(claim, inquiry, assumptions):
        exploration = trial.exploration
        if failure and not trial.is_affordable:
            break
        if trial.judgement.verdict is not Verdict.FAIL:
            if not failure and (solved := attempt.early(trial)):
                return proofs.reported(claim, solved)
            if decided := symbolically(exploration):
                return decided
            continue
        if goal.kind == "cover" or exploration.is_overdue:
            return proofs.reported(claim, failure or trial)
        # Modality and cut sets need the edges, and time may run out before a second search gets as far.
        searched = explorer.with_edges(exploration)
        detailed = trial if searched is exploration else replace(trial, exploration=searched)
        if not detailed.is_affordable or detailed.judgement.verdict is not Verdict.FAIL:
            return proofs.reported(claim, failure or trial)
        failure = detailed
        if not failure.fault_kinds and (not failure.has_modality or failure.modality):
            break
        if proofs.is_seen_enough(exploration):
            break
        if decided := symbolically(exploration):
            return decided
    return proofs.reported(claim, failure or attempt.last(trial))
