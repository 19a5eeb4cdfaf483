"""Decides a machine's claims."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from rebut.behaviour import proofs
from rebut.behaviour.coverage import machine_result, within_limits
from rebut.behaviour.engines import Record, Seen, Symbolic
from rebut.behaviour.hearing import Hearing
from rebut.behaviour.outcomes import Outcome, vacuous, with_known
from rebut.behaviour.range_claim import RANGES, Ranges, hear_ranges, leave_ranges_open
from rebut.behaviour.ranges import range_errors
from rebut.behaviour.reductions import Reducer, Slicing, left_out_of_all
from rebut.behaviour.turns import Expense, Work, finished, in_turns
from rebut.behaviour.unused import never_fired
from rebut.explore.crew import spread
from rebut.explore.limits import Limits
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
        self.claims += [one for one in other.claims if one.id != RANGES or one not in self.claims]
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
    return finished(checking(machine, claims, assumptions, limits))


def checking(
    machine: Machine, claims: Sequence[Claim], assumptions: Sequence[Assumption], limits: Limits
) -> Work[Results]:
    shares_edges = any(claim.kind in _ON_THE_OWN_GRAPH for claim in claims)
    explorer, symbolic = Reducer(machine, limits, keep_edges=shares_edges), Symbolic(machine, limits)
    outcomes = yield from _outcomes(explorer, symbolic, claims, (*machine.chart.assumptions, *assumptions))
    needs_a_hearing = leave_ranges_open(zip(claims, outcomes, strict=True))
    ranges = (yield from hear_ranges(explorer, symbolic)) if needs_a_hearing else Ranges()
    seen = symbolic.beside_claims() or (yield from _enumerated(explorer, outcomes, ranges))
    # A claim may hold only because part of the design is dead, which its author should get to see.
    passed = any(one.result.verdict is Verdict.PASS for one in outcomes)
    results = Results([seen.machine if passed else replace(seen.machine, never_fired=())])
    for outcome in outcomes:
        results.add(outcome)
    results.claims += ranges.undecided
    results.note(*seen.findings)
    results.note(*ranges.findings)
    return replace(results, findings=symbolic.owning_up(results.findings))


def _outcomes(
    explorer: Reducer, symbolic: Symbolic, claims: Sequence[Claim], assumptions: tuple[Assumption, ...]
) -> Work[list[Outcome]]:
    machine, limits = explorer.machine, explorer.limits
    apart = _for_the_crew(machine, claims, limits)
    elsewhere = spread(partial(_settle_apart, machine), [claim.id for claim in apart], limits)
    works = (_claim_outcome(explorer, symbolic, one, assumptions) for one in claims if one not in apart)
    here = iter((yield from in_turns(works)))
    return [next(elsewhere).taken_up(explorer, symbolic) if one in apart else next(here) for one in claims]


def _for_the_crew(machine: Machine, claims: Sequence[Claim], limits: Limits) -> list[Claim]:
    """Those with searches of their own. The others share one, and so does the proof of a symmetry."""
    if limits.crew is None or limits.symmetry or len(claims) < 2:
        return []

    def has_an_observer(goal: Goal) -> bool:
        return observe(machine.chart, machine.system, goal).system is not machine.system

    apart = [claim for claim in claims if claim.goals and all(map(has_an_observer, claim.goals))]
    return apart if len(apart) > 1 else []


class _SettledApart(NamedTuple):
    """An outcome, and what of the way to it bears on how the machine itself is searched and counted."""

    outcome: Outcome
    slicing: Slicing
    symbolic: Record

    def taken_up(self, explorer: Reducer, symbolic: Symbolic) -> Outcome:
        explorer.slicing.absorb(self.slicing)
        symbolic.record.absorb(self.symbolic)
        return self.outcome


def _settle_apart(machine: Machine, name: str, limits: Limits) -> _SettledApart:
    claim = next(one for one in machine.claims if one.id == name)
    explorer, symbolic = Reducer(machine, limits, keep_edges=False), Symbolic(machine, limits)
    outcome = finished(_claim_outcome(explorer, symbolic, claim, tuple(machine.chart.assumptions)))
    return _SettledApart(outcome, explorer.slicing, symbolic.record)


def _enumerated(explorer: Reducer, outcomes: Sequence[Outcome], ranges: Ranges) -> Work[Seen]:
    witnessed = all(
        one.result.verdict in (Verdict.FAIL, Verdict.COVERED) or one.result.unchecked for one in outcomes
    ) or proofs.spares_the_search(explorer, outcomes)
    own = explorer.own(glance=True)
    if own.is_a_glance and not witnessed:
        yield Expense.SEARCH
        own = explorer.own(glance=False)
    dead = never_fired(own) if own.has_every_step else ()
    seen = explorer.described(machine_result(own, answered_early=witnessed and not ranges.undecided), own)
    errors = list(within_limits(own, {"range errors": range_errors(own)}))
    return Seen(replace(seen, never_fired=dead), errors, own.is_whole)


def _claim_outcome(
    explorer: Reducer, symbolic: Symbolic, claim: Claim, assumptions: tuple[Assumption, ...]
) -> Work[Outcome]:
    if claim.kind in (PROSE, EXTERNAL):
        result = ClaimResult(id=claim.id, verdict=Verdict.INCONCLUSIVE)
        return Outcome(replace(result, unchecked="prose" if claim.kind == PROSE else "external"))
    outcomes = []
    for goal in claim.goals:
        outcomes.append((yield from Hearing(explorer, symbolic, claim, goal, assumptions).outcome()))
        if outcomes[-1].result.verdict is Verdict.FAIL:
            break
    return _of_all_bindings(claim, outcomes)


def _of_all_bindings(claim: Claim, outcomes: list[Outcome]) -> Outcome:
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
