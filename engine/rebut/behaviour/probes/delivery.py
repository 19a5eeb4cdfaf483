"""`idempotent` and `commute`: what is left once events have been delivered and the machine has settled."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np

from rebut.behaviour.inquiry import Breach, Inquiry, watch_the_clock
from rebut.behaviour.views import View
from rebut.explore.space import NOWHERE, Mask
from rebut.explore.traces import Run, changes
from rebut.model.chart import Happening
from rebut.model.system import Configuration, Label, StepKind
from rebut.model.types import show_data
from rebut.report.wording import listing

Rest = frozenset[Configuration]
"""Where a machine comes to rest: one configuration, or those that its own steps keep going round."""


@dataclass(frozen=True)
class Outcomes:
    """Each place of rest, with a configuration in it. They are `doubtful` or `cut` if a way there is."""

    rests: dict[Rest, int]
    doubtful: bool = False
    cut: bool = False

    def __or__(self, other: "Outcomes") -> "Outcomes":
        return Outcomes(other.rests | self.rests, self.doubtful or other.doubtful, self.cut or other.cut)


class Settling:
    """Follows some of a machine's own steps until they lead nowhere new."""

    def __init__(self, view: View, settles: Callable[[Label], bool]) -> None:
        self.view, self.graph, self.space = view, view.graph, view.exploration.space
        self.edges = self.graph.edges(settles)
        self._components = self.graph.components(self.edges)
        crossing = self._components[self.graph.sources] != self._components[self.graph.targets]
        restless = self.graph.left_by(self.edges & (crossing | self.graph.halted))
        self._at_rest = ~self.graph.only(self._components[restless])[self._components]
        chart = view.exploration.chart
        # Timers and the tallies of faults are bookkeeping, and no part of an outcome.
        kept = {*chart.variables, *(instance.states_variable for instance in chart.instances)}
        self._cells = [slot.index for slot in chart.memory.slots if slot.variable in kept]
        self.after = cache(self._after)

    def _after(self, start: int) -> Outcomes:
        watch_the_clock(self.view)
        seen, queue, doubtful, cut = {start}, deque([start]), False, False
        resting: dict[int, list[int]] = {}
        while queue:
            here = queue.popleft()
            cut |= here >= self.space.expanded
            if self._at_rest[here]:
                resting.setdefault(int(self._components[here]), []).append(here)
            for edge in filter(self.edges.__getitem__, self.graph.edges_from(here)):
                doubtful |= bool(self.graph.label(edge).doubts)
                cut |= (target := int(self.graph.targets[edge])) == NOWHERE
                if target != NOWHERE and target not in seen:
                    seen.add(target)
                    queue.append(target)
        return Outcomes(
            {frozenset(map(self._essence, rest)): rest[0] for rest in resting.values()}, doubtful, cut
        )

    def _essence(self, number: int) -> Configuration:
        configuration = self.space.configurations[number]
        return tuple(configuration[cell] for cell in self._cells)

    def deliver(self, source: int, event: Mask) -> Outcomes:
        """An event that nothing surely takes may leave things as they are."""
        edges = [edge for edge in self.graph.edges_from(source) if event[edge]]
        doubts = [bool(self.graph.label(edge).doubts) for edge in edges]
        outcomes = Outcomes({}, any(doubts), source >= self.space.expanded)
        for edge in edges:
            target = int(self.graph.targets[edge])
            outcomes |= Outcomes({}, cut=True) if target == NOWHERE else self.after(target)
        return outcomes | self.after(source) if all(doubts) else outcomes

    def extended(self, run: Run, event: Mask, end: int | None = None) -> Run:
        """`run`, then the event if anything takes it, then the way to `end` or else to any place of rest."""
        goal = self._at_rest if end is None else self.graph.only(end)
        first = [
            edge for edge in self.graph.edges_from(run.end) if event[edge] and not self.graph.halted[edge]
        ]
        onward = self.graph.path(self.graph.only(self.graph.targets[first]), goal, self.edges)
        if onward is None:
            return run
        taken = next(edge for edge in first if self.graph.targets[edge] == onward[0])
        return run.then(*self.view.exploration.hops([taken, *onward[1]]))

    def is_breach(self, outcomes: Outcomes, allowed: Outcomes) -> bool:
        """Whether, as the rule reads them, `outcomes` has one that `allowed` lacks."""
        both = outcomes | allowed
        if both.cut or (both.doubtful and len(both.rests) > 1):
            return not self.view.rule.doubtful_exits
        return not outcomes.rests.keys() <= allowed.rests.keys()

    def difference(self, outcomes: Outcomes, allowed: Outcomes) -> tuple[int | None, tuple[str, ...]]:
        """A configuration that only `outcomes` leads to, and how it differs from what was allowed."""
        end = next((number for rest, number in outcomes.rests.items() if rest not in allowed.rests), None)
        if end is None or not allowed.rests:
            return end, ()
        chart = self.view.exploration.chart
        got, other = (
            self.space.configurations[number] for number in (end, next(iter(allowed.rests.values())))
        )
        ours, theirs = changes(chart, other, got), changes(chart, got, other)
        said = [f"{name} = {show_data(ours[name])}, not {show_data(theirs[name])}" for name in ours]
        if chart.state_names(got) != chart.state_names(other):
            said.append(
                f"it rests in {listing(chart.state_names(got))}, not {listing(chart.state_names(other))}"
            )
        return end, tuple(said)


