"""The verdict of each rule, and how far it can be trusted."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from rebut.collector import collector_paused
from rebut.explore.limits import Limits
from rebut.graph.answers import Answer
from rebut.graph.attributes import EVIDENCE
from rebut.graph.elements import Element, Graph
from rebut.graph.judging import Outcome, judge, passed_over, tested_bindings
from rebut.graph.modules import ALWAYS, shipped_invariants
from rebut.graph.opacity import READS_EFFECTS, Opacity, assumption_of
from rebut.graph.proofs import Proof
from rebut.graph.rules import Rule, Rulebook
from rebut.graph.terms import OutOfTime, World
from rebut.graph.violations import Violation
from rebut.model.structure import Waiver
from rebut.report.findings import Finding, Missing
from rebut.report.manifest import Assurance, Level
from rebut.report.reports import ClaimResult, Why
from rebut.report.verdicts import Severity, Verdict, worst
from rebut.report.wording import did_you_mean, listing

if TYPE_CHECKING:
    from rebut.graph.contracts.proving import Prover

MOST_ASSUMPTIONS = 8


@dataclass(frozen=True)
class Evidence:
    """What the claims of one machine show, with what they lean on in turn."""

    state: Literal["holds", "refuted"]
    claims: tuple[str, ...] = ()
    assumes: tuple[str, ...] = ()
    bounds: tuple[str, ...] = ()


@dataclass
class _Grounds:
    level: Level = Level.RUNTIME_CHECKED
    assumes: list[str] = field(default_factory=list)
    bounds: list[str] = field(default_factory=list)
    elements: list[Element] = field(default_factory=list)
    why: list[Why] = field(default_factory=list)

    def rest_on(self, assumption: str, element: Element) -> None:
        self.level = Level.OPAQUE
        self.assumes.append(assumption)
        self.elements.append(element)


class Assessment:
    """All the rules of a rulebook, or `only` one, on one graph. `evidence` is by the name of a machine."""

    @collector_paused()
    def __init__(
        self,
        graph: Graph,
        rulebook: Rulebook,
        limits: Limits,
        evidence: Mapping[str, Evidence],
        only: str | None = None,
    ) -> None:
        self.graph, self.rulebook, self.evidence, self._only = graph, rulebook, evidence, only
        behaviours = ((node, node.values.get("behaviour", "")) for node in graph.of_sort("Node"))
        self._evidence = {node: evidence[name] for node, name in behaviours if name in evidence}
        self._world = World(graph, limits, {node: one.state for node, one in self._evidence.items()})
        self.opacity = Opacity(self._world)
        self.outcomes = [judge(rule, self._world) for rule in rulebook.rules if only in (None, rule.id)]
        self.claims: list[ClaimResult] = []
        self.assurances: list[Assurance] = []
        self.not_applicable: list[str] = []
        self._notices: list[Finding] = []
        for outcome in self.outcomes:
            self._conclude(outcome)
        self._world.limits = Limits()  # what was found in time is explained, however late

    @property
    def is_final(self) -> bool:
        """Whether it would be the same under any limits, which an answer of the solver's may not be."""
        return all(one.finished for one in self.outcomes) and not (self._world.answers or self.prover)

    @property
    def prover(self) -> "Prover | None":
        return self._world.prover

    @property
    def proofs(self) -> list[tuple[Proof, Verdict]]:
        return [proof for answer in self._world.answers.values() for proof in answer.proofs]

    @cached_property
    def violations(self) -> list[Violation]:
        return [violation for outcome in self.outcomes for violation in outcome.violations]

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        return (*(violation.finding for violation in self.violations), *self._notices, *self._idle_waivers())

    def _conclude(self, outcome: Outcome) -> None:
        rule = outcome.rule
        if rule.is_shipped and not outcome.selected and outcome.finished and not outcome.unsettled:
            self.not_applicable.append(rule.id)
            return
        verdict, grounds = Verdict.PASS, _Grounds(Level.UNVERIFIED)
        if outcome.violations:
            verdict = Verdict.FAIL
        elif self._is_in_doubt(outcome):
            verdict = Verdict.INCONCLUSIVE
        elif outcome.unsettled:
            verdict = worst(answer.verdict for answer in outcome.unsettled)
        elif not rule.is_shipped and not outcome.tested:
            verdict = Verdict.VACUOUS
            cause = "its premise holds for no binding" if outcome.selected else "it selects no element"
            self._notice("invariant.vacuous", rule, f"{rule.id} checks nothing: {cause}.")
        else:
            try:
                grounds = self._grounds(outcome)
                verdict = self._meets_required_level(rule, grounds)
            except OutOfTime:
                verdict, outcome.finished = Verdict.INCONCLUSIVE, False
        if not outcome.finished:
            self._notice("invariant.undecided", rule, f"Time ran out before {rule.id} was decided.")
        for answer, elements in outcome.unsettled.items():
            self._notice_unsettled(rule, answer, elements)
        self._publish(rule, verdict, grounds)

    def _notice_unsettled(self, rule: Rule, answer: Answer, elements: tuple[Element, ...]) -> None:
        self._notices.append(
            Finding.of(
                "invariant.vacuous" if answer.verdict is Verdict.VACUOUS else "invariant.undecided",
                answer.reason,
                invariant=rule.id,
                elements=tuple(one.id for one in elements),
                location=str(elements[-1].span if elements else rule.declaration.span),
                missing=(Missing(answer.missing),) if answer.missing else (),
            )
        )

    def _is_in_doubt(self, outcome: Outcome) -> bool:
        """A name that means nothing may hide a path, so only the rules that report it can be decided."""
        return not outcome.finished or (outcome.rule.module != ALWAYS and not self.graph.is_whole)

    def _publish(self, rule: Rule, verdict: Verdict, grounds: _Grounds) -> None:
        assumes = sorted(set(grounds.assumes))
        if len(assumes) > MOST_ASSUMPTIONS:
            assumes[MOST_ASSUMPTIONS - 1 :] = [f"and {len(assumes) - MOST_ASSUMPTIONS + 1:,} more"]
        tolerated = verdict is Verdict.FAIL and rule.severity is not Severity.ERROR
        known = f"only a {rule.severity}" if tolerated else ""
        why = tuple(grounds.why)
        self.claims.append(
            ClaimResult(id=rule.id, verdict=verdict, known=known, assumes=tuple(assumes), why=why)
        )
        self.assurances.append(
            Assurance(
                id=rule.id,
                level=grounds.level,
                required=Level(rule.declaration.required) if rule.declaration.required else None,
                bounds=tuple(sorted(set(grounds.bounds))),
                assumes=tuple(assumes),
            )
        )

    def _grounds(self, outcome: Outcome) -> _Grounds:
        rule, grounds = outcome.rule, _Grounds()
        for node in self._relying(outcome, EVIDENCE):
            grounds.level = Level.BOUNDED_MODEL_CHECKED
            if evidence := self._evidence.get(node):
                machine = f"{node.values['behaviour']}, which keeps {listing(evidence.claims)}"
                grounds.assumes += [f"{node.id} behaves as {machine}", *evidence.assumes]
                grounds.bounds += evidence.bounds
        for name in sorted(rule.reads & self.rulebook.vocabulary.assumed):
            for element in self._relying(outcome, name):
                grounds.rest_on(f"{element.id}: {name}, as declared", element)
        for proof in outcome.proofs:
            grounds.why += filter(None, [proof.why])
            if proof.assumes:
                grounds.level = Level.OPAQUE
                grounds.assumes += proof.assumes
        for _, waiver in outcome.waived:
            assert isinstance(waiver.declaration, Waiver)
            grounds.rest_on(f"waived for {waiver.values['subject'].id}: {waiver.declaration.reason}", waiver)
        for block in self.opacity.blocks if "depends" in rule.reads else ():
            if block.values.get("unread") and block.values["node"]:
                grounds.rest_on(f"{block.values['node'].id} has no dependency that could not be read", block)
        if self.opacity.blocks and rule.reads & READS_EFFECTS:
            bound = (env[loop.key] for case, env in tested_bindings(rule, self._world) for loop in case.loops)
            subjects = (value for value in bound if isinstance(value, Element))
            blocks, opaque = self.opacity.under(subjects, passed_over(rule, self._world))
            grounds.assumes += map(assumption_of, blocks)
            if opaque:
                grounds.level = Level.OPAQUE
                grounds.elements += blocks
        return grounds

    def _relying(self, outcome: Outcome, attribute: str) -> list[Element]:
        """The elements whose `attribute` the pass depends on: without it, some binding would fail."""
        if attribute not in outcome.rule.reads:
            return []
        having = {one: None for one in self.graph.elements if attribute in one.values}
        having |= dict.fromkeys(self._evidence if attribute == EVIDENCE else ())
        without = judge(outcome.rule, self._world.doubting(attribute)) if having else Outcome(outcome.rule)
        if not without.finished:
            raise OutOfTime
        blamed = [[one for one in violation.elements if one in having] for violation in without.violations]
        return list(dict.fromkeys(one for ones in blamed for one in ones) if all(blamed) else having)

    def _meets_required_level(self, rule: Rule, grounds: _Grounds) -> Verdict:
        required = rule.declaration.required
        if not required or grounds.level.is_at_least(Level(required)):
            return Verdict.PASS
        self._notice(
            "invariant.level",
            rule,
            f"{rule.id} must be {required}, but is only {grounds.level}.",
            severity=rule.severity,
            elements=tuple(sorted({one.id for one in grounds.elements})[:MOST_ASSUMPTIONS]),
            missing=(
                Missing("Declare what is opaque, or give a `behaviour` whose claims pass as evidence."),
            ),
        )
        return Verdict.FAIL

    def _notice(self, code: str, rule: Rule, message: str, **details: object) -> None:
        location = str(rule.declaration.span)
        self._notices.append(Finding.of(code, message, invariant=rule.id, location=location, **details))

    def _idle_waivers(self) -> Iterator[Finding]:
        if self._only or not self.graph.is_whole or not all(one.is_decided for one in self.outcomes):
            return
        used = {waiver for outcome in self.outcomes for _, waiver in outcome.waived}
        for waiver in self.graph.of_sort("Waiver"):
            if waiver not in used and isinstance(waiver.declaration, Waiver):
                name, subject = waiver.declaration.invariant, self.graph.short_name(waiver.values["subject"])
                yield Finding.of(
                    "waiver.unmatched",
                    f"{subject} has no violation of {name} for this waiver to cover.",
                    elements=(waiver.id,),
                    location=str(waiver.span),
                    fix=self._why_no_rule(name),
                    missing=(Missing("Remove the waiver."),),
                )

    def _why_no_rule(self, name: str) -> str:
        ids = [rule.id for rule in self.rulebook.rules]
        if name in ids:
            return ""
        if name in shipped_invariants():
            return f"The design does not `use {shipped_invariants()[name][0]}`."
        return f"There is no such invariant. {did_you_mean(name, ids)}"
