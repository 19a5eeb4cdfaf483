"""Words the result of a trial: the claim's verdict, and the finding that explains it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from rebut.behaviour.advice import what_is_missing
from rebut.behaviour.blame import blamed
from rebut.behaviour.coverage import incomplete
from rebut.behaviour.emptiness import counter_past_its_bound, reads_nothing_written
from rebut.behaviour.inquiry import Breach, GaveUp
from rebut.behaviour.ranges import range_errors
from rebut.behaviour.rules import CAN_HAPPEN, LIVENESS, NEVER_HAPPENS, RECOVERY, SAFETY
from rebut.behaviour.table import CHECKS
from rebut.behaviour.trial import Trial
from rebut.explore.interpreter import Halted, Run
from rebut.explore.reasons import deciding_atoms, describe, values_read
from rebut.model import terms as t
from rebut.model.claims import Claim, Comparison
from rebut.model.types import show_data
from rebut.report.findings import Finding, Missing
from rebut.report.reports import ClaimResult
from rebut.report.verdicts import Severity, Verdict
from rebut.report.witnesses import Trace
from rebut.report.wording import listing

MOST_REASONS = 4


@dataclass(frozen=True)
class Outcome:
    result: ClaimResult
    findings: tuple[Finding, ...] = ()


def _about(claim: Claim | Comparison, code: str, message: str, **details: object) -> Finding:
    """A finding that points at the claim, unless `details` point elsewhere."""
    place = {"invariant": claim.id, "elements": (claim.element,), "location": str(claim.span)}
    return Finding.of(code, message, **(place | details))


def vacuous(claim: Claim | Comparison, reason: str) -> Outcome:
    message = f"{claim.title if isinstance(claim, Claim) else claim.id} says nothing: {reason}."
    missing = (Missing("Model the situation that the claim is about, or correct the claim."),)
    finding = _about(claim, "claim.vacuous", message, missing=missing)
    return Outcome(ClaimResult(id=claim.id, verdict=Verdict.VACUOUS), (finding,))


def given_up(claim: Claim | Comparison, reason: GaveUp) -> Outcome:
    missing = (Missing("Make the design smaller, or allow more time."),)
    finding = _about(claim, "search.incomplete", f"{claim.id} was not decided: {reason}.", missing=missing)
    return Outcome(ClaimResult(id=claim.id, verdict=Verdict.INCONCLUSIVE), (finding,))


class GoalReport:
    def __init__(self, claim: Claim, trial: Trial) -> None:
        self.claim, self.trial, self.goal = claim, trial, trial.inquiry.goal
        self.exploration = trial.exploration
        self.subject = f"{claim.title} (for {self.goal.binding})" if self.goal.binding else claim.title

    def outcome(self) -> Outcome:
        judgement = self.trial.judgement
        if judgement.verdict is Verdict.PASS:
            return self._held()
        if judgement.evidence is None:
            findings = (*self._undefined(), *range_errors(self.exploration), *incomplete(self.exploration))
            return Outcome(self._result(Verdict.INCONCLUSIVE), findings)
        trace = self.exploration.trace(judgement.evidence.run)
        if judgement.verdict is Verdict.INCONCLUSIVE:
            return self._undecided(judgement.evidence, trace)
        if self.goal.kind == "cover":
            return Outcome(replace(self._result(Verdict.COVERED), witness=trace))
        return self._refuted(judgement.evidence, trace)

    def _result(self, verdict: Verdict) -> ClaimResult:
        left_out = self.exploration.left_out
        return ClaimResult(id=self.claim.id, verdict=verdict, value=self.trial.value, left_out=left_out)

    def _held(self) -> Outcome:
        assumes = tuple(self._assumes())
        if self.goal.kind == "cover":
            message = f"{self.subject} is not covered: no run gets there."
            missing = (
                Missing("Add or unblock the steps that should lead there; `reach` lists the dead ones."),
            )
            finding = _about(self.claim, "claim.not_covered", message, missing=missing)
            return Outcome(replace(self._result(Verdict.NOT_COVERED), assumes=assumes), (finding,))
        if self.trial.is_vacuous:
            return vacuous(self.claim, "its premise or scope never arises")
        if reads_nothing_written(self.exploration.chart, self.goal):
            return vacuous(self.claim, "it reads nothing that any step writes")
        return Outcome(replace(self._result(Verdict.PASS), assumes=assumes), tuple(self._untested()))

    def _untested(self) -> Iterator[Finding]:
        if self.exploration.bounds and (counter := counter_past_its_bound(self.exploration.chart, self.goal)):
            message = f"{self.subject} was not put to the test: `{counter}` stops at its bound first."
            missing = (Missing(f"Raise the bound of `{counter}` past the value that the claim names."),)
            yield _about(self.claim, "claim.past_the_bound", message, missing=missing)

    def _assumes(self) -> Iterator[str]:
        chart, rows = self.exploration.chart, [row for row, _ in CHECKS[self.goal.kind]]
        yield from self.exploration.bounds
        budgets = {one.signal.family: one.strikes.high for one in chart.stimuli if one.strikes}
        yield from (f"{fault} at most {most}" for fault, most in budgets.items())
        if self.goal.tolerating is not None:
            yield f"tolerating {self.goal.tolerating}"
        if RECOVERY in rows:
            yield from map(str, self.trial.assumptions)
        if LIVENESS in rows and self.trial.inquiry.observed.pending != t.FALSE:
            yield "own steps and time are weakly fair"
            yield from (str(one) for one in self.trial.assumptions if one.kind != "available")

    def _refuted(self, breach: Breach, trace: Trace) -> Outcome:
        trial = self.trial
        has_edges = self.exploration.has_edges
        cut_sets, order = trial.cut_sets() if has_edges and trial.fault_kinds else ((), None)
        modality = trial.modality if has_edges and trial.has_modality else None
        gloss = "" if self.claim.asked else f" ({self.claim.text})"
        elements, span = blamed(self.exploration, breach.run)
        finding = _about(
            self.claim,
            "claim.refuted",
            f"{self.subject}{gloss} fails: {breach.how}.",
            elements=elements,
            location=str(span or self.claim.span),
            because=breach.because or tuple(self._because(breach, trace)),
            witness=trace,
            missing=what_is_missing(trial),
        )
        result = replace(
            self._result(Verdict.FAIL), modality=modality, cut_sets=cut_sets, cut_set_order=order
        )
        return Outcome(result, (finding,))

    def _undecided(self, breach: Breach, trace: Trace) -> Outcome:
        hedge = "as far as the search went" if breach.at_bound else "unless more is assumed or defined"
        if self.trial.judgement.row is SAFETY:
            hedge = "if an unknown condition allows it"
        message = f"{self.subject} is undecided: {breach.how}, {hedge}."
        finding = _about(
            self.claim, "claim.undecided", message, witness=trace, missing=what_is_missing(self.trial)
        )
        return Outcome(
            replace(self._result(Verdict.INCONCLUSIVE), assumes=self.exploration.bounds), (finding,)
        )

    def _because(self, breach: Breach, trace: Trace) -> Iterator[str]:
        """Which part of the claim went wrong where the run ends, and which steps wrote what it read."""
        last = self.exploration.space.configurations[breach.run.end]
        conditions = self.goal.conditions[:1] if self.goal.kind == "recovery" else self.goal.conditions[-1:]
        if self.goal.closes and self.trial.judgement.row is SAFETY and self.goal.scope != "until":
            conditions = (self.goal.closes,)
        atoms = [atom for one in conditions for atom in deciding_atoms(one, last) if atom.expr][:MOST_REASONS]
        yield from dict.fromkeys(describe(atom, last) for atom in atoms)
        for name, data in list(values_read(self.exploration.chart, atoms, last).items())[:MOST_REASONS]:
            writers = [f"{n} ({step.step})" for n, step in enumerate(trace.steps, 1) if name in step.changed]
            origin = f"written by step {listing(writers[-3:])}" if writers else "as at the start"
            yield f"{name} = {show_data(data)}, {origin}"

    def _undefined(self) -> Iterator[Finding]:
        if not (condition := self.trial.undefined_condition):
            return
        sure = self.trial.view(CAN_HAPPEN).run_to_undefined(condition.term)
        run = sure or self.trial.view(NEVER_HAPPENS).run_to_undefined(condition.term)
        assert run
        try:
            Run(self.exploration.space.configurations[run.end], []).value(condition.term)
        except Halted as halted:
            yield _about(
                self.claim,
                "machine.range",
                f"{self.subject} has no value where this run ends: {halted.halt.message}.",
                severity=Severity.ERROR if sure and halted.halt.kind == "range" else Severity.WARNING,
                witness=self.exploration.trace(run),
                missing=(Missing("Test for this case first, with `implies` or `and`."),),
            )


def with_known(outcome: Outcome, claim: Claim | Comparison) -> Outcome:
    """A known failure is only a warning, and a known claim that holds is worth one."""
    result, findings = outcome.result, outcome.findings
    if not claim.known:
        return outcome
    if result.verdict.holds:
        message = f"{result.id} is marked `known`, but it holds."
        missing = (Missing("Remove `known`, so that the next failure counts."),)
        stale = _about(claim, "claim.known_holds", message, missing=missing)
        return Outcome(result, (*findings, stale))
    softened = (
        replace(one, severity=Severity.WARNING) if one.code == "claim.refuted" else one for one in findings
    )
    return Outcome(replace(result, known=claim.known), tuple(softened))
