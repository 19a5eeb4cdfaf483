"""The operators of formulas. `none` is false, has no attributes, and is neither less nor more."""

import operator
from collections.abc import Callable, Collection
from typing import Any

from rebut.graph.elements import Element
from rebut.graph.terms import Env, Run, Term, compound
from rebut.graph.types import BOOL, INT, Type, join, overlap
from rebut.model import expressions as e
from rebut.model.spelling import spell
from rebut.report.refusals import Refusal

Test = Callable[[Any, Any], Any]

_ORDER: dict[str, Test] = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_ARITHMETIC: dict[str, Test] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "//": operator.floordiv,
    "%": operator.mod,
}


def mistyped(term: Term, wanted: str, fix: str = "") -> Refusal:
    message = f"`{spell(term.expr)}` is {term.type}, but {wanted} is needed here."
    return Refusal.of("lang.type", message, term.expr.span, fix)


def truth(term: Term) -> Term:
    """What may be absent or empty is true when it is neither."""
    type_ = term.type
    if type_.kind == "bool" or type_.is_collection or (type_.optional and type_.is_nominal):
        return term
    raise mistyped(term, "bool", "Compare it with something.")


def logic(expr: e.Expr, word: str, *parts: Term) -> Term:
    runs = [truth(part).run for part in parts]
    first = runs[0]
    run: Run = (lambda env: not first(env)) if word == "not" else _connected(word, runs)
    return compound(expr, BOOL, run, *parts, form=word)


def _connected(word: str, runs: list[Run]) -> Run:
    left = runs[0] if len(runs) < 4 else _connected(word, runs[: len(runs) // 2])
    rest = runs[1:] if len(runs) < 4 else runs[len(runs) // 2 :]
    right = _connected(word, rest) if rest[1:] else rest[0]
    if word == "and":
        return lambda env: bool(left(env) and right(env))
    if word == "or":
        return lambda env: bool(left(env) or right(env))
    return lambda env: bool(not left(env) or right(env))


def same(a: Any, b: Any) -> bool:
    """Text equals the element that it names."""
    if isinstance(a, str) and isinstance(b, Element):
        return b.answers_to(a)
    if isinstance(b, str) and isinstance(a, Element):
        return a.answers_to(b)
    return bool(a == b)


def _equality(a: Type, b: Type) -> Test:
    plain = "none" in (a.kind, b.kind) or a.kind == b.kind != "name"
    return operator.eq if plain else same


def _membership(item: Type, collection: Type) -> Callable[[Collection[Any], Any], bool]:
    if _equality(item, collection.item) is operator.eq:
        return operator.contains
    return lambda items, value: value in items or any(same(value, other) for other in items)


def comparison(expr: e.Expr, word: str, left: Term, right: Term) -> Term:
    test, first, second = _test(expr, word, left.type, right.type), left.run, right.run
    return compound(expr, BOOL, lambda env: test(first(env), second(env)), left, right, form=word)


def _test(expr: e.Expr, word: str, a: Type, b: Type) -> Test:
    if word in ("!=", "not in"):
        opposite = _test(expr, "==" if word == "!=" else "in", a, b)
        return operator.ne if opposite is operator.eq else lambda x, y: not opposite(x, y)
    if word == "in" and b.is_collection and overlap(a, b.item):
        has = _membership(a, b)
        return lambda x, y: has(y, x)
    if word == "in" and a.kind == b.kind == "text":
        return lambda x, y: x is not None and y is not None and x in y
    if word != "in" and a.kind == b.kind == "set" and overlap(a, b):
        return _set_test(word, _membership(a.item, b))
    if word == "==" and overlap(a, b) and a.is_collection == b.is_collection:
        return _equality(a, b)
    if word in _ORDER and a.kind == b.kind == "int":
        order = _ORDER[word]
        return lambda x, y: x is not None and y is not None and order(x, y)
    fix = "A set is never `none`. Write `not …` to ask if it is empty." if "none" in (a.kind, b.kind) else ""
    raise Refusal.of("lang.type", f"`{spell(expr)}` compares {a} with {b}.", expr.span, fix)


def _set_test(word: str, has: Callable[[Collection[Any], Any], bool]) -> Test:
    def within(x: Collection[Any], y: Collection[Any]) -> bool:
        return all(has(y, item) for item in x)

    return {
        "<=": within,
        ">=": lambda x, y: within(y, x),
        "==": lambda x, y: within(x, y) and within(y, x),
        "<": lambda x, y: within(x, y) and not within(y, x),
        ">": lambda x, y: within(y, x) and not within(x, y),
    }[word]


def binary(expr: e.Binary, left: Term, right: Term) -> Term:
    word, first, second = expr.operator, left.run, right.run
    either = join(left.type, right.type)
    if left.type.kind == right.type.kind == "set" and either and word == "|":
        return compound(expr, either, lambda env: {**first(env), **second(env)}, left, right)
    if left.type.kind == right.type.kind == "set" and overlap(left.type, right.type) and word in ("&", "-"):
        has, kept = _membership(left.type.item, right.type), word == "&"

        def filtered(env: Env) -> Any:
            others = second(env)
            return {item: None for item in first(env) if has(others, item) == kept}

        return compound(expr, left.type, filtered, left, right)
    if left.type.kind == right.type.kind == "int" and either and word in _ARITHMETIC:
        return compound(expr, either, lambda env: _calculate(expr, first(env), second(env)), left, right)
    message = f"`{word}` does not apply to {left.type} and {right.type}."
    fix = {"|": "For truth values, write `or`.", "&": "For truth values, write `and`."}.get(word, "")
    raise Refusal.of("lang.type", message, expr.span, fix)


def _calculate(expr: e.Binary, x: int | None, y: int | None) -> Any:
    try:
        return None if x is None or y is None else _ARITHMETIC[expr.operator](x, y)
    except ZeroDivisionError:
        raise Refusal.of("lang.invalid", f"`{spell(expr)}` divides by zero.", expr.span) from None


def negative(expr: e.Expr, operand: Term) -> Term:
    if operand.type.kind != "int":
        raise mistyped(operand, "int")
    run = operand.run
    return compound(expr, INT, lambda env: (number := run(env)) and -number, operand)


def conditional(expr: e.Expr, condition: Term, then: Term, otherwise: Term) -> Term:
    either = join(then.type, otherwise.type)
    if either is None or then.type.is_collection != otherwise.type.is_collection:
        raise mistyped(otherwise, str(then.type))
    test, first, second = truth(condition).run, then.run, otherwise.run

    def run(env: Env) -> Any:
        return first(env) if test(env) else second(env)

    return compound(expr, either, run, condition, then, otherwise, form="if")
