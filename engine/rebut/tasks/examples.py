"""Shows that each rule can fire: it catches its failing examples, and accepts its passing ones.

Where the examples do not show that it can fail, or that it can hold, the solver is asked.
"""

from dataclasses import replace

from rebut.checking import CheckedDesign, Examination, compile_design
from rebut.explore.limits import Limits
from rebut.graph.building import build_graph
from rebut.graph.judging import Outcome
from rebut.graph.modules import ALWAYS, shipped_names
from rebut.graph.rules import Rule
from rebut.lang.machines import check_machines
from rebut.model.design import Design
from rebut.model.structure import Example, Use
from rebut.project.files import Project
from rebut.report.findings import Finding, Span, worst_first
from rebut.report.refusals import Errors
from rebut.report.reports import ClaimResult, Report, has_errors, verdict_of_run
from rebut.report.verdicts import Severity, Verdict
from rebut.report.witnesses import Model
from rebut.report.wording import counted, listing


def check_modules(design: Design | None, project: Project, scope: int, limits: Limits) -> Report:
    """The examples of every shipped invariant, and of the design's own if there is a design."""
    everything = Design(tuple(Use(name, span=Span("")) for name in shipped_names()))
    shipped = compile_design(everything, project)
    trials = [(rule, shipped) for rule in shipped.rulebook.rules]
    if design:
        own = compile_design(design, project)
        trials += [(rule, own) for rule in own.rulebook.rules if not rule.is_shipped]
    errors, claims, findings = Errors(), [], list[Finding]()
    for rule, checked in trials:
        with errors.collect():
            verdict, found = _trial(rule, checked, scope, limits)
            claims.append(ClaimResult(id=rule.id, verdict=verdict))
            findings += found
    errors.raise_if_any()
    proven = sum(claim.verdict.holds for claim in claims)
    return Report(
        verdict=verdict_of_run(tuple(claims), tuple(findings)),
        summary=f"{proven} of {counted(len(claims), 'invariant')} catch their failing examples "
        "and accept their passing ones.",
        claims=tuple(claims),
        findings=worst_first(findings),
    )


def _trial(rule: Rule, checked: CheckedDesign, scope: int, limits: Limits) -> tuple[Verdict, list[Finding]]:
    findings, unshown, is_idle = [], {True: None, False: None}, False
    for example in rule.declaration.examples:
        outcome = _outcome(rule, example, checked, limits)
        if fault := outcome if isinstance(outcome, str) else _fault(example, outcome):
            findings.append(
                Finding.of("invariant.example", fault, invariant=rule.id, location=str(example.span))
            )
        elif isinstance(outcome, Outcome) and (example.fails or outcome.tested):
            unshown.pop(example.fails, None)
    for fails in unshown:
        from rebut.tasks.possibilities import Possibilities

        possibilities = Possibilities(rule, checked, scope, limits)
        if any(example.fails == fails for example in rule.declaration.examples):
            finding = possibilities.disproof(fails)
            is_proved = finding is not None
        else:
            finding, is_proved = possibilities.search(fails)
            finding = _asking_for_an_example(finding, fails)
        findings += filter(None, [finding])
        is_idle |= is_proved
    if has_errors(tuple(findings)):
        return Verdict.FAIL, findings
    return Verdict.VACUOUS if is_idle else Verdict.INCONCLUSIVE if findings else Verdict.PASS, findings


def _asking_for_an_example(found: Finding, fails: bool) -> Finding:
    """Unless the solver found that there is none to give."""
    if found.severity is not Severity.NOTE:
        return found
    word = "fails" if fails else "passes"
    design = found.witness.values["design"] if isinstance(found.witness, Model) else ""
    lack = f"{found.invariant} has no example that {word}."
    return replace(
        found,
        code="invariant.example",
        severity=Severity.WARNING,
        message=lack if found.witness else f"{lack} {found.message}",
        fix=f"Add `example {word} {{ {'' if found.witness else '…'}{design} }}`.",
    )


def _outcome(rule: Rule, example: Example, checked: CheckedDesign, limits: Limits) -> Outcome | str:
    """Or else why the example cannot be judged."""
    design, errors = Design(example.members), Errors()
    machines = check_machines(design)
    graph = build_graph(example.members, checked.rulebook.vocabulary, machines.names, errors)
    errors.raise_if_any()
    if not graph.is_whole and rule.module != ALWAYS:
        complaints = (text for element in graph.elements for text in element.values.get("unresolved", ()))
        return f"An example of {rule.id} is malformed. {next(complaints, 'It declares an id twice.')}"
    trial = replace(checked, design=design, machines=machines, graph=graph)
    (outcome,) = Examination(trial, limits, only=rule.id).graph.outcomes
    return outcome


def _fault(example: Example, outcome: Outcome) -> str:
    rule = outcome.rule
    if not outcome.finished:
        return f"Time ran out on an example of {rule.id}."
    if example.fails:
        return "" if outcome.violations else f"{rule.id} accepts an example that should fail."
    if outcome.violations:
        blamed = listing(element.id for element in outcome.violations[0].elements)
        return f"{rule.id} rejects {blamed or 'the design'} in an example that should pass."
    return "" if outcome.selected else f"{rule.id} selects nothing in an example that should pass."
