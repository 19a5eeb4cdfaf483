"""How far a machine has grown as its parameters, loops and quantifiers are unrolled."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from rebut.model.values import MAX_TERMS
from rebut.report.findings import Span
from rebut.report.refusals import Errors, Refusal

MAX_EXPANSION = 200_000
MAX_EXPRESSION = 200_000

Case = TypeVar("Case")


@dataclass
class Work:
    """What the checks of one machine share. Once past a limit, it refuses all further work."""

    errors: Errors = field(default_factory=Errors)
    _cases: int = 0
    _terms: int = 0
    _excess: Refusal | None = None

    def expand(self, cases: int, span: Span) -> None:
        self._cases += cases
        if self._cases > MAX_EXPANSION:
            self._refuse(
                f"Parameters, loops and quantifiers expand past the limit of {MAX_EXPANSION:,} cases.", span
            )

    def build(self, terms: int, span: Span) -> None:
        self._terms += terms
        if self._terms > MAX_TERMS:
            self._refuse(f"Expressions and statements expand past the limit of {MAX_TERMS:,} terms.", span)

    def build_expression(self, terms: int, span: Span) -> None:
        if terms > MAX_EXPRESSION:
            self._refuse(f"This expression expands past the limit of {MAX_EXPRESSION:,} terms.", span)
        self.build(terms, span)

    def through(self, cases: Sequence[Case], span: Span) -> Iterator[Case]:
        """Refuses as soon as the first cases show that all of them would be far too much."""
        cases_before, terms_before = self._cases, self._terms
        for done, case in enumerate(cases, 1):
            yield case
            if (foreseen := (self._cases - cases_before) * len(cases) // done) > 2 * MAX_EXPANSION:
                self.expand(foreseen, span)
            if (foreseen := (self._terms - terms_before) * len(cases) // done) > 2 * MAX_TERMS:
                self.build(foreseen, span)

    def _refuse(self, message: str, span: Span) -> None:
        self._excess = self._excess or Refusal.of("input.limit", message, span, "Use smaller ranges.")
        self._cases, self._terms = MAX_EXPANSION + 1, MAX_TERMS + 1
        raise Refusal(*self._excess.findings)
