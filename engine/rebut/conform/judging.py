"""Follows a trace through everything that the machine might have done while the log was not looking.

What is known after some steps is a set of points, a belief. Beliefs and the steps between them are
remembered, so they grow into a deterministic automaton, and a step that was seen before costs one lookup.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

from rebut.conform import rulings
from rebut.conform.exercise import Exercise, Origin
from rebut.conform.names import Expectation, Names, UnknownName, Wanted
from rebut.conform.rulings import Ruling
from rebut.conform.setups import set_up
from rebut.conform.stepping import CutShort, Edge, Point, Spread, Stepper
from rebut.conform.traces import ANY_ACTION, ANYWHERE, Setup, Sighting
from rebut.explore.interpreter import evaluate
from rebut.model import terms as t
from rebut.model.chart import Chart
from rebut.model.system import StepKind
from rebut.report.conformance import TraceVerdict

MOST_REMEMBERED = 300_000  # points, over all the steps between beliefs
MOST_TO_RESUME = 20_000
WIDEN = "Raise `max_states` or `timeout`."


class Window(NamedTuple):
    """A step comes `ticks` after the last one whose time is known, or unless `exact` no later than that."""

    ticks: int
    exact: bool


@dataclass(eq=False)
class Belief:
    """`ruling` is set if the step that led here diverged. With no points left, nothing more is judged.

    `gap` is set once a `bound` has hidden some explanations, after which a divergence proves nothing.
    """

    points: tuple[Point, ...] = ()
    gap: Ruling | None = None
    ruling: Ruling | None = None
    after: dict[Sighting | tuple[Sighting, Window], "Belief"] = field(default_factory=dict)
    ending: Ruling | None = None


@dataclass
class _Attempt:
    """What came of one step from some points. `reached` holds those that agree with the log."""

    reached: dict[Point, Origin] = field(default_factory=dict)
    resting: list[Point] = field(default_factory=list)
    contradicted: list[tuple[Point, Sequence[Expectation]]] = field(default_factory=list)
    halts: list[tuple[Point, Edge]] = field(default_factory=list)
    taken: list[Edge] = field(default_factory=list)


class Judge:
    def __init__(self, stepper: Stepper, *, closed_world: bool, complete: bool, hides_steps: bool) -> None:
        """Unless it `hides_steps`, a log shows every step but the urgent ones."""
        self.stepper, self.names = stepper, Names(stepper.machine)
        self.exercise = Exercise()
        self._chart = stepper.chart
        self._closed_world, self._complete, self._hides_steps = closed_world, complete, hides_steps
        self._beliefs: dict[tuple[tuple[Point, ...], Ruling | None, Ruling | None], Belief] = {}
        self._openings: dict[str, Belief] = {}
        self._remembered = 0
        self._reachable = cache(self._find_reachable)

    def open(self, setup: Setup) -> Belief:
        key = repr(setup)
        if key not in self._openings:
            self._openings[key] = self._guarded(partial(self._open, setup))
        return self._openings[key]

    def advance(self, belief: Belief, sighting: Sighting, window: Window | None = None) -> Belief:
        key = (sighting, window) if window else sighting
        if key not in belief.after:
            following = self._guarded(partial(self._advance, belief, sighting, window))
            belief.after[key] = following
        return belief.after[key]

    def close(self, belief: Belief) -> Ruling:
        """The ruling on a trace that ends here, apart from any divergence on its way."""
        if belief.ending is None:
            try:
                belief.ending = self._close(belief) if belief.points else rulings.PERMITTED
            except CutShort as cut:
                belief.ending = rulings.cut_short(str(cut), WIDEN)
        return belief.ending

    def _guarded(self, work: Callable[[], Belief]) -> Belief:
        if self._remembered > MOST_REMEMBERED:
            self._forget()
        try:
            belief = work()
        except CutShort as cut:
            belief = self._belief((), ruling=rulings.cut_short(str(cut), WIDEN))
        self._remembered += len(belief.points) + 1
        return belief

    def _forget(self) -> None:
        for belief in self._beliefs.values():
            belief.after.clear()
            self._credit(belief)
        self.exercise.forget()
        self._beliefs.clear()
        self._openings.clear()
        self._remembered = 0

    def _belief(
        self, points: Iterable[Point], gap: Ruling | None = None, ruling: Ruling | None = None
    ) -> Belief:
        if ruling and ruling.verdict is TraceVerdict.UNDERSPECIFIED and self._closed_world:
            points, ruling = (), replace(ruling, verdict=TraceVerdict.FORBIDDEN)
        key = tuple(points), gap, ruling
        return self._beliefs.setdefault(key, Belief(*key))

    def _open(self, setup: Setup) -> Belief:
        if setup == ANYWHERE:
            return self._belief(*self._anywhere(self.stepper.most_points))
        starts = self.stepper.starts()
        points, unheard = list(starts.parents), None
        if isinstance(setup, dict) and setup and points:
            given, unheard = self._expectations(setup, "")
            for state in (one for one in given if not (one.variable or one.states)):
                unheard = rulings.unknown_name(UnknownName("state", state.data, self.names.state_names))
                return self._resume(Belief(), unheard, ())
            if not (points := list(self._set_up(points, given))):
                return self._belief((), ruling=rulings.impossible_setup(given))
        attempt = _Attempt(halts=starts.halts)
        self._settle({point: Origin(point, ()) for point in points}, (), attempt)
        if self._agrees(attempt):
            return self._arrive(None, attempt, _gap(self._chart, attempt.halts), unheard)
        return self._belief((), ruling=self._divergence(attempt, "setup", Wanted(), None) or _ENDLESS)

    def _set_up(self, starts: list[Point], given: list[Expectation]) -> Iterator[Point]:
        """Where a claim needs the past, it gets each past with which the design can reach these states."""
        monitors, state_names = self.stepper.monitors, self._chart.state_names
        for start in starts:
            for configuration in set_up(self._chart, start.configuration, given):
                fresh = self.stepper.begin(configuration, start.doubt)
                pasts: list[Point] = []
                if configuration != start.configuration and any(monitor.remembers for monitor in monitors):
                    known = [one for one in self._anywhere(self.stepper.most_points)[0] if not one.broken]
                    pasts = [one for one in known if one.configuration == configuration] or [
                        one for one in known if state_names(one.configuration) == state_names(configuration)
                    ]
                now = (n for n, one in enumerate(monitors, 1) if not one.remembers)
                broken = next((n for n in now if monitors[n - 1].begin(configuration)[1] == "broken"), 0)
                yield from [fresh._replace(broken=broken, memories=one.memories) for one in pasts] or [fresh]

    def _anywhere(self, most: int) -> tuple[tuple[Point, ...], Ruling | None]:
        found = self._reachable(most)
        if isinstance(found, str):
            raise CutShort(found)
        return found

    def _find_reachable(self, most: int) -> tuple[tuple[Point, ...], Ruling | None] | str:
        """Every point, but with no claim covering it for what came before. Or else the limit that was met."""
        stepper = self.stepper
        try:
            spread = stepper.spread(stepper.starts().parents, stepper.edges, most)
        except CutShort as cut:
            return str(cut)
        points = (one._replace(covers=stepper.covers.touched(one.configuration)) for one in spread.parents)
        return tuple(dict.fromkeys(points)), _gap(self._chart, spread.halts)

    def _advance(self, belief: Belief, sighting: Sighting, window: Window | None) -> Belief:
        if not belief.points:
            return self._belief(())
        try:
            wanted = self._wanted(sighting)
            movers = (wanted and wanted.by_instance()) or dict.fromkeys(
                self.names.instances(sighting.instance) if sighting.instance else [""], wanted
            )
        except UnknownName as error:
            return self._resume(
                belief, rulings.unknown_name(error), self._expectations(sighting.observations, "")[0]
            )
        hidden = self.stepper.spread(belief.points, partial(self._unlogged, window))
        exact = window and window.exact
        before = [point for point in hidden.parents if not (window and exact) or point.spent == window.ticks]
        attempt, unheard = _Attempt(), None
        for mover, its_own in movers.items():
            given, unheard = self._expectations(sighting.observations, mover)
            self._settle(self._take(hidden, before, sighting, its_own, bool(exact), attempt), given, attempt)
        gap = belief.gap or _gap(self._chart, hidden.halts + attempt.halts)
        if self._agrees(attempt):
            return self._arrive(belief, attempt, gap, unheard)
        self._credit(belief)
        ruling = self._divergence(attempt, sighting.action, wanted or Wanted(), gap)
        ruling = ruling or self._refusal(sighting.action, wanted, before, hidden)
        edges = (edge for point in before if not point.broken for edge in self.stepper.edges(point))
        ruling = replace(ruling, possible=rulings.possible(edges, own=not (wanted and wanted.signals)))
        if ruling.verdict is not TraceVerdict.UNDERSPECIFIED:
            return self._belief((), ruling=self._covered(belief, ruling))
        return self._resume(belief, ruling, given, self.stepper.covers.about(wanted.signals) if wanted else 0)

    def _wanted(self, sighting: Sighting) -> Wanted | None:
        if not sighting.action or (sighting.action == ANY_ACTION and not self.names.knows(ANY_ACTION)):
            return None
        return self.names.action(sighting.action, sighting.instance, sighting.args)

    def _expectations(
        self, observations: dict[str, Any], near: str
    ) -> tuple[list[Expectation], Ruling | None]:
        """Those that the design has a name for, and a ruling on the first that it has not."""
        given: list[Expectation] = []
        unheard = None
        for name in sorted(observations):
            try:
                given += self.names.expectations(name, observations[name], near)
            except UnknownName as error:
                unheard = unheard or rulings.unknown_name(error)
        return given, unheard

    def _unlogged(self, window: Window | None, point: Point) -> Iterator[Edge]:
        edges = [edge for edge in self.stepper.edges(point) if self._may_hide(edge)]
        if window:
            edges = [edge for edge in edges if edge.step.kind is not StepKind.TIME]
            yield from self.stepper.waits(point, window.ticks - point.spent, edges if window.exact else None)
        yield from edges

    def _may_hide(self, edge: Edge) -> bool:
        if edge.step.kind is StepKind.EVENT:
            return False
        return self._hides_steps or edge.is_urgent or not (edge.move.label.fired or edge.step.fault)

    def _take(
        self,
        hidden: Spread,
        before: list[Point],
        sighting: Sighting,
        wanted: Wanted | None,
        on_time: bool,
        attempt: _Attempt,
    ) -> dict[Point, Origin]:
        """The points right after the logged step."""
        arrivals: dict[Point, Origin] = {}

        def arrive(target: Point, point: Point, *last: Edge) -> None:
            if (target := target._replace(spent=0) if on_time else target) not in arrivals:
                source, edges = hidden.path(point)
                arrivals[target] = Origin(source, (*edges, *last))

        for point in before:
            if not wanted:
                arrive(point, point)
            for edge in self.stepper.edges(point) if sighting.action else ():
                if wanted.matches(edge.move.label) if wanted else edge.step.kind is not StepKind.TIME:
                    attempt.taken.append(edge)
                    if edge.target:
                        arrive(edge.leads(point), point, edge)
                    else:
                        attempt.halts.append((point, edge))
        return arrivals

    def _settle(self, arrivals: dict[Point, Origin], given: Sequence[Expectation], attempt: _Attempt) -> None:
        """Runs what is urgent. If nothing was observed, the next logged step may be one of those."""
        urgent = self.stepper.spread(arrivals, self.stepper.urgent_edges)
        attempt.halts += urgent.halts
        for point in urgent.parents:
            rest = self.stepper.at_rest(point)
            if rest and not all(one.holds(rest.configuration) for one in given):
                attempt.contradicted.append((rest, given))
                continue
            arrival, edges = urgent.path(point)
            origin = Origin(arrivals[arrival].source, (*arrivals[arrival].edges, *edges))
            if rest:
                attempt.resting.append(rest)
                attempt.reached.setdefault(rest, origin)
            if not given:
                attempt.reached.setdefault(point, origin)

    @staticmethod
    def _agrees(attempt: _Attempt) -> bool:
        return any(not point.broken for point in attempt.resting)

    def _arrive(
        self, source: Belief | None, attempt: _Attempt, gap: Ruling | None, ruling: Ruling | None
    ) -> Belief:
        belief = self._belief(attempt.reached, gap, ruling)
        self.exercise.link(source, belief, attempt.reached)
        return belief

    def _divergence(
        self, attempt: _Attempt, action: str, wanted: Wanted, gap: Ruling | None
    ) -> Ruling | None:
        """The ruling on a step that could be taken, but not as the log says or not without harm."""
        if gap := gap or _gap(self._chart, attempt.halts):
            return gap
        if attempt.resting:
            return rulings.burdened(self.stepper, attempt.resting[0])
        if attempt.halts:
            return rulings.halted(self._chart, attempt.halts[0][1])
        if attempt.contradicted:
            marks = {mark for edge in attempt.taken for mark in edge.move.label.fired}
            fired = [one for one in wanted.transitions if one.mark in marks]
            return rulings.wrong_result(self._chart, action, attempt.contradicted, fired)
        return _ENDLESS if attempt.taken else None

    def _refusal(self, action: str, wanted: Wanted | None, before: list[Point], hidden: Spread) -> Ruling:
        """The ruling on a step that could not be taken, or whose time could not be reached."""
        if wanted and (sound := [point for point in before if not point.broken]):
            return rulings.not_taken(self._chart, action, wanted, sound)
        if before and before[0].broken:
            return rulings.burdened(self.stepper, before[0])
        return rulings.halted(self._chart, hidden.halts[0][1]) if hidden.halts else _ENDLESS

    def _resume(
        self, belief: Belief, ruling: Ruling, given: Sequence[Expectation], covers: int = 0
    ) -> Belief:
        """After a step of which the design says nothing, the machine may be anywhere. What follows may
        still be forbidden from everywhere, and must not hide behind the milder verdict."""
        self._credit(belief)
        if self._closed_world:
            return self._belief((), ruling=ruling)
        ruling = self._covered(belief, ruling, covers)
        with suppress(CutShort):
            points, gap = self._anywhere(min(self.stepper.most_points, MOST_TO_RESUME))
            seen = [point for point in points if all(one.holds(point.configuration) for one in given)]
            if seen and not gap and all(point.broken for point in seen):
                return self._belief((), ruling=rulings.burdened(self.stepper, seen[0]))
            return self._belief(seen, gap, ruling)
        return self._belief((), ruling=ruling)

    def _covered(self, belief: Belief, ruling: Ruling, covers: int = 0) -> Ruling:
        """An external claim that covers the trace so far comes before a milder verdict."""
        best = self._best(belief.points) or self.stepper.begin(self.stepper.machine.system.blank)
        so_far = rulings.burdened(self.stepper, best._replace(broken=0, covers=best.covers | covers))
        return so_far if so_far.verdict.precedes(ruling.verdict) else ruling

    def _best(self, points: Iterable[Point]) -> Point | None:
        resting = filter(None, map(self.stepper.at_rest, points))
        return min(resting, key=lambda point: point.burden, default=None)

    def _credit(self, belief: Belief) -> None:
        with suppress(CutShort):
            if best := self._best(belief.points):
                self.exercise.credit(belief, Origin(best, ()))

    def _close(self, belief: Belief) -> Ruling:
        if not self._complete:
            self._credit(belief)
            best = self._best(belief.points)
            return rulings.burdened(self.stepper, best) if best else _ENDLESS
        hidden = self.stepper.spread(belief.points, partial(self._unlogged, None))
        best = self._best(point for point in hidden.parents if evaluate(self._ended, point.configuration))
        if best and not best.broken:
            source, edges = hidden.path(best) if best in hidden.parents else (best, [])
            self.exercise.credit(belief, Origin(source, tuple(edges)))
            return rulings.burdened(self.stepper, best)
        self._credit(belief)
        if gap := belief.gap or _gap(self._chart, hidden.halts):
            return self._covered(belief, gap)
        if best:
            return rulings.burdened(self.stepper, best)
        edges = [edge for point in hidden.parents if not point.broken for edge in self.stepper.edges(point)]
        reason = "It stops where it cannot end without a further step."
        possible = rulings.possible(edges, own=False)
        return Ruling(TraceVerdict.FORBIDDEN, "conform.incomplete", "", reason, possible=possible)

    @cached_property
    def _ended(self) -> t.Term:
        return ended(self._chart)


_ENDLESS = rulings.cut_short("steps that never come to rest")


def ended(chart: Chart) -> t.Term:
    """A machine of a system that has no way to end serves the others, and ends when they do."""
    ways = (t.disjoin([instance.finished, *instance.endings]) for instance in chart.instances)
    each = [way for way in ways if way != t.FALSE]
    return t.disjoin([t.conjoin(each) if each else t.FALSE, *chart.endings])


def _gap(chart: Chart, halts: Iterable[tuple[Point, Edge]]) -> Ruling | None:
    for point, edge in halts:
        if not point.broken and (halt := edge.move.label.halt) and halt.kind != "range":
            return rulings.halted(chart, edge)
    return None
