"""`A refines B`: whatever can be seen of a run of A can be seen of a run of B.

What is seen is each event that both declare, and each state that both declare when it is newly active, or
is active after such an event. So a step, or a stay in a state, that only one of them has is invisible.
"""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from rebut.behaviour.exploration import Exploration
from rebut.behaviour.inquiry import Breach, watch_the_clock
from rebut.behaviour.rules import Rule
from rebut.behaviour.views import View
from rebut.explore.space import NOWHERE
from rebut.explore.traces import Run
from rebut.model.chart import Chart, State
from rebut.model.marks import call_name, qualified


class Sight(NamedTuple):
    kind: str
    name: str


class Place(NamedTuple):
    """A configuration, the states that were last seen, and what of the last step has yet to be seen."""

    number: int
    seen: frozenset[str]
    unseen: tuple[Sight, ...] = ()


def state_names(chart: Chart) -> dict[str, State]:
    """A state of a system goes by its own name too, if no other machine has one of that name."""
    states = [(instance, state) for instance in chart.instances for state in instance.root.descendants()]
    uses = Counter(state.shown for _, state in states)
    return {
        state.shown if uses[state.shown] == 1 else qualified(one.name, state.shown): state
        for one, state in states
    }


def event_names(chart: Chart) -> dict[str, str]:
    """Likewise for events and faults, by the family of their signals."""
    families = {one.signal.family: one.signal.name for one in chart.stimuli}
    uses = Counter(families.values())
    return {family: name if uses[name] == 1 else family for family, name in families.items()}


def shared_names(a: Chart, b: Chart) -> tuple[set[str], set[str]]:
    return state_names(a).keys() & state_names(b).keys(), {*event_names(a).values()} & {
        *event_names(b).values()
    }


class Watcher:
    """The runs of one machine, as far as the other has names for them."""

    def __init__(self, view: View, other: Chart) -> None:
        self.view, chart = view, view.exploration.chart
        states, events = shared_names(chart, other)
        self._states = {name: state for name, state in state_names(chart).items() if name in states}
        depths = {
            name: (len(state.path), len(state_names(other)[name].path))
            for name, state in self._states.items()
        }
        self._order = sorted(self._states, key=lambda name: (sum(depths[name]), name))
        self._events = {family: name for family, name in event_names(chart).items() if name in events}
        self.moves = cache(self._moves)

    def starts(self) -> list[Place]:
        return [self._arrive(number, frozenset(), ()) for number in np.flatnonzero(self.view.starts).tolist()]

    def _moves(self, number: int, seen: frozenset[str]) -> list[tuple[int, Place]]:
        graph, moves = self.view.graph, []
        for edge in graph.edges_from(number):
            if self.view.taken[edge] and (target := int(graph.targets[edge])) != NOWHERE:
                signal = graph.label(edge).step.signal
                if signal and signal.family in self._events:
                    event = Sight("event", call_name(self._events[signal.family], signal.arguments))
                    moves.append((edge, self._arrive(target, frozenset(), (event,))))
                else:
                    moves.append((edge, self._arrive(target, seen, ())))
        return moves

    def _arrive(self, number: int, seen: frozenset[str], sights: tuple[Sight, ...]) -> Place:
        configuration = self.view.exploration.space.configurations[number]
        active = [name for name in self._order if self._states[name].is_active(configuration)]
        new = tuple(Sight("state", name) for name in active if name not in seen)
        return Place(number, frozenset(active) if new else seen, sights + new)

    def closure(self, places: Iterable[Place]) -> frozenset[Place]:
        """With everywhere that it can get to before anything more is seen."""
        found = set(places)
        queue = deque(found)
        while queue:
            if not (place := queue.popleft()).unseen:
                new = {after for _, after in self.moves(place.number, place.seen)} - found
                found |= new
                queue += new
        return frozenset(found)


def seek_difference(concrete: Exploration, abstract: Exploration, rule: Rule) -> Breach | None:
    """A shortest run of `concrete` that `abstract` cannot match.

    Doubt cuts the other way for `abstract`: to fail, not even its doubtful steps may match the run.
    """
    ours = Watcher(concrete.view(rule), abstract.chart)
    theirs = Watcher(abstract.view(replace(rule, doubtful_runs=rule.doubtful_exits)), concrete.chart)
    unseen = theirs.view.unseen_after(theirs.view.taken)

    @cache
    def follow(places: frozenset[Place], sight: Sight) -> frozenset[Place] | None:
        """None where it may have matched in what the search did not see."""
        if rule.doubtful_exits and any(unseen[place.number] and not place.unseen for place in places):
            return None
        return theirs.closure(
            place._replace(unseen=place.unseen[1:]) for place in places if place.unseen[:1] == (sight,)
        )

    start = theirs.closure(theirs.starts())
    if rule.doubtful_exits and not abstract.space.expanded:
        return None  # it may have other starts
    queue: deque[tuple[Place, frozenset[Place], Run]] = deque(
        (place, start, Run(place.number)) for place in ours.starts()
    )
    visited = set()
    while queue:
        watch_the_clock(ours.view)
        place, matches, run = queue.popleft()
        for sight in place.unseen:
            if (after := follow(matches, sight)) is None:
                break
            if not (matches := after):
                return _breach(run, sight, abstract)
        else:
            if (key := (place.number, place.seen, matches)) not in visited:
                visited.add(key)
                queue += _onward(ours, place, matches, run)
    return None


def _onward(
    ours: Watcher, place: Place, matches: frozenset[Place], run: Run
) -> Iterator[tuple[Place, frozenset[Place], Run]]:
    for edge, after in ours.moves(place.number, place.seen):
        yield after, matches, run.then(*ours.view.exploration.hops([edge]))


def _breach(run: Run, sight: Sight, abstract: Exploration) -> Breach:
    name = abstract.chart.name
    deed = f"take `{sight.name}`" if sight.kind == "event" else f"be in `{sight.name}`"
    return Breach(
        run,
        f"{name} cannot {deed} where this run does",
        f"Remove this run, or allow it in {name}.",
        at_bound=bool(abstract.bounds),
    )
