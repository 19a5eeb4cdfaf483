"""The questions that can be asked of a design's machines."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

from rebut.behaviour.advice import events_of
from rebut.behaviour.choices import choices
from rebut.behaviour.claims import Results, check_claims, checking
from rebut.behaviour.comparisons import check_comparison
from rebut.behaviour.coverage import incomplete, is_incomplete, machine_result, within_limits
from rebut.behaviour.engines import Seen, Symbolic
from rebut.behaviour.exploration import Exploration
from rebut.behaviour.ranges import range_errors
from rebut.behaviour.reductions import Reducer
from rebut.behaviour.stuck import deadlocks, livelocks, traps
from rebut.behaviour.turns import finished, in_turns
from rebut.behaviour.unused import unused
from rebut.explore.crew import spread
from rebut.explore.limits import Limits
from rebut.lang.machines import Machine, Machines, checked_comparison, is_comparison
from rebut.lang.parser import parse_expression, parse_property
from rebut.model import declarations as d
from rebut.model.chart import Assumption
from rebut.model.claims import Claim, Comparison
from rebut.report.findings import Finding, worst_first
from rebut.report.refusals import each
from rebut.report.reports import ClaimResult, Report, has_errors, verdict_of_run
from rebut.report.verdicts import Severity, Verdict
from rebut.report.witnesses import Trace
from rebut.report.wording import counted, listing

Stated = TypeVar("Stated", Claim, Comparison)


def reach(machines: Machines, machine: str | None, limits: Limits) -> Report:
    """What is unreachable, dead, stuck or trapped."""
    results, whole = Results(), []
    for seen in spread(_reach, machines.some(machine), limits):
        whole.append(seen.is_whole and not any(map(is_incomplete, seen.findings)))
        results.machines.append(seen.machine)
        results.findings += seen.findings
    findings = worst_first(results.findings)
    seen_all = Verdict.PASS if whole and all(whole) else Verdict.INCONCLUSIVE
    verdict = Verdict.FAIL if has_errors(findings) else seen_all
    return Report(
        verdict=verdict,
        summary=_reach_summary(results, findings),
        machines=tuple(results.machines),
        findings=findings,
    )


def _reach(machine: Machine, limits: Limits) -> Seen:
    symbolic = Symbolic(machine, limits)
    if seen := symbolic.reach(None):
        return seen
    explorer = Reducer(machine, limits, keep_edges=True).for_reach()
    if seen := symbolic.reach(glance := explorer.own(glance=True)):
        return seen
    if seen := symbolic.reach(full := explorer.own(glance=False)):
        return seen
    result = explorer.described(machine_result(full), full)
    return Seen(result, symbolic.owning_up(_flaws(machine, glance, full)), full.is_whole)


def _flaws(machine: Machine, glance: Exploration, full: Exploration) -> Iterator[Finding]:
    # Of a space that was cut short, more than a glance would cost much and still rule nothing out.
    seen = glance if full.space.stop else full
    yield from incomplete(full)
    yield from within_limits(
        full,
        {
            "range errors": range_errors(full),
            "deadlocks": deadlocks(glance if full.is_overdue else full),
            "traps": traps(machine, seen),
            "livelocks": livelocks(seen),
            "what is never used": unused(seen),
            "choices": choices(seen),
        },
    )


def _reach_summary(results: Results, findings: tuple[Finding, ...]) -> str:
    if not results.machines:
        return "The design has no machine to search."
    states = counted(sum(machine.states for machine in results.machines), "state")
    bounds = listing(bound for machine in results.machines for bound in machine.bounds)
    states += " up to symmetry" * any(machine.symmetry for machine in results.machines)
    extent = f"{states} ({bounds})" if bounds else states
    codes = listing(dict.fromkeys(one.code for one in findings if one.code.startswith("machine.")))
    if all(machine.exhaustive for machine in results.machines):
        but = ", but could not finish its checks" * any(map(is_incomplete, findings))
        return f"Searched all {extent} and found {codes or 'nothing wrong'}{but}."
    return f"Searched only the first {extent}, " + (
        f"and found {codes}." if codes else "which rules nothing out."
    )


def cover(machines: Machines, machine: str | None, expr: str, required: bool, limits: Limits) -> Report:
    """Whether a condition can hold, with a shortest run to it. If `required`, it must."""
    goal = parse_expression(expr, "<expr>")
    report = _ask(machines.one(machine), d.Property("cover", (goal,), span=goal.span), "cover", (), limits)
    if report.verdict is Verdict.PASS:
        return replace(report, verdict=Verdict.COVERED)
    if report.verdict is Verdict.NOT_COVERED and required:
        return replace(
            report, findings=tuple(replace(one, severity=Severity.ERROR) for one in report.findings)
        )
    return report


def recovery(
    machines: Machines,
    machine: str | None,
    expr: str,
    origin: str | None,
    assume: Sequence[str],
    limits: Limits,
) -> Report:
    """Whether a condition can be reached from every configuration, or each where `origin` holds."""
    one = machines.one(machine)
    operands = (
        parse_expression(expr, "<expr>"),
        *([] if origin is None else [parse_expression(origin, "<from>")]),
    )
    assumptions = [
        assumption for named in each(lambda name: _available(one, name), assume) for assumption in named
    ]
    return _ask(one, d.Property("recovery", operands, span=operands[0].span), "recovery", assumptions, limits)


def _available(machine: Machine, name: str) -> list[Assumption]:
    if name.strip() == "all":
        return [Assumption("available", event) for event in events_of(machine.chart)]
    subject = parse_expression(name, "<assume>")
    return machine.assumptions(d.Assumption("available", subject, span=subject.span))


def check(machines: Machines, machine: str | None, claim: str | None, limits: Limits) -> Report:
    """Every declared claim, or only the one given: a property, or the id of a declared claim."""
    results = Results()
    chosen = [one for one in machines.some(machine) if claim is None or _named(claim, one.claims)]
    for of_one in _check_machines(claim, chosen, limits):
        results.extend(of_one)
    for comparison in _named(claim, machines.comparisons):
        if machine in (None, comparison.left, comparison.right):
            check_comparison(machines, comparison, limits, results)
    if claim is None or results.claims:
        return _report(results)
    stated = parse_property(claim, "<claim>")
    if not is_comparison(asked := d.Claim("claim", property=stated, span=stated.span)):
        return _ask(machines.one(machine), stated, "claim", (), limits)
    check_comparison(machines, checked_comparison(asked, "", machines.names), limits, results)
    return _report(results)


def _named(name: str | None, claims: Sequence[Stated]) -> list[Stated]:
    return [one for one in claims if name is None or name.strip() in (one.id, one.element)]


def _check_machines(claim: str | None, machines: Sequence[Machine], limits: Limits) -> Iterable[Results]:
    if limits.crew:
        return spread(partial(_check_machine, claim), machines, limits)
    return finished(in_turns(checking(one, _named(claim, one.claims), (), limits) for one in machines))


def _check_machine(claim: str | None, machine: Machine, limits: Limits) -> Results:
    return check_claims(machine, _named(claim, machine.claims), (), limits)


def _ask(
    machine: Machine, stated: d.Property, name: str, assumptions: Sequence[Assumption], limits: Limits
) -> Report:
    claim = machine.claim(d.Claim(name, property=stated, span=stated.span))
    report = _report(check_claims(machine, [claim], assumptions, limits))
    return report if report.findings else replace(report, summary=_held(claim, report.claims[0]))


def _held(claim: Claim, result: ClaimResult) -> str:
    if isinstance(result.witness, Trace):
        return f"{claim.title} is covered, by a run of {counted(len(result.witness.steps), 'step')}."
    if not result.verdict.holds:
        return f"{claim.title} cannot be run here."
    return f"{claim.title} holds" + (f", assuming {listing(result.assumes)}." if result.assumes else ".")


def _report(results: Results) -> Report:
    claims, findings = tuple(results.claims), worst_first(results.findings)
    return Report(
        verdict=verdict_of_run(claims, findings),
        summary=summarise(claims, findings),
        machines=tuple(results.machines),
        claims=claims,
        findings=findings,
    )


def summarise(claims: Sequence[ClaimResult], findings: Sequence[Finding]) -> str:
    if len(claims) == 1 and findings:
        return findings[0].message
    if not claims:
        return findings[0].message if findings else "There is no claim to check."
    groups: dict[str, list[str]] = {}
    for claim in claims:
        groups.setdefault(_standing(claim), []).append(claim.id)
    said = [f"{listing(ids, most=6)}: {standing}" for standing, ids in groups.items()]
    leaning = listing(dict.fromkeys(text for claim in claims for text in claim.assumes if " up to " in text))
    return "; ".join(said) + (f" ({leaning})." if leaning else ".")


def _standing(claim: ClaimResult) -> str:
    if claim.unchecked:
        return f"not checked ({claim.unchecked})"
    return "known failure" if claim.known and claim.verdict is Verdict.FAIL else claim.verdict.value
