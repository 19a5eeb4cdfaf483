"""Weighted sums that no step increases, such as "what is queued, running or done, less what came in".

Spacer seldom finds an inequality over many counters, and a design that may lose things needs one.
"""

from collections.abc import Iterable, Sequence

from rebut.model import terms as t
from rebut.solver.conjectures import Point
from rebut.solver.decoding import Sum, compared
from rebut.solver.queries import Satisfiable, solve

SIZES = (2, 3, 4, 6, 8, 12, 16, 32, 128, 1024)  # of all the weights together
WORK = 200_000


class Potentials:
    """Those that agree with every start and every move that is known so far."""

    def __init__(self, quantities: Sequence[t.Term], start: Point, deadline: float | None) -> None:
        self._quantities, self._deadline = quantities, deadline
        self._weights = [t.Slot(n, -SIZES[-1], SIZES[-1], "weight") for n in range(len(quantities))]
        self._starts, self._changes = [start], dict[Point, None]()
        self._found: list[Point] = []

    def admit_start(self, point: Point) -> None:
        self._starts.append(point)

    def admit_move(self, before: Point, after: Point) -> None:
        change = _difference(after, before)
        self._changes[change] = None
        self._found = [weights for weights in self._found if _weighed(weights, change) <= 0]

    def exclude(self, point: Point) -> bool:
        """Adds a sum that is greater at `point` than at any start, with small weights, if there is one."""
        conditions = [
            *(t.Apply("<=", self._sum(change), t.Const(0)) for change in self._changes),
            *(t.Apply(">", self._sum(_difference(point, start)), t.Const(0)) for start in self._starts),
        ]
        if not (weights := self._solution(conditions)):
            return False
        size = t.fold("+", [t.apply("max", one, t.apply("-", 0, one)) for one in self._weights])
        sizes = (most for most in SIZES if most < sum(map(abs, weights)))
        smaller = (self._solution([*conditions, t.apply("<=", size, most)]) for most in sizes)
        self._found.append(next(filter(None, smaller), weights))
        return True

    def clauses(self) -> Iterable[t.Term]:
        for weights in self._found:
            most = max(_weighed(weights, start) for start in self._starts)
            yield compared("<=", Sum(dict(zip(self._quantities, weights, strict=True)), -most))

    def _sum(self, point: Point) -> t.Term:
        return Sum(dict(zip(self._weights, point, strict=True))).term

    def _solution(self, conditions: Sequence[t.Term]) -> Point | None:
        answer = solve(conditions, self._deadline, work=WORK)
        if not isinstance(answer, Satisfiable):
            return None
        return tuple(answer.values.get(weight, 0) for weight in self._weights)


def _difference(after: Point, before: Point) -> Point:
    return tuple(new - old for new, old in zip(after, before, strict=True))


def _weighed(weights: Point, point: Point) -> int:
    return sum(weight * value for weight, value in zip(weights, point, strict=True))
