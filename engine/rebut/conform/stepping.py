"""A machine run one step at a time, with its claims in tow and a clock that can be set."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

from rebut.conform.monitors import RETIRED, Covers, Memory, Status, monitors
from rebut.explore import interpreter
from rebut.explore.limits import DEFAULT_MAX_STATES, Limits
from rebut.explore.traces import Move
from rebut.lang.machines import Machine
from rebut.model import terms as t
from rebut.model.chart import Chart
from rebut.model.marks import OUTRANKED
from rebut.model.programs import Assign, Pick, joined, when
from rebut.model.system import Configuration, Label, Step, StepKind

MOST_POINTS = 100_000  # in one search, unless `max_states` says otherwise
EDGES_KEPT = 50_000
OUTRANKING = "whether an urgent transition is enabled"


class Point(NamedTuple):
    """Where a run has got to, and what it has incurred on the way.

    `broken` counts from 1 among the monitors, `covers` is a mask of `Covers`, and `doubt` is the first
    unknown that it rested on. `spent` is the ticks since the last step whose time is known.
    """

    broken: int
    covers: int
    doubt: str
    configuration: Configuration
    memories: tuple[Memory, ...]
    spent: int = 0

    @property
    def burden(self) -> tuple[bool, int, bool]:
        """The less, the better an explanation the run is."""
        return bool(self.broken), self.covers, bool(self.doubt)


class Edge(NamedTuple):
    """`target` holds only what this step incurs. It is None where the step halted."""

    move: Move
    target: Point | None

    @property
    def step(self) -> Step:
        return self.move.label.step

    @property
    def is_urgent(self) -> bool:
        return self.step.is_hurried

    def leads(self, source: Point) -> Point:
        assert self.target
        broken, covers, doubt, configuration, memories, spent = self.target
        if broken := source.broken or broken:
            return Point(broken, 0, "", configuration, (RETIRED,) * len(memories), source.spent + spent)
        covers |= source.covers
        return Point(0, covers, source.doubt or doubt, configuration, memories, source.spent + spent)


class CutShort(Exception):
    """Its text names the limit that a search met."""


@dataclass
class Spread:
    """The points that a search found, nearest first, each with the way that it was first reached."""

    parents: dict[Point, tuple[Point, Edge] | None]
    halts: list[tuple[Point, Edge]] = field(default_factory=list)

    def path(self, point: Point) -> tuple[Point, list[Edge]]:
        edges = []
        while parent := self.parents[point]:
            point, edge = parent
            edges.append(edge)
        return point, edges[::-1]


Onward = Callable[[Point], Iterable[Edge]]


class Stepper:
    def __init__(self, machine: Machine, limits: Limits) -> None:
        self.machine, self.chart, self.limits = machine, machine.chart, limits
        self.timers = self.chart.timers
        self._wait = _waiting(self.chart)
        waiting = replace(machine.system, steps=(*machine.system.steps, self._wait))
        self.monitors = list(monitors(self.chart, waiting, machine.claims))
        self.covers = Covers(machine.claims)
        self.most_points = MOST_POINTS if limits.max_states == DEFAULT_MAX_STATES else limits.max_states
        self.explored = 0
        self._has_urgency = any(step.is_hurried for step in machine.system.steps)
        self._edges = lru_cache(EDGES_KEPT)(self._find_edges)

    @property
    def minds_time(self) -> bool:
        return bool(self.timers) or any(m.goal.kind == "leadsto" and m.goal.limit for m in self.monitors)

    def starts(self) -> Spread:
        spread = Spread({})
        for label, configuration, choices in interpreter.initial(self.machine.system, self.pulse):
            if configuration is None:
                blank = self.machine.system.blank
                spread.halts.append(
                    (Point(0, 0, "", blank, ()), Edge(Move(blank, label, None, choices), None))
                )
            else:
                spread.parents[self.begin(configuration, _doubt(label))] = None
                self._check_size(spread, self.most_points)
        return spread

    def begin(self, configuration: Configuration, doubt: str = "") -> Point:
        results = [monitor.begin(configuration) for monitor in self.monitors]
        return self._point(configuration, results, self.covers.touched(configuration), doubt)

    def edges(self, point: Point) -> tuple[Edge, ...]:
        return self._edges(point.configuration, point.memories)

    def urgent_edges(self, point: Point) -> list[Edge]:
        return [edge for edge in self.edges(point) if edge.is_urgent] if self._has_urgency else []

    def at_rest(self, point: Point) -> Point | None:
        """The point as an observer could see it, or None if something urgent is sure to happen first."""
        urgent = self.urgent_edges(point)
        if any(all(doubt is OUTRANKED for doubt in edge.move.label.doubts) for edge in urgent):
            return None
        if urgent and not (point.doubt or point.broken):
            return point._replace(doubt=_doubt(urgent[0].move.label))
        return point

    def best(self, points: Iterable[Point]) -> Point | None:
        """The best explanation among those that are at rest."""
        return min(filter(None, map(self.at_rest, points)), key=lambda point: point.burden, default=None)

    def is_due(self, point: Point) -> bool:
        """Whether a timer must fire or lapse before any more time passes."""
        return any(point.configuration[one.slot.index] == 1 and not one.patient for one in self.timers)

    def waits(self, point: Point, most: int, others: Iterable[Edge] | None) -> Iterator[Edge]:
        """Lets up to `most` ticks pass, but never past a moment at which something new could happen.

        `others` are the steps that might be taken meanwhile. Without them every tick counts.
        """
        if most <= 0 or self.is_due(point) or not (rest := self.at_rest(point)):
            return
        leaps = others is not None and not any(map(self._is_worth_delaying, others))
        ticks = min([most, *self._changes(point.configuration)]) if leaps else 1
        run = interpreter.Run(point.configuration, [ticks])
        run.execute(self._wait.body)
        edge = self._edge(
            Move(point.configuration, Label(self._wait), tuple(run.slots), (ticks,)), point.memories
        )
        assert edge.target
        yield Edge(edge.move, edge.target._replace(spent=ticks, doubt=rest.doubt or edge.target.doubt))

    def spread(self, sources: Iterable[Point], onward: Onward, most: int | None = None) -> Spread:
        spread = Spread(dict.fromkeys(sources))
        for _ in self.explore(spread, onward, most):
            pass
        return spread

    def explore(self, spread: Spread, onward: Onward, most: int | None = None) -> Iterator[Point]:
        """Grows `spread` breadth first, and gives each point before it goes on from there."""
        queue = list(spread.parents)
        for point in queue:
            yield point
            self.explored += 1
            self.pulse()
            for edge in onward(point):
                if edge.target is None:
                    spread.halts.append((point, edge))
                elif (target := edge.leads(point)) not in spread.parents:
                    spread.parents[target] = point, edge
                    queue.append(target)
                    self._check_size(spread, most or self.most_points)

    def _check_size(self, spread: Spread, most: int) -> None:
        if len(spread.parents) > most:
            raise CutShort(f"the limit of {most:,} states")

    def pulse(self) -> None:
        if self.limits.out_of_time:
            raise CutShort("the time limit")

    def _find_edges(self, configuration: Configuration, memories: tuple[Memory, ...]) -> tuple[Edge, ...]:
        edges = []
        for label, after, choices in interpreter.successors(self.machine.system, configuration, self.pulse):
            edges.append(self._edge(Move(configuration, label, after, choices), memories))
            if len(edges) > max(self.most_points, MOST_POINTS):
                raise CutShort(f"the limit of {len(edges) - 1:,} steps from one state")
        return tuple(edges)

    def _edge(self, move: Move, memories: tuple[Memory, ...]) -> Edge:
        label, after = move.label, move.after
        if after is None:
            return Edge(move, None)
        results = [
            monitor.follow(move, memory) for monitor, memory in zip(self.monitors, memories, strict=True)
        ]
        return Edge(move, self._point(after, results, self.covers.touched(after, label), _doubt(label)))

    def _point(
        self, configuration: Configuration, results: list[tuple[Memory, Status]], covers: int, doubt: str
    ) -> Point:
        statuses = [status for _, status in results]
        if "undecided" in statuses and not doubt:
            doubt = f"whether {self.monitors[statuses.index('undecided')].claim.id} holds"
        broken = statuses.index("broken") + 1 if "broken" in statuses else 0
        return Point(broken, covers, doubt, configuration, tuple(memory for memory, _ in results))

    def _changes(self, configuration: Configuration) -> Iterator[int]:
        """For each running timer, the ticks until it opens or is due."""
        for timer in self.timers:
            if (left := configuration[timer.slot.index] - 1) > 0:
                until_open = left - (timer.deadline - timer.opens)
                yield until_open if until_open > 0 else left

    def _is_worth_delaying(self, edge: Edge) -> bool:
        """When a step is taken matters only if it starts a timer, or sets off something urgent that may."""
        if edge.target is None:
            return False
        after = edge.target.configuration
        written = (one for one in self.timers if after[one.slot.index] == one.deadline + 1)
        return any(written) or bool(self.urgent_edges(edge.target))


def _waiting(chart: Chart) -> Step:
    """Time passing, by as many ticks as its one choice says, whether or not a timer runs."""
    slots = [timer.slot for timer in chart.timers]
    countdowns = (
        when(t.apply(">", one, 1), [Assign(one, t.apply("-", one, chart.elapsed))]) for one in slots
    )
    return Step("time", (Pick(chart.elapsed), *joined(countdowns)), StepKind.TIME)


def _doubt(label: Label) -> str:
    texts = [f'`unknown("{doubt.text}")`' for doubt in label.doubts if doubt is not OUTRANKED]
    return texts[0] if texts else OUTRANKING if label.doubts else ""
