"""Terms as z3 formulas. Integers are mathematical here: growing past 2^62 is no halt."""

from collections.abc import Callable
from typing import Any, NamedTuple

import z3

from rebut.model import terms as t

Formula = Any
"""A z3 expression, of either sort."""

Leaf = t.Slot | t.Local | t.Unknown


class Encoded(NamedTuple):
    """`halts` is None where the term cannot. Where it does, `value` is arbitrary."""

    value: Formula
    halts: Formula | None = None


class Encoding:
    """`leaf` gives the formula that stands for a slot, a local or an unknown: a number, or a truth."""

    def __init__(self, context: z3.Context, leaf: Callable[[Leaf], Formula]) -> None:
        self.context, self._leaf = context, leaf
        # By identity, since terms share their parts and hashing one walks it as a tree.
        self._known: dict[int, tuple[t.Term, Encoded]] = {}

    def number(self, term: t.Term) -> Formula:
        return as_number(self.encoded(term).value)

    def truth(self, term: t.Term) -> Formula:
        return as_truth(self.encoded(term).value)

    def holds(self, term: t.Term) -> Formula:
        """It has a value, and that is true."""
        value, halts = self.encoded(term)
        return as_truth(value) if halts is None else z3.And(as_truth(value), z3.Not(halts))

    def encoded(self, term: t.Term) -> Encoded:
        if id(term) not in self._known:
            self._known[id(term)] = term, self._encode(term, [self.encoded(one) for one in t.parts(term)])
        return self._known[id(term)][1]

    def _encode(self, term: t.Term, parts: list[Encoded]) -> Encoded:
        halts = [part.halts for part in parts]
        match term:
            case t.Const(number):
                return Encoded(z3.IntVal(number, self.context))
            case t.Slot() | t.Local() | t.Unknown():
                return Encoded(self._leaf(term))
            case t.Apply(name):
                return Encoded(_applied(name, parts[0].value, parts[1].value), _any(halts))
            case t.Not():
                return Encoded(z3.Not(as_truth(parts[0].value)), halts[0])
            case t.And() | t.Or():
                return _connected(parts, goes_on_if=isinstance(term, t.And))
            case t.Select():
                return _selected(parts[0], parts[1:])
            case t.Within(_, low, high, halt) if halt is not t.TOO_LARGE:
                value = as_number(parts[0].value)
                return Encoded(value, _any([*halts, value < low, value > high]))
            case t.Within():
                return parts[0]
            case t.Fail():
                return Encoded(z3.IntVal(0, self.context), z3.BoolVal(True, self.context))


def as_number(formula: Formula) -> Formula:
    return z3.If(formula, 1, 0) if z3.is_bool(formula) else formula


def as_truth(formula: Formula) -> Formula:
    return formula if z3.is_bool(formula) else formula != 0


def _any(conditions: list[Formula | None]) -> Formula | None:
    present = [condition for condition in conditions if condition is not None]
    return z3.Or(present) if present else None


def _applied(name: str, left: Formula, right: Formula) -> Formula:
    left, right = as_number(left), as_number(right)
    if name in ("min", "max"):
        return z3.If((left <= right) if name == "min" else (left >= right), left, right)
    if name in ("//", "%") and z3.is_int_value(right) and right.as_long() > 0:
        return left / right if name == "//" else left % right
    if name in ("//", "%"):  # z3 keeps a remainder positive, and Python gives it the divisor's sign
        floor = z3.If(right > 0, left / right, -left / -right)
        return floor if name == "//" else left - right * floor
    return t.OPERATORS[name](left, right)


def _connected(operands: list[Encoded], goes_on_if: bool) -> Encoded:
    """An operand halts the whole only if those before it have not decided."""
    truths, halts = [as_truth(operand.value) for operand in operands], None
    for operand, truth in zip(reversed(operands), reversed(truths), strict=True):
        later = None if halts is None else z3.And(truth if goes_on_if else z3.Not(truth), halts)
        halts = _any([operand.halts, later])
    return Encoded((z3.And if goes_on_if else z3.Or)(truths), halts)


def _selected(index: Encoded, options: list[Encoded]) -> Encoded:
    is_conditional = z3.is_bool(index.value) and len(options) == 2
    picked = (
        [z3.Not(index.value), index.value]
        if is_conditional
        else [as_number(index.value) == position for position in range(len(options))]
    )
    are_truths = all(z3.is_bool(option.value) for option in options)
    value, *others = (option.value if are_truths else as_number(option.value) for option in options)
    for is_picked, other in zip(picked[1:], others, strict=True):
        value = z3.If(is_picked, other, value)
    pairs = zip(picked, options, strict=True)
    halts = [z3.And(is_picked, option.halts) for is_picked, option in pairs if option.halts is not None]
    return Encoded(value, _any([index.halts, *halts]))
