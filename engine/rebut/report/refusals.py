"""Bad input: an exception inside the library, and a `refused` report outside it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Self, TypeVar

from rebut.report.findings import Finding, Span

MOST_ERRORS = 100
LONGEST_MESSAGE = 1000

Item = TypeVar("Item")
Result = TypeVar("Result")


class Refusal(Exception):
    """Carries no finding when it only follows from an error that was already collected."""

    def __init__(self, *findings: Finding) -> None:
        super().__init__(*findings)
        self.findings = findings

    def __str__(self) -> str:
        return "\n".join(f"{f.location} {f.message} {f.fix}".strip() for f in self.findings)

    @classmethod
    def of(cls, code: str, message: str, span: Span | None = None, fix: str = "") -> Self:
        location = f"{span}:{span.column}" if span else ""
        return cls(Finding.of(code, _shortened(message), location=location, fix=_shortened(fix)))


class Errors:
    """Collects refusals, so that a user sees all of them at once."""

    def __init__(self) -> None:
        self._findings: dict[tuple[str, str], Finding] = {}

    def add(self, refusal: Refusal) -> None:
        for finding in refusal.findings:
            # A line that is checked once for each instance is still one mistake.
            self._findings.setdefault((finding.location or finding.message, finding.code), finding)
        if len(self._findings) > MOST_ERRORS:
            self.raise_if_any()

    @contextmanager
    def collect(self) -> Iterator[None]:
        try:
            yield
        except Refusal as refusal:
            self.add(refusal)

    def raise_if_any(self) -> None:
        if self._findings:
            raise _first_of(sorted(self._findings.values(), key=_reading_order))


def each(check: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Checks every item, and refuses with the errors of them all rather than only of the first."""
    results, findings, refused = [], list[Finding](), False
    for item in items:
        try:
            results.append(check(item))
        except Refusal as refusal:
            refused = True
            findings += refusal.findings
            if len(findings) > MOST_ERRORS:
                break
    if refused:
        raise _first_of(findings)
    return results


def _first_of(findings: list[Finding]) -> Refusal:
    """The advice for one error may take a search through every name, so checking stops at the limit."""
    if len(findings) <= MOST_ERRORS:
        return Refusal(*findings)
    note = Finding.of("input.limit", f"Checking stopped at the limit of {MOST_ERRORS} errors.")
    return Refusal(*[finding for finding in findings if finding != note][:MOST_ERRORS], note)


def _shortened(text: str) -> str:
    """A message quotes the input, which can be of any length."""
    half = LONGEST_MESSAGE // 2
    return text if len(text) <= LONGEST_MESSAGE else f"{text[:half]}…{text[1 - half :]}"


def _reading_order(finding: Finding) -> list[str]:
    return [part.zfill(9) for part in finding.location.split(":")]
