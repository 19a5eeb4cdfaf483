"""Decides whether some conditions imply another, whatever the design does. What is not proved is denied."""

import operator
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import z3

from rebut.model import expressions as e
from rebut.model import terms as t
from rebut.model.chart import Chart
from rebut.model.claims import Goal
from rebut.model.spelling import spell
from rebut.solver.queries import Unsatisfiable, solve

MOST_WORK = 2_000_000  # in the solver's own units, which unlike seconds are the same on every run

Stated = tuple[Goal, t.Term]

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def _proves(premises: Iterable[Any], conclusion: Any) -> bool:
    solver = z3.Solver()
    solver.set("rlimit", MOST_WORK)
    solver.add(*premises, z3.Not(conclusion))
    return bool(solver.check() == z3.unsat)


def entails(chart: Chart, premises: Sequence[Stated], conclusion: Stated) -> bool:
    """In every configuration that the types and the nesting of states allow."""
    cells: dict[Hashable, t.Slot] = {}

    def shared(term: t.Term, names: dict[t.Slot, Hashable]) -> t.Term:
        def cell(slot: t.Slot) -> t.Slot:
            return cells.setdefault(names.get(slot, slot.index), replace(slot, index=len(cells)))

        return t.substitute(term, {slot: cell(slot) for slot in t.slots_read(term)})

    *given, wanted = (shared(term, _names(goal)) for goal, term in (*premises, conclusion))
    nested = (state for instance in chart.instances for state in instance.root.descendants())
    nesting = [
        shared(t.disjoin([t.negate(state.active), state.parent.active]), {})
        for state in nested
        if state.parent
    ]
    return isinstance(solve([*given, *nesting], unmet=wanted, work=MOST_WORK), Unsatisfiable)


def _names(goal: Goal) -> dict[t.Slot, Hashable]:
    """Two goals number their own slots alike, whatever these watch."""
    watches = goal.watches
    names: dict[t.Slot, Hashable] = {slot: ("last", one.name) for one, slot in watches.last.items()}
    names |= {slot: ("ever", one.name) for one, slot in watches.ever.items()}
    return names | {copy: ("old", names.get(slot, slot.index)) for slot, copy in watches.old.items()}


def formula_entails(premises: Sequence[e.Expr], conclusion: e.Expr) -> bool:
    """For the formulas of invariants. Only connectives and comparisons with numbers are understood."""
    return _proves(map(_truth, premises), _truth(conclusion))


def _truth(expr: e.Expr) -> Any:
    match expr:
        case e.Literal(bool(truth)):
            return z3.BoolVal(truth)
        case e.Logic(connective, operands):
            return (z3.And if connective == "and" else z3.Or)([_truth(one) for one in operands])
        case e.Unary("not", operand):
            return z3.Not(_truth(operand))
        case e.Binary("implies", left, right):
            return z3.Implies(_truth(left), _truth(right))
        case e.Compare(operators, operands):
            return z3.And(list(map(_link, operators, operands, operands[1:])))
    return z3.Bool(spell(expr))


def _link(name: str, left: e.Expr, right: e.Expr) -> Any:
    if name in ("!=", "not in"):
        return z3.Not(_link("==" if name == "!=" else "in", left, right))
    if name == "in" and isinstance(right, e.SetLiteral):
        return z3.Or([_link("==", left, item) for item in right.items])
    if name == "==":
        return z3.Bool(" == ".join(sorted([spell(left), spell(right)])))
    sides: list[Any] = [
        one.value if isinstance(one, e.Literal) else z3.Int(spell(one)) for one in (left, right)
    ]
    if name in _ORDERS and sum(type(side) is int for side in sides) == 1:
        # What is compared may be `none`, of which every comparison is false.
        subject = next(one for one in (left, right) if not isinstance(one, e.Literal))
        return z3.And(z3.Bool(f"has {spell(subject)}"), _ORDERS[name](*sides))
    return z3.Bool(f"{spell(left)} {name} {spell(right)}")
