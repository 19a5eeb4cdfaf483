"""Short ways to build expressions and statements. Each later takes the span of what holds it."""

from collections.abc import Iterable

from rebut.model import declarations as d
from rebut.model import expressions as e
from rebut.model.spelling import spell_name
from rebut.report.findings import Span

ANYWHERE = Span("")


def literal(value: bool | int | None) -> e.Expr:
    if value is not None and value < 0:
        return e.Unary("-", literal(-value), span=ANYWHERE)
    return e.Literal(value, span=ANYWHERE)


TRUE, FALSE, NONE = literal(True), literal(False), literal(None)


def name(text: str, span: Span = ANYWHERE) -> e.Name:
    return e.Name(text, spell_name(text) != text, span=span)


def call(function: str, *arguments: e.Expr) -> e.Expr:
    return e.Call(name(function), arguments, span=ANYWHERE)


def unknown(text: str, span: Span = ANYWHERE) -> e.Expr:
    return call("unknown", e.Name(" ".join(text.split()) or "nothing", True, span=span))


def binary(left: e.Expr, operator: str, right: e.Expr) -> e.Expr:
    return e.Binary(operator, left, right, span=ANYWHERE)


def compare(left: e.Expr, operator: str, right: e.Expr) -> e.Expr:
    return e.Compare((operator,), (left, right), span=ANYWHERE)


def enum(values: Iterable[str]) -> e.Expr:
    return e.SetLiteral(tuple(map(name, values)), span=ANYWHERE)


def negate(condition: e.Expr) -> e.Expr:
    match condition:
        case e.Literal(truth):
            return FALSE if truth else TRUE
        case e.Compare(("==",), (left, right)):
            return compare(left, "!=", right)
    return e.Unary("not", condition, span=ANYWHERE)


def all_of(*conditions: e.Expr) -> e.Expr:
    return _logic("and", conditions, TRUE, FALSE)


def any_of(*conditions: e.Expr) -> e.Expr:
    return _logic("or", conditions, FALSE, TRUE)


def _logic(operator: str, conditions: Iterable[e.Expr], neutral: e.Expr, decisive: e.Expr) -> e.Expr:
    operands = [
        operand
        for one in conditions
        for operand in (one.operands if isinstance(one, e.Logic) and one.operator == operator else [one])
        if operand != neutral
    ]
    if decisive in operands:
        return decisive
    if len(operands) < 2:
        return operands[0] if operands else neutral
    return e.Logic(operator, tuple(operands), span=ANYWHERE)


def assign(variable: str, value: e.Expr) -> d.Statement:
    return d.Assignment(name(variable), value, span=ANYWHERE)


def raising(event: str) -> d.Statement:
    return d.Raise(name(event), span=ANYWHERE)


def when(
    condition: e.Expr, then: Iterable[d.Statement], otherwise: Iterable[d.Statement] = ()
) -> list[d.Statement]:
    then, otherwise = tuple(then), tuple(otherwise)
    if isinstance(condition, e.Literal):
        return list(then if condition.value else otherwise)
    return [d.If(condition, then, otherwise, span=ANYWHERE)] if then or otherwise else []


def flag(text: str, span: Span) -> d.Variable:
    return d.Variable(text, name("bool"), FALSE, span=span)
