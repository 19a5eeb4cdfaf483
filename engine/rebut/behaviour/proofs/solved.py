"""A trial that the solver had a part in."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from rebut.behaviour.inquiry import Breach
from rebut.behaviour.outcomes import GoalReport, Outcome
from rebut.behaviour.rules import NEVER_HAPPENS, Judgement
from rebut.behaviour.safety import seek_violation
from rebut.behaviour.table import SAFETY_ALONE
from rebut.behaviour.trial import Trial
from rebut.report.findings import Finding, Missing
from rebut.report.reports import ClaimResult, Why
from rebut.report.verdicts import Verdict


@dataclass(frozen=True)
class Proof:
    """An inductive invariant that was checked again. It holds up to the `bounds` that a run may meet."""

    clauses: tuple[str, ...]
    is_minimal: bool
    bounds: tuple[str, ...]
    is_vacuous: bool


@dataclass(frozen=True)
class Solved(Trial):
    """Its exploration is a search that was cut short, or one run. A `proof` speaks for the rest.

    `shortfall` says how far the solver got, if more of a search might still decide the goal.
    """

    proof: Proof | None = None
    is_one_run: bool = False
    known_modality: Literal["guaranteed", "potential"] | None = None
    shortfall: str = ""

    @cached_property
    def judgement(self) -> Judgement[Breach]:
        # A run that may break the goal is as much as the whole space could show against a pass.
        may_break = seek_violation(self.inquiry, self.view(NEVER_HAPPENS)) is not None
        return self._judge(SAFETY_ALONE, whole_space=may_break or self.proof is not None)

    @property
    def is_vacuous(self) -> bool:
        return self.proof is not None and self.proof.is_vacuous

    @property
    def modality(self) -> Literal["guaranteed", "potential"] | None:
        return self.known_modality

    @property
    def fault_kinds(self) -> list[str]:
        """None to make cut sets of, since one run does not show which could be spared."""
        return []

    def amended(self, report: GoalReport) -> Outcome:
        """What the report would say of a search, with what the solver adds to that."""
        outcome = report.outcome()
        result, findings = outcome.result, outcome.findings
        if self.proof and result.verdict in (Verdict.PASS, Verdict.NOT_COVERED):
            result = self._proved(result, self.proof)
        if (self.is_one_run or not self.shortfall) and not self.exploration.halts("limit"):
            findings = tuple(one for one in findings if one.code != "search.incomplete")
        return Outcome(result, (*findings, self._unproved(report)) if self.shortfall else findings)

    def _proved(self, result: ClaimResult, proof: Proof) -> ClaimResult:
        why = Why(goal=self.inquiry.goal.binding, clauses=proof.clauses, minimal=proof.is_minimal or None)
        return replace(
            result,
            assumes=tuple(dict.fromkeys([*proof.bounds, *result.assumes])),
            inductive_invariant=" and ".join(proof.clauses) or "true",
            why=(why,) if self.exploration.limits.why else (),
        )

    def _unproved(self, report: GoalReport) -> Finding:
        remedy = "Give each `int` a range or a `bound`, or claim something stronger that every step keeps."
        return Finding.of(
            "claim.unproved",
            f"{report.subject} is undecided: {self.shortfall}.",
            invariant=report.claim.id,
            elements=(report.claim.element,),
            location=str(report.claim.span),
            missing=(Missing(remedy),),
        )