def _is_urgent(label: Label) -> bool:
    return label.step.kind is StepKind.OWN and label.step.is_hurried


def _is_own(label: Label) -> bool:
    return label.step.kind in (StepKind.OWN, StepKind.TIME)


def _each(view: View, happening: Happening) -> Iterator[tuple[str, Mask]]:
    """The edges for each value of an event's or an action's parameters."""
    for single in happening.singles():
        yield single.name, view.graph.edges(single.matches) & view.graph.edges(view.allows_fault)


def seek_harmful_replay(inquiry: Inquiry, view: View) -> Breach | None:
    """A second delivery, at once or after any of the machine's own steps, that makes a new outcome."""
    settlings = (Settling(view, _is_urgent), Settling(view, _is_own))
    trials = product(settlings, _each(view, inquiry.goal.happenings[0]))
    return next(filter(None, (_harmful_replay(settling, *event) for settling, event in trials)), None)


def _harmful_replay(settling: Settling, name: str, event: Mask) -> Breach | None:
    view, graph = settling.view, settling.graph
    firsts = event & view.taken & view.reachable[graph.sources] & ~graph.halted
    meanwhile = settling.edges & view.taken
    since = graph.forward(graph.only(graph.targets[firsts]), meanwhile)
    for source in np.flatnonzero(since & graph.left_by(event)).tolist():
        twice, once = settling.deliver(source, event), settling.after(source)
        if settling.is_breach(twice, once):
            run = view.run_along(firsts & graph.backward(graph.only(source), meanwhile)[graph.targets])
            assert run
            between = graph.path(graph.only(run.end), graph.only(source), meanwhile)
            assert between
            end, because = settling.difference(twice, once)
            run = settling.extended(run.then(*view.exploration.hops(between[1])), event, end)
            remedy = f"Record `{name}` in the same step as its effect, and ignore a repeat."
            return Breach(run, f"a second `{name}` changes the outcome", remedy, because, (twice | once).cut)
    return None


def _races(inquiry: Inquiry, view: View) -> Iterator[tuple[int, tuple[str, Mask], tuple[str, Mask]]]:
    """Each configuration in which both can be taken."""
    first, second = (list(_each(view, happening)) for happening in inquiry.goal.happenings)
    for a, b in product(first, second):
        if a[0] != b[0]:
            both = (
                view.graph.left_by(a[1] & view.taken) & view.graph.left_by(b[1] & view.taken) & view.reachable
            )
            yield from ((source, a, b) for source in np.flatnonzero(both).tolist())


def seek_race(inquiry: Inquiry, view: View) -> Breach | None:
    settling = Settling(view, _is_urgent)

    def in_turn(source: int, first: Mask, second: Mask) -> Outcomes:
        middle = settling.deliver(source, first)
        outcomes = Outcomes({}, middle.doubtful, middle.cut)
        for number in middle.rests.values():
            outcomes |= settling.deliver(number, second)
        return outcomes

    for source, *pair in _races(inquiry, view):
        for (a, first), (b, second) in (pair, pair[::-1]):
            this_way, that_way = in_turn(source, first, second), in_turn(source, second, first)
            if settling.is_breach(this_way, that_way):
                run = view.run_to(view.graph.only(source))
                assert run
                end, because = settling.difference(this_way, that_way)
                middles = settling.deliver(source, first).rests.values()
                middle = next((m for m in middles if end in settling.deliver(m, second).rests.values()), None)
                run = settling.extended(settling.extended(run, first, middle), second, end)
                how = f"`{a}` then `{b}` ends otherwise than `{b}` then `{a}`"
                remedy = "Make the outcome the same in both orders, or make one wait for the other."
                return Breach(run, how, remedy, because, (this_way | that_way).cut)
    return None


def is_ever_delivered(inquiry: Inquiry, view: View) -> bool:
    return any(map(inquiry.goal.happenings[0].matches, view.exploration.labels))


def ever_race(inquiry: Inquiry, view: View) -> bool:
    return next(_races(inquiry, view), None) is not None
