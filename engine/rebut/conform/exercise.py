"""Which transitions the traces needed: those of one short explanation of each, found from its end."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from typing import NamedTuple

from rebut.conform.stepping import Edge, Point
from rebut.model.chart import Chart
from rebut.model.marks import Fired

Place = tuple[Hashable, Point]
"""A point of a belief."""


class Origin(NamedTuple):
    source: Point
    edges: tuple[Edge, ...]

    @property
    def fired(self) -> frozenset[Fired]:
        return frozenset(mark for edge in self.edges for mark in edge.move.label.fired)


class Exercise:
    def __init__(self) -> None:
        self.fired: set[Fired] = set()
        self._ways: dict[Place, set[tuple[Place, frozenset[Fired]]]] = defaultdict(set)
        self._credited: set[Place] = set()

    def link(self, source: Hashable, target: Hashable, origins: Mapping[Point, Origin]) -> None:
        for point, origin in origins.items():
            if (target, point) in self._credited:
                self.credit(source, origin)
            elif not point.broken:
                self._ways[target, point].add(((source, origin.source), origin.fired))

    def credit(self, belief: Hashable, origin: Origin) -> None:
        """A trace ended by way of `origin`, so whatever led there was needed."""
        self.fired |= origin.fired
        pending: list[Place] = [(belief, origin.source)]
        for place in pending:
            self._credited.add(place)
            for earlier, fired in self._ways.pop(place, ()):
                self.fired |= fired
                pending.append(earlier)

    def forget(self) -> None:
        self._ways.clear()
        self._credited.clear()


def unexercised(chart: Chart, fired: Iterable[Fired]) -> tuple[str, ...]:
    """A transition is exercised if it fired for any instance, with any arguments."""
    elements = {transition.mark: transition.element for transition in chart.transitions}
    return tuple(sorted(set(elements.values()) - {elements[mark] for mark in fired}))
