"""Decides `refines` and `equivalent`, which speak of two machines."""

from functools import partial

from rebut.behaviour.advice import guards_to_define
from rebut.behaviour.blame import blamed
from rebut.behaviour.claims import Results
from rebut.behaviour.coverage import incomplete, machine_result
from rebut.behaviour.exploration import Exploration, Explorer
from rebut.behaviour.inquiry import Breach, GaveUp
from rebut.behaviour.outcomes import Outcome, given_up, vacuous, with_known
from rebut.behaviour.probes.refinement import seek_difference, shared_names
from rebut.behaviour.ranges import range_errors
from rebut.behaviour.rules import SAFETY, Rule, judge
from rebut.explore.limits import Limits
from rebut.explore.watch import memory_as_a_limit
from rebut.lang.machines import Machines
from rebut.model.claims import Comparison
from rebut.report.findings import Finding, Missing
from rebut.report.reports import ClaimResult
from rebut.report.verdicts import Verdict


def check_comparison(machines: Machines, claim: Comparison, limits: Limits, results: Results) -> None:
    left, right = (
        Explorer(machines.one(name), limits, keep_edges=True).own(glance=False)
        for name in (claim.left, claim.right)
    )
    try:
        with memory_as_a_limit():
            outcome = _outcome(claim, left, right)
    except GaveUp as reason:
        outcome = given_up(claim, reason)
    results.add(with_known(outcome, claim))
    for side in (left, right):
        if all(known.name != side.chart.name for known in results.machines):
            results.machines.append(machine_result(side))
        results.note(*range_errors(side), *incomplete(side))


def _outcome(claim: Comparison, left: Exploration, right: Exploration) -> Outcome:
    directions = [(left, right), (right, left)][: 2 if claim.kind == "equivalent" else 1]

    def shortest(rule: Rule) -> tuple[Exploration, Breach] | None:
        found = (
            (ours, breach) for ours, theirs in directions if (breach := seek_difference(ours, theirs, rule))
        )
        return min(found, key=lambda pair: len(pair[1].run.hops), default=None)

    judgement = judge([(SAFETY, shortest)], left.is_whole and right.is_whole)
    if judgement.verdict is Verdict.PASS and not any(shared_names(left.chart, right.chart)):
        return vacuous(claim, "the two have no event or state name in common")
    bounds = () if judgement.verdict is Verdict.FAIL else left.bounds + right.bounds
    result = ClaimResult(id=claim.id, verdict=judgement.verdict, assumes=bounds)
    if judgement.evidence is None:
        return Outcome(result)
    side, breach = judgement.evidence
    elements, span = blamed(side, breach.run)
    finding = partial(
        Finding.of,
        invariant=claim.id,
        elements=elements,
        location=str(span or claim.span),
        witness=side.trace(breach.run),
    )
    if judgement.verdict is Verdict.FAIL:
        message = f"{claim.id} fails: this is a run of {side.chart.name}, and {breach.how}."
        return Outcome(result, (finding("claim.refuted", message, missing=(Missing(breach.remedy),)),))
    doubts = [doubt for one in (left, right) for label in one.labels for doubt in label.doubts]
    missing = guards_to_define(doubts) or [Missing("Raise the `bound`, so that both machines can go as far.")]
    message = f"{claim.id} is undecided: this may be a run of {side.chart.name}, and perhaps {breach.how}."
    return Outcome(result, (finding("claim.undecided", message, missing=tuple(missing)),))
