"""Which transitions the traces needed: those of one short explanation of each."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from rebut.conform.stepping import Edge, Point
from rebut.model.chart import Chart
from rebut.model.marks import Fired

Needs = Mapping[Point, frozenset[Fired]]
"""For each point, the transitions on the way to it that have not been credited yet."""


class Origin(NamedTuple):
    source: Point
    edges: tuple[Edge, ...]

    @property
    def fired(self) -> frozenset[Fired]:
        return frozenset(mark for edge in self.edges for mark in edge.move.label.fired)


class Exercise:
    """What a trace adds does not depend on the others, so a corpus may be judged in any parts."""

    def __init__(self) -> None:
        self.fired: set[Fired] = set()

    def follow(self, before: Needs, origins: Mapping[Point, Origin]) -> Needs:
        """Credits what every explanation needs, and gives the rest, which waits until one is chosen."""
        needs = {
            point: origin.fired | before.get(origin.source, frozenset())
            for point, origin in origins.items()
            if not point.broken
        }
        self.fired |= frozenset.intersection(*needs.values())
        return {point: rest for point, marks in needs.items() if (rest := marks - self.fired)}

    def credit(self, needs: Needs, origin: Origin) -> None:
        """A trace ended by way of `origin`, so whatever led there was needed."""
        self.fired |= origin.fired | needs.get(origin.source, frozenset())


def unexercised(chart: Chart, fired: Iterable[Fired]) -> tuple[str, ...]:
    """A transition is exercised if it fired for any instance, with any arguments."""
    elements = {transition.mark: transition.element for transition in chart.transitions}
    return tuple(sorted(set(elements.values()) - {elements[mark] for mark in fired}))
