"""Looks for a run of bounded length, by unrolling the steps."""

from dataclasses import dataclass
from itertools import groupby

import z3

from rebut.model.system import Configuration, TransitionSystem
from rebut.solver.effort import Effort
from rebut.solver.encoding import Formula, as_number
from rebut.solver.transitions import Relation, Target, configuration_in

LENGTHS = (2, 4, 8, 16, 32, 64, 128)
WORK = 6_000_000
WORK_FOR_A_LENGTH = 1_500_000


@dataclass(frozen=True)
class NoRun:
    """No run of up to `steps` steps gets there. It is None if not even that is known of the start."""

    steps: int | None


def find_run(system: TransitionSystem, target: Target, deadline: float | None) -> list[Configuration] | NoRun:
    """The configurations of a run, as short as the work allows. With `errors`, a step may halt after it."""
    unrolling, cleared = _Unrolling(Relation(system, target.doubtful), target, deadline), -1
    for length in LENGTHS:
        if found := unrolling.reaches(length):
            return _shortened(unrolling, cleared)
        cleared = cleared if found is None else length
    return NoRun(cleared if cleared >= 0 else None)


def _shortened(unrolling: "_Unrolling", too_short: int) -> list[Configuration]:
    while too_short + 1 < (steps := len(unrolling.run) - 1):
        if not unrolling.reaches(middle := (too_short + steps) // 2):
            too_short = middle
    return unrolling.run


class _Unrolling:
    """A step may also leave all as it is, so that a run of some length stands for the shorter ones too."""

    def __init__(self, relation: Relation, target: Target, deadline: float | None) -> None:
        self._relation, self._target = relation, target
        self._effort = Effort(relation.context, WORK, deadline)
        self._cells = [relation.variables("r0")]
        self._effort.solver.add(relation.leads(relation.start, self._cells[0]))
        self._switches = [z3.FreshInt("t", relation.context) for _ in relation.steps]
        self._next = relation.variables("next")
        self._step = relation.all(self._one_step())
        self.run: list[Configuration] = []

    def reaches(self, length: int) -> bool | None:
        """If so, `run` is how."""
        if self._effort.is_spent:
            return None
        while len(self._cells) <= length:
            self._extend()
        found = self._effort.check(self._ends(self._cells[length]), most=WORK_FOR_A_LENGTH)
        if found:
            model = self._effort.solver.model()
            passed = (configuration_in(model, cells) for cells in self._cells[: length + 1])
            self.run = [configuration for configuration, _ in groupby(passed)]
        return found

    def _one_step(self) -> list[Formula]:
        """Steps are switched by numbers, so that arithmetic alone can see how far a counter may get."""
        relation = self._relation
        switched = list(zip(self._switches, relation.steps, strict=True))
        facts = [z3.Sum(self._switches) <= 1] if switched else []
        for switch, effect in switched:
            facts += [switch >= 0, z3.Implies(switch >= 1, effect.taken)]
        for index, (cell, new) in enumerate(zip(relation.now, self._next, strict=True)):
            value, jumps = cell, []
            for switch, effect in switched:
                if effect.after[index] is cell:
                    continue
                change = z3.simplify(as_number(effect.after[index]) - as_number(cell))
                if z3.is_int(cell) and z3.is_int_value(change):
                    value += switch * change
                else:
                    jumps.append((switch >= 1, effect.after[index]))
            for is_taken, after in jumps:
                value = z3.If(is_taken, after, value)
            facts.append(new == value)
        return facts

    def _extend(self) -> None:
        cells = self._relation.variables(f"r{len(self._cells)}")
        step = self._at(self._step, self._cells[-1])
        self._effort.solver.add(z3.substitute(step, *zip(self._next, cells, strict=True)))
        self._cells.append(cells)

    def _ends(self, cells: list[Formula]) -> Formula:
        relation = self._relation
        errors = [error for effect in relation.steps for error in effect.errors if self._target.errors]
        return self._at(relation.any([relation.meets(self._target, relation.now), *errors]), cells)

    def _at(self, formula: Formula, cells: list[Formula]) -> Formula:
        """The formula of `cells`, with choices of its own."""
        relation = self._relation
        choices = (*self._switches, *(choice for effect in relation.steps for choice in effect.choices))
        renamed = ((choice, z3.FreshInt("c", relation.context)) for choice in choices)
        return z3.substitute(formula, *zip(relation.now, cells, strict=True), *renamed)
