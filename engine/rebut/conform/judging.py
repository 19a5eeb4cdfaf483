"""Follows a trace through everything that the machine might have done while the log was not looking.

What is known after some steps is a set of points, a belief. Beliefs and the steps between them are
remembered, so they grow into a deterministic automaton, and a step that was seen before costs one lookup.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from math import inf
from typing import Any, NamedTuple

from rebut.conform import rulings
from rebut.conform.attempts import Attempt
from rebut.conform.exercise import Exercise, Needs, Origin
from rebut.conform.names import Expectation, Names, UnknownName
from rebut.conform.rulings import Ruling
from rebut.conform.setups import Setups
from rebut.conform.stepping import CutShort, Edge, Point, Spread, Stepper
from rebut.conform.traces import ANY_ACTION, ANYWHERE, Setup, Sighting
from rebut.conform.wanted import Wanted
from rebut.explore.interpreter import evaluate
from rebut.model import terms as t
from rebut.model.chart import Chart
from rebut.model.system import StepKind
from rebut.report.conformance import TraceVerdict

MOST_REMEMBERED = 300_000  # points, over all the steps between beliefs
MOST_TO_RESUME = 20_000
MOST_MOMENTS = 16  # at which something may happen, in one search of a wait
WIDEN = "Raise `max_states` or `timeout`, or give a `mapping` a coarser `resolution`."

_NOTHING = Sighting()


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
    needs: Needs = field(default_factory=dict)
    after: dict[Sighting | tuple[Sighting, Window], "Belief"] = field(default_factory=dict)
    ending: Ruling | None = None
    too_long: float = inf  # the shortest wait from here that had to be split
    cut_short: dict[Window | None, str] = field(default_factory=dict)  # whatever step comes next


class Judge:
    def __init__(self, stepper: Stepper, *, closed_world: bool, complete: bool, hides_steps: bool) -> None:
        """Unless it `hides_steps`, a log shows every step but the urgent ones."""
        self.stepper, self.names, self.exercise = stepper, Names(stepper.machine), Exercise()
        self._chart, self._setups = stepper.chart, Setups(stepper)
        self._closed_world, self._complete, self._hides_steps = closed_world, complete, hides_steps
        self._beliefs: dict[Hashable, Belief] = {}
        self._openings: dict[str, Belief] = {}
        self._remembered = self._allowance = 0

    def open(self, setup: Setup) -> Belief:
        key = repr(setup)
        if key not in self._openings:
            self._openings[key] = self._guarded(partial(self._open, setup), Belief())
        return self._openings[key]

    def advance(self, belief: Belief, sighting: Sighting, window: Window | None = None) -> Belief:
        self._allowance = self.stepper.explored + 3 * self.stepper.most_points
        return self._following(belief, sighting, window)

    def close(self, belief: Belief) -> Ruling:
        """The ruling on a trace that ends here, apart from any divergence on its way."""
        if belief.ending is None:
            try:
                belief.ending = self._close(belief) if belief.points else rulings.PERMITTED
            except CutShort as cut:
                belief.ending = self._cut_short(belief, cut)
        return belief.ending

    def _following(self, belief: Belief, sighting: Sighting, window: Window | None) -> Belief:
        key = (sighting, window) if window else sighting
        if key not in belief.after:
            belief.after[key] = self._guarded(partial(self._advance, belief, sighting, window), belief)
        return belief.after[key]

    def _guarded(self, work: Callable[[], Belief], source: Belief) -> Belief:
        if self._remembered > MOST_REMEMBERED:
            self._forget()
        try:
            belief = work()
        except CutShort as cut:
            belief = self._belief((), ruling=self._cut_short(source, cut))
        self._remembered += len(belief.points) + 1
        return belief

    def _cut_short(self, belief: Belief, cut: CutShort) -> Ruling:
        ruling = rulings.cut_short(str(cut), WIDEN)
        with suppress(CutShort):
            return self._covered(belief, ruling)
        return ruling

    def _forget(self) -> None:
        for belief in self._beliefs.values():
            belief.after.clear()
        self._beliefs.clear()
        self._openings.clear()
        self._remembered = 0

    def _belief(
        self,
        points: Iterable[Point],
        gap: Ruling | None = None,
        ruling: Ruling | None = None,
        needs: Needs | None = None,
    ) -> Belief:
        if ruling and ruling.verdict is TraceVerdict.UNDERSPECIFIED and self._closed_world:
            points, ruling = (), replace(ruling, verdict=TraceVerdict.FORBIDDEN)
        belief = Belief(tuple(points), gap, ruling, needs or {})
        return self._beliefs.setdefault((belief.points, gap, ruling, *belief.needs.items()), belief)

    def _open(self, setup: Setup) -> Belief:
        if setup == ANYWHERE:
            return self._belief(*self._setups.anywhere(self.stepper.most_points))
        starts = self.stepper.starts()
        points, unheard = list(starts.parents), None
        if isinstance(setup, dict) and setup and points:
            given, unheard = self._expectations(setup, "")
            if strange := [one.data for one in given if not (one.variable or one.states)]:
                error = UnknownName("state", strange[0], self.names.state_names)
                return self._resume(Belief(), rulings.unknown_name(error), ())
            if not (points := [one for start in points for one in self._setups.described(start, given)]):
                return self._belief((), ruling=rulings.impossible_setup(given))
        attempt = Attempt(self.stepper)
        attempt.halts += starts.halts
        attempt.settle({point: Origin(point, ()) for point in points}, ())
        gap = rulings.gap(self._chart, attempt.halts)
        if attempt.agrees:
            return self._arrive(Belief(), attempt, gap, unheard)
        return self._belief((), ruling=gap or attempt.divergence("setup", None) or rulings.ENDLESS)

    def _advance(self, belief: Belief, sighting: Sighting, window: Window | None) -> Belief:
        """A wait with too many moments in it is split at a power of two, and those parts soon repeat."""
        if not belief.points:
            return self._belief(())
        if window in belief.cut_short:
            raise CutShort(belief.cut_short[window])
        try:
            hidden = self._meanwhile(belief, window)
        except CutShort as cut:
            belief.cut_short[window] = str(cut)
            raise
        if hidden:
            return self._take(belief, sighting, window, hidden)
        assert window
        if self.stepper.explored > self._allowance:
            raise CutShort(f"the limit of {self.stepper.most_points:,} states")
        first = 1 << (window.ticks - 1).bit_length() - 1
        midway = self._following(belief, _NOTHING, Window(first, True))
        return (
            midway if midway.ruling else self._following(midway, sighting, Window(window.ticks - first, True))
        )

    def _meanwhile(self, belief: Belief, window: Window | None) -> Spread | None:
        """Where unlogged steps may lead. None if the wait should be split."""
        divisible = window and window.exact and not any(point.spent for point in belief.points)
        ticks = window.ticks if window and divisible else 0
        if ticks >= belief.too_long:
            return None
        hidden, moments = Spread(dict.fromkeys(belief.points)), set()
        for point in self.stepper.explore(hidden, partial(self._unlogged, window)):
            moments.add(point.spent)
            if ticks and len(moments) > MOST_MOMENTS:
                belief.too_long = ticks
                return None
        return hidden

    def _take(self, belief: Belief, sighting: Sighting, window: Window | None, hidden: Spread) -> Belief:
        try:
            wanted, movers = self._meaning(sighting)
        except UnknownName as error:
            return self._resume(
                belief, rulings.unknown_name(error), self._expectations(sighting.observations, "")[0]
            )
        due = window.ticks if window and window.exact else None
        before = [point for point in hidden.parents if due in (None, point.spent)]
        attempt = Attempt(self.stepper)
        for mover, its_own in movers.items():
            given, unheard = self._expectations(sighting.observations, mover)
            arrivals = attempt.take(hidden, before, sighting.action, its_own)
            attempt.settle(
                {one._replace(spent=0) if due else one: way for one, way in arrivals.items()}, given
            )
        gap = belief.gap or rulings.gap(self._chart, hidden.halts + attempt.halts)
        if attempt.agrees:
            return self._arrive(belief, attempt, gap, unheard)
        self._credit(belief)
        ruling = gap or attempt.divergence(sighting.action, wanted)
        ruling = ruling or attempt.obstruction(sighting.action, wanted, before, hidden)
        ruling = replace(
            ruling, possible=rulings.possible(self._edges(before), own=not (wanted and wanted.signals))
        )
        if ruling.verdict is not TraceVerdict.UNDERSPECIFIED:
            return self._belief((), ruling=self._covered(belief, ruling))
        return self._resume(belief, ruling, given, self.stepper.covers.about(wanted.signals) if wanted else 0)

    def _meaning(self, sighting: Sighting) -> tuple[Wanted | None, dict[str, Wanted | None]]:
        """The steps that are meant, and those of each instance apart, whose names the observations use."""
        action, instance, wanted = sighting.action, sighting.instance, None
        if action and (action != ANY_ACTION or self.names.knows(action)):
            wanted = self.names.action(action, instance, sighting.args)
            if wanted.transitions:
                return wanted, dict(wanted.by_instance())
        return wanted, dict.fromkeys(self.names.instances(instance) if instance else [""], wanted)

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

    def _edges(self, points: Iterable[Point]) -> Iterator[Edge]:
        return (edge for point in points if not point.broken for edge in self.stepper.edges(point))

    def _arrive(self, source: Belief, attempt: Attempt, gap: Ruling | None, ruling: Ruling | None) -> Belief:
        return self._belief(attempt.reached, gap, ruling, self.exercise.follow(source.needs, attempt.reached))

    def _resume(
        self, belief: Belief, ruling: Ruling, given: Sequence[Expectation], covers: int = 0
    ) -> Belief:
        """After a step of which the design says nothing, the machine may be anywhere.

        What follows may still be forbidden from everywhere, and must not hide behind the milder verdict.
        """
        self._credit(belief)
        if self._closed_world:
            return self._belief((), ruling=ruling)
        ruling = self._covered(belief, ruling, covers)
        with suppress(CutShort):
            points, gap = self._setups.anywhere(min(self.stepper.most_points, MOST_TO_RESUME))
            seen = [point for point in points if all(one.holds(point.configuration) for one in given)]
            if seen and not gap and all(point.broken for point in seen):
                return self._belief((), ruling=rulings.burdened(self.stepper, seen[0]))
            return self._belief(seen or points, gap, ruling)
        return self._belief((), ruling=ruling)

    def _covered(self, belief: Belief, ruling: Ruling, covers: int = 0) -> Ruling:
        """An external claim that covers the trace so far comes before a milder verdict."""
        best = self.stepper.best(belief.points) or self.stepper.begin(self.stepper.machine.system.blank)
        so_far = rulings.burdened(self.stepper, best._replace(broken=0, covers=best.covers | covers))
        return so_far if so_far.verdict.precedes(ruling.verdict) else ruling

    def _credit(self, belief: Belief) -> None:
        with suppress(CutShort):
            if best := self.stepper.best(belief.points):
                self.exercise.credit(belief.needs, Origin(best, ()))

    def _close(self, belief: Belief) -> Ruling:
        if self._complete:
            return self._complete_it(belief)
        self._credit(belief)
        best = self.stepper.best(belief.points)
        return rulings.burdened(self.stepper, best) if best else rulings.ENDLESS

    def _complete_it(self, belief: Belief) -> Ruling:
        hidden, over = self.stepper.spread(belief.points, partial(self._unlogged, None)), ended(self._chart)
        best = self.stepper.best(point for point in hidden.parents if evaluate(over, point.configuration))
        if best and not best.broken:
            source, edges = hidden.path(best) if best in hidden.parents else (best, [])
            self.exercise.credit(belief.needs, Origin(source, tuple(edges)))
            return rulings.burdened(self.stepper, best)
        self._credit(belief)
        if gap := belief.gap or rulings.gap(self._chart, hidden.halts):
            return self._covered(belief, gap)
        if best:
            return rulings.burdened(self.stepper, best)
        reason = "It stops where it cannot end without a further step."
        possible = rulings.possible(self._edges(hidden.parents), own=False)
        return Ruling(TraceVerdict.FORBIDDEN, "conform.incomplete", "", reason, possible=possible)


def ended(chart: Chart) -> t.Term:
    """A machine of a system that has no way to end serves the others, and ends when they do."""
    ways = (t.disjoin([instance.finished, *instance.endings]) for instance in chart.instances)
    each = [way for way in ways if way != t.FALSE]
    return t.disjoin([t.conjoin(each) if each else t.FALSE, *chart.endings])
