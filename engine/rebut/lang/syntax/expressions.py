"""Builds expressions as the parser finds them. Each method is named for its rule in `grammar/core.lark`."""

import json
import unicodedata
from dataclasses import replace
from fractions import Fraction
from typing import Any

from rebut.model import expressions as e
from rebut.model.declarations import Declaration, Import, Path
from rebut.model.spelling import MILLISECONDS
from rebut.report.findings import Span
from rebut.report.refusals import Errors, Refusal

MAX_DIGITS = 19
_SAME_AS = {"is": "==", "is not": "!="}


class ExpressionBuilder:
    def __init__(self) -> None:
        self.errors = Errors()

    def complain(self, message: str, span: Span, fix: str = "") -> None:
        self.errors.add(Refusal.of("lang.syntax", message, span, fix))

    def keywords(self, _: Span, *words: str) -> str:
        return " ".join(words)

    def sequence(self, _: Span, *items: Any) -> tuple[Any, ...]:
        return items

    def declarations(self, _: Span, *items: Declaration | tuple[Declaration, ...]) -> tuple[Declaration, ...]:
        """One line may declare several names."""
        return tuple(one for item in items for one in (item if isinstance(item, tuple) else (item,)))

    file = declarations
    identifier = keywords
    field = sequence

    def only(self, _: Span, item: Any) -> Any:
        return item

    lone_expression = group = only

    def import_(self, span: Span, path: str, alias: str | None) -> Import:
        return Import(path, alias or "", span=span)

    def text(self, span: Span, token: str) -> str:
        try:
            return unicodedata.normalize("NFC", json.loads(token, strict=False).encode().decode())
        except ValueError:
            self.complain("This text has a bad escape.", span, "Write a backslash as `\\\\`.")
            return token

    def path(self, span: Span, *parts: str) -> Path:
        return Path(parts, span=span)

    def _number(self, span: Span, digits: str) -> Fraction:
        if len(digits.replace("_", "")) > MAX_DIGITS:
            raise Refusal.of("input.limit", f"This number is past the limit of {MAX_DIGITS} digits.", span)
        return Fraction(digits)

    def integer(self, span: Span, token: str) -> e.Expr:
        return e.Literal(int(self._number(span, token)), span=span)

    def decimal(self, span: Span, token: str) -> e.Expr:
        return e.Literal(self._number(span, token), span=span)

    def duration(self, span: Span, token: str) -> e.Expr:
        digits = token.rstrip("mshd")
        milliseconds = self._number(span, digits) * MILLISECONDS[token[len(digits) :]]
        if milliseconds.denominator != 1:
            self.complain("A duration is a whole number of milliseconds.", span)
        return e.Duration(int(milliseconds), span=span)

    def constant(self, span: Span, token: str) -> e.Expr:
        return e.Literal({"true": True, "false": False, "none": None}[token], span=span)

    def bare_name(self, span: Span, text: str) -> e.Expr:
        return e.Name(text, span=span)

    def quoted_name(self, span: Span, text: str) -> e.Expr:
        return e.Name(text, quoted=True, span=span)

    def attribute(self, span: Span, base: e.Expr, name: str) -> e.Expr:
        return e.Attribute(base, name, span=span)

    def index(self, span: Span, base: e.Expr, *indices: e.Expr) -> e.Expr:
        for index in indices:
            base = e.Index(base, index, span=span)
        return base

    def call(self, span: Span, function: e.Expr, *arguments: e.Expr) -> e.Expr:
        return e.Call(function, arguments, span=span)

    def arrow(self, span: Span, source: e.Expr, target: str) -> e.Expr:
        match source:
            case e.Name(text):
                return e.Name(f"{text}->{target}", quoted=True, span=span)
            case e.Attribute(base, name):
                return e.Attribute(base, f"{name}->{target}", span=span)
        self.complain("A transition without a name is written `source->target`.", span)
        return source

    def unary(self, span: Span, operator: str, operand: e.Expr) -> e.Expr:
        return e.Unary(operator, operand, span=span)

    def binary(self, span: Span, left: e.Expr, operator: str, right: e.Expr) -> e.Expr:
        return e.Binary(operator, left, right, span=span)

    def conjunction(self, span: Span, *operands: e.Expr) -> e.Expr:
        return e.Logic("and", operands, span=span)

    def disjunction(self, span: Span, *operands: e.Expr) -> e.Expr:
        return e.Logic("or", operands, span=span)

    def comparator(self, _: Span, *words: str) -> str:
        return _SAME_AS.get(" ".join(words), " ".join(words))

    def comparison(self, span: Span, *parts: Any) -> e.Expr:
        return e.Compare(parts[1::2], parts[::2], span=span)

    def conditional(self, span: Span, then: e.Expr, condition: e.Expr, otherwise: e.Expr) -> e.Expr:
        return e.Conditional(then, condition, otherwise, span=span)

    def set_literal(self, span: Span, *items: e.Expr) -> e.Expr:
        return e.SetLiteral(items, span=span)

    def list_literal(self, span: Span, *items: e.Expr) -> e.Expr:
        return e.ListLiteral(items, span=span)

    def record_literal(self, span: Span, *fields: tuple[str, e.Expr]) -> e.Expr:
        if len(dict(fields)) < len(fields):
            self.complain("This record has a field twice.", span)
        return e.RecordLiteral(fields, span=span)

    def clause(self, span: Span, name: str, source: e.Expr, condition: e.Expr | None) -> e.Clause:
        return e.Clause(name, source, condition, span=span)

    def generator(self, span: Span, element: e.Expr, *clauses: e.Clause) -> e.Expr:
        return e.Comprehension(element, clauses, span=span)

    def set_comprehension(self, span: Span, generator: e.Comprehension) -> e.Expr:
        return replace(generator, brackets="{}", span=span)

    def list_comprehension(self, span: Span, generator: e.Comprehension) -> e.Expr:
        return replace(generator, brackets="[]", span=span)
