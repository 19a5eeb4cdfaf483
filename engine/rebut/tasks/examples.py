"""Shows that each rule can fire: it catches its failing examples, and accepts its passing ones."""

from collections.abc import Iterator
from dataclasses import replace

from rebut.checking import CheckedDesign, Examination, compile_design
from rebut.explore.limits import Limits
from rebut.graph.building import build_graph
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
from rebut.report.wording import counted, listing


def check_modules(design: Design | None, project: Project, limits: Limits) -> Report:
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
            found = tuple(_findings(rule, checked, limits))
            verdict = Verdict.FAIL if has_errors(found) else Verdict.INCONCLUSIVE if found else Verdict.PASS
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


def _findings(rule: Rule, checked: CheckedDesign, limits: Limits) -> Iterator[Finding]:
    examples = rule.declaration.examples
    for example in examples:
        if fault := _fault(rule, example, checked, limits):
            yield Finding.of("invariant.example", fault, invariant=rule.id, location=str(example.span))
    for word, fails in (("fails", True), ("passes", False)):
        if not any(example.fails == fails for example in examples):
            yield Finding.of(
                "invariant.example",
                f"{rule.id} has no example that {word}.",
                severity=Severity.WARNING,
                invariant=rule.id,
                location=str(rule.declaration.span),
                fix=f"Add `example {word} {{ … }}`.",
            )


def _fault(rule: Rule, example: Example, checked: CheckedDesign, limits: Limits) -> str:
    design, errors = Design(example.members), Errors()
    machines = check_machines(design)
    graph = build_graph(example.members, checked.rulebook.vocabulary, machines.names, errors)
    errors.raise_if_any()
    if not graph.is_whole and rule.module != ALWAYS:
        complaints = (text for element in graph.elements for text in element.values.get("unresolved", ()))
        return f"An example of {rule.id} is malformed. {next(complaints, 'It declares an id twice.')}"
    trial = replace(checked, design=design, machines=machines, graph=graph)
    (outcome,) = Examination(trial, limits, only=rule.id).graph.outcomes
    if not outcome.finished:
        return f"Time ran out on an example of {rule.id}."
    if example.fails:
        return "" if outcome.violations else f"{rule.id} accepts an example that should fail."
    if outcome.violations:
        blamed = listing(element.id for element in outcome.violations[0].elements)
        return f"{rule.id} rejects {blamed or 'the design'} in an example that should pass."
    return "" if outcome.selected else f"{rule.id} selects nothing in an example that should pass."
