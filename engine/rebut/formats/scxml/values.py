"""ECMAScript's whole numbers, truths and strings in Rebut's expressions. Any other value is opaque."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from lark import Tree

from rebut.formats.charts import phrases as p
from rebut.formats.charts.phrases import ANYWHERE, FALSE, TRUE
from rebut.formats.charts.tree import Active, Node
from rebut.formats.scxml.syntax import state_tested, text_of
from rebut.model import expressions as e

SAFE_DIGITS = 15


@dataclass(frozen=True)
class Value:
    """`expr` has a meaning only where the value is not `absent`: `undefined`, or for a number also NaN.

    `texts` are the strings that it may be.
    """

    kind: Literal["undefined", "number", "boolean", "string", "opaque"]
    expr: e.Expr = FALSE
    absent: e.Expr = FALSE
    texts: frozenset[str] = frozenset()


OPAQUE = Value("opaque")
UNDEFINED = Value("undefined", absent=TRUE)
_CONSTANTS = {"true": Value("boolean", TRUE), "false": Value("boolean", FALSE), "undefined": UNDEFINED}


@dataclass(frozen=True)
class Translator:
    """`doubt` stands for each condition that cannot be worked out, and `symbol` names a string."""

    variables: Mapping[str, Value]
    states: Mapping[str, Node]
    symbol: Callable[[str], str]
    doubt: e.Expr

    def truth(self, script: Any) -> e.Expr:
        match script:
            case Tree("both", operands):
                return p.all_of(*map(self.truth, operands))
            case Tree("either", operands):
                return p.any_of(*map(self.truth, operands))
        value = self.value(script)
        match value.kind:
            case "opaque":
                return self.doubt
            case "number":
                return p.all_of(p.negate(value.absent), p.compare(value.expr, "!=", p.literal(0)))
            case "string":
                return p.all_of(p.negate(value.absent), p.negate(self._same(value, self._string(""))))
        return value.expr

    def value(self, script: Any) -> Value:
        match script:
            case Tree("number", [str(digits)]) if digits.isdigit() and len(digits) <= SAFE_DIGITS:
                return Value("number", p.literal(int(digits)))
            case Tree("string") if (text := text_of(script)) is not None:
                return self._string(text)
            case Tree("name", [str(word)]):
                return _CONSTANTS.get(word) or self.variables.get(word, OPAQUE)
            case Tree("call") if (tested := state_tested(script)) is not None:
                state = self.states.get(tested)
                return _boolean(Active(state, span=ANYWHERE) if state and not state.is_history else FALSE)
            case Tree("negation", [operand]):
                return _boolean(p.negate(self.truth(operand)))
            case Tree("signed", [str(sign), operand]):
                return _signed(str(sign), self.value(operand))
            case Tree("arithmetic", [left, str(operator), right]):
                return _arithmetic(self.value(left), str(operator), self.value(right))
            case Tree("order", [left, str(operator), right]):
                return _boolean(self._ordered(self.value(left), str(operator), self.value(right)))
            case Tree("equality", [left, str(operator), right]):
                equal = self._equal(self.value(left), self.value(right), strict=len(operator) == 3)
                return _boolean(equal if operator[0] == "=" else p.negate(equal))
            case Tree("both" | "either", operands):  # these give an operand, which need not be a truth
                values = [self.value(operand) for operand in operands]
                if all(value.kind == "boolean" and value.absent == FALSE for value in values):
                    join = p.all_of if script.data == "both" else p.any_of
                    return _boolean(join(*(value.expr for value in values)))
            case Tree("conditional", [test, then, otherwise]):
                a, b = self.value(then), self.value(otherwise)
                if a.kind == b.kind in ("number", "boolean") and a.absent == b.absent == FALSE:
                    return Value(a.kind, e.Conditional(a.expr, self.truth(test), b.expr, span=ANYWHERE))
        return OPAQUE

    def _string(self, text: str) -> Value:
        return Value("string", p.name(self.symbol(text)), texts=frozenset([text]))

    def _ordered(self, a: Value, operator: str, b: Value) -> e.Expr:
        if not _are_numbers(a, b):
            return self.doubt
        return p.all_of(p.negate(a.absent), p.negate(b.absent), p.compare(a.expr, operator, b.expr))

    def _equal(self, a: Value, b: Value, strict: bool) -> e.Expr:
        kinds = {a.kind, b.kind} - {"undefined"}
        if "opaque" in kinds or (len(kinds) > 1 and not strict):
            return self.doubt
        same = self._same(a, b) if a.kind == b.kind else FALSE
        # An absent number may be `undefined`, which equals itself, or NaN, which does not.
        neither = p.all_of(a.absent, b.absent, self.doubt if "number" in kinds else TRUE)
        return p.any_of(p.all_of(p.negate(a.absent), p.negate(b.absent), same), neither)

    def _same(self, a: Value, b: Value) -> e.Expr:
        if a.kind == "string" and not (a.texts & b.texts and len(a.texts | b.texts) > 1):
            return TRUE if a.texts == b.texts else FALSE
        return p.compare(a.expr, "==", b.expr)


def _boolean(expr: e.Expr) -> Value:
    return Value("boolean", expr)


def _are_numbers(*values: Value) -> bool:
    return all(value.kind in ("number", "undefined") for value in values)


def _signed(sign: str, value: Value) -> Value:
    if not _are_numbers(value):
        return OPAQUE
    return Value(
        "number", e.Unary("-", value.expr, span=ANYWHERE) if sign == "-" else value.expr, value.absent
    )


def _arithmetic(a: Value, operator: str, b: Value) -> Value:
    """Division gives fractions, so it is opaque."""
    if not _are_numbers(a, b) or operator == "/":
        return OPAQUE
    if operator == "%":
        return _remainder(a, b)
    return Value("number", p.binary(a.expr, operator, b.expr), p.any_of(a.absent, b.absent))


def _remainder(a: Value, b: Value) -> Value:
    """It has the sign of the dividend. That is written thrice, so remainders do not nest."""
    nested = any(isinstance(part, e.Conditional) for part in e.walk(a.expr))
    if nested or not (isinstance(b.expr, e.Literal) and b.expr.value):
        return OPAQUE
    below = _signed("-", Value("number", p.binary(_signed("-", a).expr, "%", b.expr))).expr
    natural = p.compare(a.expr, ">=", p.literal(0))
    return Value(
        "number", e.Conditional(p.binary(a.expr, "%", b.expr), natural, below, span=ANYWHERE), a.absent
    )
