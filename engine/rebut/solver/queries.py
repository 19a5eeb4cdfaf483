"""Whether some values of the slots make conditions true, and if none do, which conditions say so."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import z3

from rebut.model import terms as t
from rebut.solver.encoding import Encoding, Formula, Leaf, as_number

MOST_WORK = 20_000_000  # in the solver's own units, which unlike seconds are the same on every run


@dataclass(frozen=True)
class Satisfiable:
    """A value for each slot that the question reads."""

    values: dict[t.Slot, int]


@dataclass(frozen=True)
class Unsatisfiable:
    """`core` holds the positions of enough of the conditions to rule out every model."""

    core: tuple[int, ...]
    is_minimal: bool = False


@dataclass(frozen=True)
class Undecided:
    reason: str


Answer = Satisfiable | Unsatisfiable | Undecided


def solve(
    conditions: Sequence[t.Term],
    deadline: float | None = None,
    *,
    unmet: t.Term = t.FALSE,
    work: int = MOST_WORK,
) -> Answer:
    """Values within each slot's range that make every condition true, and `unmet` false or undefined.

    To prove a goal, give it as `unmet`: its negation would overlook the values for which it halts.
    """
    return _Query(conditions, unmet, deadline, work).ask(range(len(conditions)))


def minimal_core(
    conditions: Sequence[t.Term],
    deadline: float | None = None,
    *,
    unmet: t.Term = t.FALSE,
    work: int = MOST_WORK,
) -> Answer:
    """As `solve`, but it tries to do without each member of a core."""
    query = _Query(conditions, unmet, deadline, work)
    answer = query.ask(range(len(conditions)))
    if not isinstance(answer, Unsatisfiable):
        return answer
    core, is_minimal = answer.core, True
    for position in answer.core:
        if position in core:
            without = query.ask([other for other in core if other != position])
            core = without.core if isinstance(without, Unsatisfiable) else core
            is_minimal &= not isinstance(without, Undecided)
    return Unsatisfiable(core, is_minimal)


def limit(solver: z3.Solver | z3.Fixedpoint, work: int, deadline: float | None) -> None:
    solver.set("rlimit", work)
    if deadline is not None:
        milliseconds = (deadline - time.monotonic()) * 1000
        solver.set("timeout", int(min(max(1, milliseconds), 2**31)))


def undecided(deadline: float | None) -> Undecided:
    is_late = deadline is not None and time.monotonic() > deadline - 0.01
    return Undecided("the time limit" if is_late else "the solver's limit on work")


class _Query:
    def __init__(
        self, conditions: Sequence[t.Term], unmet: t.Term, deadline: float | None, work: int
    ) -> None:
        self._deadline, self._work = deadline, work
        self._context = z3.Context()  # in a shared one, earlier questions would sway the answer
        self._solver = z3.Solver(ctx=self._context)
        self._variables: dict[t.Slot, Formula] = {}
        encoding = Encoding(self._context, self._variable)
        self._switches = [z3.Bool(f"c{position}", self._context) for position in range(len(conditions))]
        for switch, condition in zip(self._switches, conditions, strict=True):
            self._solver.add(z3.Implies(switch, encoding.holds(condition)))
        self._solver.add(z3.Not(encoding.holds(unmet)))

    def _variable(self, slot: Leaf) -> Formula:
        assert isinstance(slot, t.Slot), "a question reads no local and no unknown"
        if slot not in self._variables:
            name = f"v{len(self._variables)}"
            if (slot.low, slot.high) == (0, 1):
                self._variables[slot] = z3.Bool(name, self._context)
            else:
                self._variables[slot] = number = z3.Int(name, self._context)
                self._solver.add(slot.low <= number, number <= slot.high)
        return self._variables[slot]

    def ask(self, positions: Sequence[int]) -> Answer:
        limit(self._solver, self._work, self._deadline)
        result = self._solver.check(*(self._switches[position] for position in positions))
        if result == z3.unsat:
            blamed = {switch.get_id() for switch in self._solver.unsat_core()}
            return Unsatisfiable(tuple(n for n in positions if self._switches[n].get_id() in blamed))
        if result != z3.sat:
            return undecided(self._deadline)
        model = self._solver.model()
        return Satisfiable(
            {
                slot: model.eval(as_number(variable), model_completion=True).as_long()
                for slot, variable in self._variables.items()
            }
        )
