"""One logged step, tried from everywhere that the machine may be."""

from collections.abc import Iterator, Sequence

from rebut.conform import rulings
from rebut.conform.exercise import Origin
from rebut.conform.names import Expectation
from rebut.conform.rulings import Ruling
from rebut.conform.stepping import Edge, Point, Spread, Stepper
from rebut.conform.wanted import Wanted
from rebut.model.system import StepKind

Arrivals = dict[Point, Origin]


class Attempt:
    """`reached` holds the points that agree with the log, and `resting` those of them that can be seen."""

    def __init__(self, stepper: Stepper) -> None:
        self._stepper = stepper
        self.reached: Arrivals = {}
        self.resting: list[Point] = []
        self.halts: list[tuple[Point, Edge]] = []
        self._contradicted: list[tuple[Point, Sequence[Expectation]]] = []
        self._taken: list[Edge] = []

    @property
    def agrees(self) -> bool:
        return any(not point.broken for point in self.resting)

    def take(self, hidden: Spread, before: Sequence[Point], action: str, wanted: Wanted | None) -> Arrivals:
        """The points right after it. Without `wanted` no step is needed, and with an `action` any will do."""
        arrivals: Arrivals = {}
        for point in before:
            for target, last in self._steps(point, action, wanted):
                if target not in arrivals:
                    source, edges = hidden.path(point)
                    arrivals[target] = Origin(source, (*edges, *last))
        return arrivals

    def _steps(
        self, point: Point, action: str, wanted: Wanted | None
    ) -> Iterator[tuple[Point, tuple[Edge, ...]]]:
        if not wanted:
            yield point, ()
        for edge in self._stepper.edges(point) if action else ():
            if wanted.matches(edge.move) if wanted else edge.step.kind is not StepKind.TIME:
                self._taken.append(edge)
                if edge.target:
                    yield edge.leads(point), (edge,)
                else:
                    self.halts.append((point, edge))

    def settle(self, arrivals: Arrivals, given: Sequence[Expectation]) -> None:
        """Runs what is urgent. If nothing was observed, the next logged step may be one of those."""
        urgent = self._stepper.spread(arrivals, self._stepper.urgent_edges)
        self.halts += urgent.halts
        for point in urgent.parents:
            rest = self._stepper.at_rest(point)
            if rest and not all(one.holds(rest.configuration) for one in given):
                self._contradicted.append((rest, given))
                continue
            arrival, edges = urgent.path(point)
            origin = Origin(arrivals[arrival].source, (*arrivals[arrival].edges, *edges))
            if rest:
                self.resting.append(rest)
                self.reached.setdefault(rest, origin)
            if not given:
                self.reached.setdefault(point, origin)

    def divergence(self, action: str, wanted: Wanted | None) -> Ruling | None:
        """The ruling on a step that could be taken, but not as the log says or not without harm."""
        chart = self._stepper.chart
        if self.resting:
            return rulings.burdened(self._stepper, self.resting[0])
        if self.halts and (not self._contradicted or not self.halts[0][0].broken):
            return rulings.halted(chart, self.halts[0][1])
        if self._contradicted:
            marks = {mark for edge in self._taken for mark in edge.move.label.fired}
            fired = [one for one in wanted.transitions if one.mark in marks] if wanted else []
            return rulings.wrong_result(chart, action, self._contradicted, fired)
        return rulings.ENDLESS if self._taken else None

    def obstruction(
        self, action: str, wanted: Wanted | None, before: Sequence[Point], hidden: Spread
    ) -> Ruling:
        """The ruling on a step that could not be taken, or whose time could not be reached."""
        if wanted and (sound := [point for point in before if not point.broken]):
            return rulings.not_taken(self._stepper.chart, action, wanted, sound)
        if before and before[0].broken:
            return rulings.burdened(self._stepper, before[0])
        return rulings.halted(self._stepper.chart, hidden.halts[0][1]) if hidden.halts else rulings.ENDLESS
