"""A whole design: its machines and its graph, compiled and checked together."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from rebut import __version__
from rebut.collector import collector_paused
from rebut.explore.limits import Limits
from rebut.graph.assessing import Assessment, Evidence
from rebut.graph.attributes import EVIDENCE
from rebut.graph.building import build_graph
from rebut.graph.compiling import compile_graph
from rebut.graph.elements import Graph
from rebut.graph.manifests import graph_manifest
from rebut.graph.modules import shipped_invariants
from rebut.graph.rules import Rule, Rulebook
from rebut.graph.sources import RECORD, Sources
from rebut.graph.views import focused, lines, neighbourhood
from rebut.graph.violations import Violation
from rebut.lang.machines import Machines, check_machines
from rebut.model.declarations import Constant, Machine, System
from rebut.model.design import Design
from rebut.model.expressions import walk
from rebut.model.spelling import spell
from rebut.project.files import Project
from rebut.report.findings import Finding, Missing, worst_first
from rebut.report.manifest import Assurance, Level, Manifest
from rebut.report.refusals import Errors, Refusal
from rebut.report.reports import ClaimResult, Report, verdict_of_run
from rebut.report.snapshots import SnapshotReport
from rebut.report.verdicts import Severity, Verdict
from rebut.report.witnesses import Structural
from rebut.report.wording import counted, listing

_NOTHING = Report(verdict=Verdict.INCONCLUSIVE, summary="")
# That something happens, or can, says nothing of how often it does.
_LIMITS_REPETITION = {"always", "never", "at most", "precedes", "idempotent", "atomic", "paired"}


@dataclass(frozen=True)
class CheckedDesign:
    design: Design
    project: Project
    machines: Machines
    graph: Graph
    rulebook: Rulebook

    @cached_property
    def sources(self) -> Sources:
        return Sources(self.graph, self.project)

    def under_rules_of(self, other: "CheckedDesign") -> "CheckedDesign":
        """This graph as another design would judge it: by its invariants, relations and defaults."""
        unknown_to_it = Errors()
        vocabulary = other.rulebook.vocabulary
        graph = build_graph(self.design.declarations, vocabulary, self.machines.names, unknown_to_it)
        return replace(self, graph=graph, rulebook=other.rulebook)


def compile_design(design: Design, project: Project) -> CheckedDesign:
    errors, machines = Errors(), Machines(())
    with errors.collect():
        machines = check_machines(design)
    names = [one.name for one in design.declarations if isinstance(one, Machine | System)]
    graph, rulebook = compile_graph(design, names, errors)
    claims = {claim.id for machine in machines.all for claim in machine.claims}
    for rule in rulebook.rules:
        if rule.id in claims:
            message = f"`{rule.id}` is the id of both a claim and an invariant."
            errors.add(Refusal.of("lang.duplicate", message, rule.declaration.span, "Rename one of them."))
    errors.raise_if_any()
    return CheckedDesign(design, project, machines, graph, rulebook)


class Examination:
    """Every claim and invariant of a design, checked once.

    Give `behaviour`, from an examination of the same machines, to spare their searches. An `earlier`
    assessment of the same graph and rules stands if the machines still show what they did.
    """

    def __init__(
        self,
        checked: CheckedDesign,
        limits: Limits,
        behaviour: Report | None = None,
        only: str | None = None,
        earlier: Assessment | None = None,
    ) -> None:
        self.checked = checked
        self.behaviour = behaviour or check_behaviour(checked, limits)
        evidence = dict(_evidence(checked, self.behaviour))
        standing = earlier if earlier and earlier.evidence == evidence else None
        self.graph = standing or Assessment(checked.graph, checked.rulebook, limits, evidence, only)

    @cached_property
    @collector_paused()
    def report(self) -> Report:
        claims = (*self.behaviour.claims, *self.graph.claims)
        findings = (*self.behaviour.findings, *self.graph.findings, *self.checked.sources.findings())
        report = _report(self.checked, claims, findings)
        only_machines = self.behaviour.summary and len(findings) == len(self.behaviour.findings)
        summary = self.behaviour.summary if only_machines and not self.graph.claims else report.summary
        return replace(report, summary=summary, machines=self.behaviour.machines)

    @cached_property
    def manifest(self) -> Manifest:
        manifest = graph_manifest(self.graph, self.checked.sources, self.checked.design.digest)
        modelled = ("that the code behaves as the machines do",) if self.behaviour.claims else ()
        solver = ("the z3 solver",) if any(one.inductive_invariant for one in self.behaviour.claims) else ()
        return replace(
            manifest,
            claims=(*map(self._assurance, self.behaviour.claims), *manifest.claims),
            trusted_base=(f"Rebut {__version__}", *solver, *modelled, *manifest.trusted_base),
        )

    def _assurance(self, claim: ClaimResult) -> Assurance:
        if not claim.verdict.holds:
            return Assurance(id=claim.id, level=Level.UNVERIFIED)
        holders = [one.name for one in self.checked.machines.all if any(c.id == claim.id for c in one.claims)]
        bounds = _bounds(self.checked, self.behaviour, holders or self.checked.machines.names)
        is_proved = claim.inductive_invariant and not any(" up to " in one for one in claim.assumes)
        level = Level.MECHANICALLY_PROVED if is_proved else Level.BOUNDED_MODEL_CHECKED
        return Assurance(id=claim.id, level=level, bounds=bounds, assumes=claim.assumes)

    def candidates(self, finding: Finding) -> Iterator[Missing]:
        """The repairs that the rule behind one of `report.findings` suggests. Nothing has checked them."""
        own_files = list(self.checked.design.texts)
        violation = self._violations.get((finding.invariant, finding.elements, finding.message))
        if violation and own_files:
            places = (element.span.file for element in violation.elements)
            yield from violation.candidates(next((f for f in places if f in own_files), own_files[0]))

    @cached_property
    def _violations(self) -> dict[tuple[str, tuple[str, ...], str], Violation]:
        return {(v.rule.id, v.finding.elements, v.finding.message): v for v in self.graph.violations}


def check_behaviour(checked: CheckedDesign, limits: Limits) -> Report:
    if not checked.machines.all:
        return _NOTHING
    from rebut.behaviour import questions

    return questions.check(checked.machines, None, None, limits)


def _evidence(checked: CheckedDesign, behaviour: Report) -> Iterator[tuple[str, Evidence]]:
    """A machine is evidence if all its claims hold, and one limits what may happen under any fault."""
    results = {result.id: result for result in behaviour.claims}
    for machine in checked.machines.all:
        stated = [claim for claim in machine.claims if claim.goals]
        verdicts = [results[claim.id].verdict if claim.id in results else None for claim in stated]
        limiting = [
            claim
            for claim in stated
            if claim.kind in _LIMITS_REPETITION and all(goal.tolerating is None for goal in claim.goals)
        ]
        if Verdict.FAIL in verdicts:
            yield machine.name, Evidence("refuted")
        elif limiting and all(verdict and verdict.holds for verdict in verdicts):
            assumes = tuple(one for claim in limiting for one in results[claim.id].assumes)
            bounds = _bounds(checked, behaviour, [machine.name])
            yield machine.name, Evidence("holds", tuple(claim.id for claim in limiting), assumes, bounds)


def _bounds(checked: CheckedDesign, behaviour: Report, machines: Collection[str]) -> tuple[str, ...]:
    """A search covers one value of each constant, and each `bound` counter up to its bound."""
    declarations = tuple(
        one
        for one in checked.design.declarations
        if isinstance(one, Constant) or (isinstance(one, Machine | System) and one.name in machines)
    )
    constants = (
        f"{one.name} = {spell(one.value)}" for one in walk(declarations) if isinstance(one, Constant)
    )
    counters = (bound for result in behaviour.machines if result.name in machines for bound in result.bounds)
    return tuple(dict.fromkeys([*constants, *counters]))


def _report(checked: CheckedDesign, claims: tuple[ClaimResult, ...], findings: tuple[Finding, ...]) -> Report:
    return Report(
        verdict=verdict_of_run(claims, findings),
        summary=_summary(claims, findings),
        digest=checked.design.digest,
        claims=claims,
        findings=worst_first(findings),
    )


def _summary(claims: tuple[ClaimResult, ...], findings: tuple[Finding, ...]) -> str:
    checked = [claim for claim in claims if claim.unchecked != "prose"]
    if not checked and not findings:
        return "The design has nothing to check."
    parts = [f"{sum(claim.verdict.holds for claim in checked)} of {counted(len(checked), 'claim')} hold"]
    for verdict in Verdict:
        if not verdict.holds and (ids := [c.id for c in checked if c.verdict is verdict and not c.known]):
            parts.append(f"{verdict}: {listing(ids, most=4)}")
    severities = Counter(finding.severity for finding in findings)
    counts = [counted(severities[severity], severity) for severity in Severity if severities[severity]]
    return "; ".join([*parts, *filter(None, [listing(counts)])]) + "."


def check_design(
    checked: CheckedDesign, limits: Limits, machine: str | None = None, claim: str | None = None
) -> Report:
    """Everything, or one machine's claims, or one `claim`: a property, or the id of an invariant."""
    if machine is None and claim is None:
        return Examination(checked, limits).report
    if machine is None and claim and (rule := _rule_named(checked, claim.strip())):
        behaviour = None if EVIDENCE in rule.reads else _NOTHING
        graph = Examination(checked, limits, behaviour, only=rule.id).graph
        report = _report(checked, tuple(graph.claims), graph.findings)
        return report if graph.claims else replace(report, summary=f"{rule.id} applies to nothing here.")
    from rebut.behaviour import questions

    return replace(questions.check(checked.machines, machine, claim, limits), digest=checked.design.digest)


