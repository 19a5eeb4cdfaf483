"""Simple facts that some configurations share: linear equations, bounds and remainders."""

from collections.abc import Iterator, Sequence
from math import gcd

from rebut.model import terms as t
from rebut.solver.decoding import Sum, compared

Point = Sequence[int]
"""The value of each quantity in one configuration."""


class Conjectures:
    """What holds of `quantities` at every point so far."""

    def __init__(self, quantities: Sequence[t.Term], points: Sequence[Point]) -> None:
        self._quantities, self._origin = quantities, points[0]
        self._equations = [{position: 1} for position in range(len(quantities))]
        self._strides = [0] * len(quantities)
        columns = list(enumerate(zip(*points, strict=True)))
        self._least = {n: min(column) for n, column in columns if min(column) > t.interval(quantities[n])[0]}
        self._most = {n: max(column) for n, column in columns if max(column) < t.interval(quantities[n])[1]}
        for point in points:
            self.admit(point)

    def admit(self, point: Point) -> None:
        """A bound that a later point breaks is dropped rather than moved, so that this comes to an end."""
        offsets = difference(point, self._origin)
        self._strides = [gcd(*pair) for pair in zip(self._strides, offsets, strict=True)]
        self._least = {n: least for n, least in self._least.items() if point[n] >= least}
        self._most = {n: most for n, most in self._most.items() if point[n] <= most}
        errors = [(row, _product(row, offsets)) for row in self._equations]
        if broken := [(row, error) for row, error in errors if error]:
            pivot, by = min(reversed(broken), key=lambda pair: len(pair[0]))
            self._equations = [
                _combined(row, by, pivot, -error) if error else row
                for row, error in errors
                if row is not pivot
            ]

    def clauses(self) -> Iterator[t.Term]:
        quantities = self._quantities
        for row in self._equations:
            weights = {quantities[n]: weight for n, weight in sorted(row.items())}
            yield compared("==", Sum(weights, -_product(row, self._origin)))
        for operator, bounds in ((">=", self._least), ("<=", self._most)):
            varying = (n for n in bounds if self._strides[n])
            yield from (t.Apply(operator, quantities[n], t.Const(bounds[n])) for n in varying)
        for quantity, stride, origin in zip(quantities, self._strides, self._origin, strict=True):
            if stride > 1:
                yield t.Apply("==", t.Apply("%", quantity, t.Const(stride)), t.Const(origin % stride))


def difference(after: Point, before: Point) -> Point:
    return tuple(new - old for new, old in zip(after, before, strict=True))


def _product(row: dict[int, int], point: Point) -> int:
    return sum(weight * point[n] for n, weight in row.items())


def _combined(first: dict[int, int], times: int, second: dict[int, int], other_times: int) -> dict[int, int]:
    row = {n: first.get(n, 0) * times + second.get(n, 0) * other_times for n in first | second}
    common = gcd(*row.values())
    return {n: weight // common for n, weight in row.items() if weight}
