"""A finding names the invariant, the elements, a witness and what is missing."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, Self

from rebut.report.catalogue import catalogue
from rebut.report.verdicts import Severity
from rebut.report.witnesses import Witness


@dataclass(frozen=True, slots=True)
class Span:
    """A stretch of a file. Lines and columns count from 1; `start` and `end` index its text."""

    file: str
    line: int = 1
    column: int = 1
    start: int = 0
    end: int = 0

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


@dataclass(frozen=True)
class Operation:
    op: Literal["add", "replace", "remove", "set"]
    target: str
    text: str = ""


@dataclass(frozen=True)
class Missing:
    """What would settle a finding, with the operations that do so where some were re-checked."""

    requirement: str
    ops: tuple[Operation, ...] = ()
    weakens: bool | None = None


@dataclass(frozen=True, kw_only=True)
class Finding:
    code: str
    severity: Severity
    invariant: str
    message: str
    elements: tuple[str, ...] = ()
    location: str = ""
    fix: str = ""
    because: tuple[str, ...] = ()
    witness: Witness | None = None
    introduced_by: int | None = None
    missing: tuple[Missing, ...] = ()

    @classmethod
    def of(cls, code: str, message: str, **details: Any) -> Self:
        """A finding with a built-in code, which gives it a default severity and invariant."""
        entry = catalogue()[code]
        defaults: dict[str, Any] = {"severity": entry.severity, "invariant": entry.invariant}
        return cls(code=code, message=message, **(defaults | details))


def worst_first(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    return tuple(sorted(findings, key=lambda finding: list(Severity).index(finding.severity)))
