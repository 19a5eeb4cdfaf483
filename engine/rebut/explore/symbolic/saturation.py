"""Saturation (Ciardo, Lüttgen and Siminiceanu): close the bottom of a diagram before any step above it.

The sets on the way are then about as small as the result, where those of a search by rounds are far larger.
"""

from collections import defaultdict
from collections.abc import Callable, Generator, Iterable

from rebut.explore.symbolic.diagrams import Bdd, Diagrams

Follow = Callable[[Bdd], Bdd]
_Task = tuple[Bdd, Bdd, int]
"""A set, what it must stay within, and the first tier of steps to close it under."""


class Saturation:
    def __init__(self, diagrams: Diagrams, steps: Iterable[tuple[int, Follow]]) -> None:
        """Each step comes with the topmost variable that it reads or writes."""
        tiers = defaultdict(list)
        for top, follow in steps:
            tiers[top].append(follow)
        self._diagrams, self._tiers = diagrams, sorted(tiers.items())

    def closure(self, starts: Bdd, among: Bdd) -> Bdd:
        """Keeps its own stack, since a diagram may be deeper than Python's."""
        done: dict[_Task, Bdd] = {}
        task = (starts, among, 0)
        stack = [(task, self._close(*task))]
        answer = None
        while stack:
            task, closing = stack[-1]
            try:
                wanted = next(closing) if answer is None else closing.send(answer)
            except StopIteration as finished:
                answer = done[task] = done[finished.value, *task[1:]] = finished.value
                stack.pop()
            else:
                if (answer := done.get(wanted)) is None:
                    stack.append((wanted, self._close(*wanted)))
        return done[task]

    def _close(self, reached: Bdd, among: Bdd, tier: int) -> Generator[_Task, Bdd, Bdd]:
        if tier == len(self._tiers) or reached == among or not reached.satisfiable():
            return reached
        top, steps = self._tiers[tier]
        if (first := min(self._top(reached), self._top(among))) < top:
            self._diagrams.spend(0)
            (high, low), (high_among, low_among) = _halves(reached, first), _halves(among, first)
            high, low = (yield high, high_among, tier), (yield low, low_among, tier)
            return self._diagrams.variable(first).ite(high, low)
        while True:
            before = reached = yield reached, among, tier + 1
            for follow in steps:
                self._diagrams.spend(reached.node_count())
                reached |= follow(reached) & among
            if reached == before:
                return reached

    def _top(self, function: Bdd) -> int:
        return self._diagrams.variables if (top := function.node_var()) is None else top


def _halves(function: Bdd, variable: int) -> tuple[Bdd, Bdd]:
    return (function.node_var() == variable and function.cofactors()) or (function, function)
