"""The solver's formulas as terms again, tidied for a reader. They are read as mathematics, and never halt."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial, reduce

import z3

from rebut.model import terms as t
from rebut.solver.encoding import Formula

_COMPARISONS = {z3.Z3_OP_LE: "<=", z3.Z3_OP_LT: "<", z3.Z3_OP_GE: ">=", z3.Z3_OP_GT: ">", z3.Z3_OP_EQ: "=="}
_DIVISIONS = {z3.Z3_OP_IDIV: "//", z3.Z3_OP_MOD: "%"}
_OPPOSITES = {"<=": ">", "<": ">=", ">=": "<", ">": "<=", "==": "!=", "!=": "=="}
_MIRRORS = {"<=": ">=", "<": ">", ">=": "<=", ">": "<", "==": "==", "!=": "!="}


class Inexpressible(Exception):
    """No term says what the formula does."""


@dataclass
class Sum:
    weights: dict[t.Term, int] = field(default_factory=dict)
    constant: int = 0

    def add(self, other: "Sum", times: int = 1) -> "Sum":
        for term, weight in other.weights.items():
            self.weights[term] = self.weights.get(term, 0) + weight * times
        self.constant += other.constant * times
        return self

    @property
    def term(self) -> t.Term:
        weights = self.weights.items()
        addends = [one if n == 1 else t.Apply("*", t.Const(n), one) for one, n in weights if n]
        if not addends:
            return t.Const(self.constant)
        total = reduce(partial(t.Apply, "+"), addends)
        sign = "+" if self.constant > 0 else "-"
        return t.Apply(sign, total, t.Const(abs(self.constant))) if self.constant else total


def compared(operator: str, difference: Sum) -> t.Term:
    """`difference` against zero, with each addend on the side where it is positive."""
    weights = difference.weights.items()
    left, right = ({term: sign * n for term, n in weights if sign * n > 0} for sign in (1, -1))
    constant = -difference.constant
    if not left or (operator == "==" and 0 < len(right) < len(left)):
        left, right, operator, constant = right, left, _MIRRORS[operator], -constant
    nudge = {"<=": 1, ">": 1, "<": -1, ">=": -1}.get(operator)
    if nudge and constant + nudge == 0:  # `a <= b - 1` is `a < b`
        operator, constant = operator[0] if len(operator) == 2 else f"{operator}=", 0
    return t.Apply(operator, Sum(left).term, Sum(right, constant).term)


def opposite(term: t.Term) -> t.Term:
    match term:
        case t.Apply(operator, left, right) if operator in _OPPOSITES:
            return t.Apply(_OPPOSITES[operator], left, right)
        case t.And(operands):
            return t.disjoin(map(opposite, operands))
        case t.Or(operands):
            return t.conjoin(map(opposite, operands))
    return t.negate(term)


def decoded(formula: Formula, slots: Sequence[t.Slot]) -> t.Term:
    """A truth in which the bound variable `n` stands for `slots[n]`."""
    if z3.is_var(formula):
        return slots[int(z3.get_var_index(formula))]
    if not z3.is_app(formula):
        raise Inexpressible
    kind, operands = formula.decl().kind(), formula.children()
    if kind in _COMPARISONS and z3.is_int(operands[0]):
        return compared(_COMPARISONS[kind], _sum(operands[0], slots).add(_sum(operands[1], slots), -1))
    parts = [decoded(operand, slots) for operand in operands]
    match kind:
        case z3.Z3_OP_TRUE | z3.Z3_OP_AND:
            return t.conjoin(parts)
        case z3.Z3_OP_FALSE | z3.Z3_OP_OR:
            return t.disjoin(parts)
        case z3.Z3_OP_NOT:
            return opposite(parts[0])
        case z3.Z3_OP_IMPLIES:
            return t.disjoin([opposite(parts[0]), parts[1]])
        case z3.Z3_OP_EQ:
            return _conditional(parts[0], parts[1], opposite(parts[1]))
        case z3.Z3_OP_ITE:
            return _conditional(*parts)
    raise Inexpressible


def _conditional(condition: t.Term, then: t.Term, otherwise: t.Term) -> t.Term:
    return t.conjoin([t.disjoin([opposite(condition), then]), t.disjoin([condition, otherwise])])


def _sum(formula: Formula, slots: Sequence[t.Slot]) -> Sum:
    if z3.is_int_value(formula):
        return Sum(constant=formula.as_long())
    if z3.is_var(formula):
        return Sum({decoded(formula, slots): 1})
    kind, operands = formula.decl().kind(), formula.children()
    if kind == z3.Z3_OP_ITE:
        then, otherwise = (_sum(operand, slots).term for operand in operands[1:])
        return Sum({t.ite(decoded(operands[0], slots), then, otherwise): 1})
    if not operands:
        raise Inexpressible
    first, *others = (_sum(operand, slots) for operand in operands)
    match kind:
        case z3.Z3_OP_ADD | z3.Z3_OP_SUB:
            return reduce(partial(Sum.add, times=1 if kind == z3.Z3_OP_ADD else -1), others, first)
        case z3.Z3_OP_UMINUS:
            return Sum().add(first, -1)
        case z3.Z3_OP_MUL:
            return reduce(_product, others, first)
        case z3.Z3_OP_IDIV | z3.Z3_OP_MOD if not others[0].weights and others[0].constant > 0:
            return Sum({t.Apply(_DIVISIONS[kind], first.term, others[0].term): 1})
    raise Inexpressible


def _product(left: Sum, right: Sum) -> Sum:
    if left.weights and right.weights:
        return Sum({t.Apply("*", left.term, right.term): 1})
    return Sum().add(left, right.constant) if left.weights else Sum().add(right, left.constant)