def _rule_named(checked: CheckedDesign, name: str) -> Rule | None:
    rule = next((rule for rule in checked.rulebook.rules if rule.id == name), None)
    if rule is None and name.startswith("INV-") and name in shipped_invariants():
        fix = f"Add `use {shipped_invariants()[name][0]}`."
        raise Refusal.of("input.argument", f"The design does not use the module of {name}.", fix=fix)
    return rule


def snapshot(examination: Examination, focus: str | None = None) -> SnapshotReport:
    """A focus narrows what is shown. The verdict and the summary are always those of the whole design."""
    checked, graph = examination.checked, examination.checked.graph
    centre = None if focus is None else focused(graph, focus, checked.machines.names)
    whole = SnapshotReport(
        **vars(examination.report),
        modules=tuple(dict.fromkeys(rule.module for rule in checked.rulebook.rules if rule.module)),
        graph=lines(graph, graph.elements if centre is None else neighbourhood(graph, centre)),
        manifest=examination.manifest,
    )
    return whole if focus is None else _narrowed(whole, focus, {element.id for element in centre or ()})


def _narrowed(whole: SnapshotReport, focus: str, ids: set[str]) -> SnapshotReport:
    def concerns(finding: Finding) -> bool:
        path = finding.witness.path if isinstance(finding.witness, Structural) else ()
        return any(one in ids or f"{one}.".startswith(f"{focus}.") for one in (*finding.elements, *path))

    assert whole.manifest
    manifest = replace(
        whole.manifest,
        opaque=tuple(one for one in whole.manifest.opaque if one.element in ids),
        waivers=tuple(one for one in whole.manifest.waivers if one.element in ids),
        tied_to_code=tuple(one for one in whole.manifest.tied_to_code if one.element in ids),
    )
    return replace(whole, focus=focus, findings=tuple(filter(concerns, whole.findings)), manifest=manifest)


def approved_sources(checked: CheckedDesign) -> dict[str, bytes]:
    """The file that an approval writes, so that later changes to tied code show. Empty if it is current."""
    content = checked.sources.record()
    return {} if content is None else {RECORD: content}
