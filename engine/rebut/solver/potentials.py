"""Weighted sums that no step increases, such as "what is queued, running or done, less what came in".

Spacer seldom finds an inequality over many counters, and a design that may lose things needs one.
"""

from collections.abc import Iterator, Sequence

import z3

from rebut.model.terms import Apply, Const, Term, fold
from rebut.solver.conjectures import Point, difference
from rebut.solver.decoding import Sum, compared
from rebut.solver.effort import Effort
from rebut.solver.encoding import Formula

SIZES = (2, 4, 6, 8, 12, 16, 64, 1024)  # of all the weights together
WORK = 2_000_000


class Potentials:
    """Those that agree with every start and every move that is known so far."""

    def __init__(self, quantities: Sequence[Term], start: Point, deadline: float | None) -> None:
        self._quantities, self._starts, self._context = quantities, [start], z3.Context()
        self._effort = Effort(self._context, WORK, deadline)
        self._changes: set[Point] = set()
        self._found: list[Point] = []
        ups, downs = (z3.IntVector(name, len(quantities), self._context) for name in ("up", "down"))
        self._effort.solver.add(*(part >= 0 for part in (*ups, *downs)))
        self._weights = [up - down for up, down in zip(ups, downs, strict=True)]
        self._size = z3.Sum(*ups, *downs)

    def admit_start(self, point: Point) -> None:
        self._starts.append(point)

    def admit_move(self, before: Point, after: Point) -> None:
        if (change := difference(after, before)) not in self._changes:
            self._changes.add(change)
            self._effort.solver.add(self._sum(change) <= 0)
            self._found = [weights for weights in self._found if _weighed(weights, change) <= 0]

    def near_the_start(self, distance: int) -> Term:
        """A sum that excludes a failure close to the start tends to exclude the far ones too."""
        offsets = [
            Apply("-", one, Const(at)) for one, at in zip(self._quantities, self._starts[0], strict=True)
        ]
        total = fold("+", [Apply("max", one, Apply("-", Const(0), one)) for one in offsets])
        return Apply("<=", total, Const(distance))

    def exclude(self, point: Point) -> bool:
        """Adds a sum that is greater at `point` than at any start, with small weights, if there is one."""
        beyond = [self._sum(difference(point, start)) > 0 for start in self._starts]
        if not any(self._effort.check(*beyond, self._size <= most) for most in SIZES):
            return False
        model = self._effort.solver.model()
        self._found.append(tuple(model.eval(one, model_completion=True).as_long() for one in self._weights))
        return True

    def clauses(self) -> Iterator[Term]:
        for weights in self._found:
            most = max(_weighed(weights, start) for start in self._starts)
            yield compared("<=", Sum(dict(zip(self._quantities, weights, strict=True)), -most))

    def _sum(self, point: Point) -> Formula:
        addends = (weight * value for weight, value in zip(self._weights, point, strict=True) if value)
        return z3.Sum(z3.IntVal(0, self._context), *addends)


def _weighed(weights: Point, point: Point) -> int:
    return sum(weight * value for weight, value in zip(weights, point, strict=True))
