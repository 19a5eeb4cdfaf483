"""The report that every tool returns. A tool with more to say subclasses it."""

from dataclasses import dataclass, field, fields, is_dataclass
from enum import Enum
from typing import Any, Literal, Self

from rebut.report.findings import Finding
from rebut.report.refusals import Refusal
from rebut.report.verdicts import Severity, Verdict, worst
from rebut.report.witnesses import Witness
from rebut.report.wording import counted


@dataclass(frozen=True, kw_only=True)
class MachineResult:
    """How much of a machine was seen. `exhaustive` holds within the `bounds` that it declares.

    With `symmetry` the counts are of classes under those indices, and they take no notice of `left_out`.
    """

    name: str
    states: int
    transitions: int
    exhaustive: bool
    bounds: tuple[str, ...] = ()
    stopped: str = ""
    never_fired: tuple[str, ...] = ()
    engine: Literal["symbolic"] | None = None
    symmetry: tuple[str, ...] = ()
    not_reduced: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Why:
    """Clauses that suffice for one proof. `goal` says which, where a claim takes several.

    `minimal` is set only where leaving out any one of them was shown to spoil the proof.
    """

    goal: str = ""
    clauses: tuple[str, ...] = field(metadata={"keep_empty": True})
    minimal: bool | None = None


@dataclass(frozen=True, kw_only=True)
class ClaimResult:
    id: str
    verdict: Verdict
    modality: Literal["guaranteed", "potential"] | None = None
    known: str = ""
    unchecked: Literal["prose", "external"] | None = None
    value: str = ""
    assumes: tuple[str, ...] = ()
    cut_sets: tuple[tuple[str, ...], ...] = ()
    cut_set_order: int | None = None
    left_out: tuple[str, ...] = ()
    witness: Witness | None = None
    inductive_invariant: str = ""
    why: tuple[Why, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Report:
    schema: Literal["rebut/1"] = "rebut/1"
    verdict: Verdict
    summary: str
    digest: str = ""
    machines: tuple[MachineResult, ...] = ()
    claims: tuple[ClaimResult, ...] = ()
    findings: tuple[Finding, ...] = ()

    @classmethod
    def refused(cls, refusal: Refusal) -> Self:
        first, *others = refusal.findings
        more = f" ({counted(len(others), 'more error')})" if others else ""
        return cls(verdict=Verdict.REFUSED, summary=first.message + more, findings=refusal.findings)

    @property
    def exit_code(self) -> int:
        if self.verdict.holds:
            return 0
        unmet = self.verdict is Verdict.NOT_COVERED and has_errors(self.findings)
        return 1 if self.verdict is Verdict.FAIL or unmet else 2

    def to_json(self) -> dict[str, Any]:
        return dict(to_json(self))


def has_errors(findings: tuple[Finding, ...]) -> bool:
    return any(finding.severity is Severity.ERROR for finding in findings)


def verdict_of_run(claims: tuple[ClaimResult, ...], findings: tuple[Finding, ...]) -> Verdict:
    """The worst verdict of what was checked. Prose is not checked, and a known failure is accepted."""
    if has_errors(findings):
        return Verdict.FAIL
    verdict = worst(
        Verdict.PASS if claim.known and claim.verdict is Verdict.FAIL else claim.verdict
        for claim in claims
        if claim.unchecked != "prose"
    )
    return Verdict.PASS if verdict.holds else verdict


def to_json(value: Any) -> Any:
    """Plain JSON data. A dataclass leaves out its empty fields, unless one is marked `keep_empty`."""
    if is_dataclass(value):
        pairs = ((part, getattr(value, part.name)) for part in fields(value))
        return {
            part.metadata.get("alias", part.name): to_json(item)
            for part, item in pairs
            if item is not None and (item not in ("", (), [], {}) or part.metadata.get("keep_empty"))
        }
    if isinstance(value, dict):
        return {key: to_json(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [to_json(item) for item in value]
    return value.value if isinstance(value, Enum) else value
