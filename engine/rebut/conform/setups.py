"""Where a trace begins if not at the start. What a `setup` leaves out is as it is there."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from rebut.conform import rulings
from rebut.conform.names import Expectation
from rebut.conform.stepping import CutShort, Point, Stepper
from rebut.model.chart import Chart, History, Instance, State
from rebut.model.system import Configuration
from rebut.model.terms import Slot


class Reachable(NamedTuple):
    points: tuple[Point, ...]
    gap: rulings.Ruling | None


class Setups:
    def __init__(self, stepper: Stepper) -> None:
        self._stepper = stepper
        self._found: dict[int, Reachable | str] = {}

    def anywhere(self, most: int) -> Reachable:
        """Every point, with no claim covering it for what came before. A limit that is met is met once."""
        stepper = self._stepper
        if most not in self._found:
            try:
                spread = stepper.spread(stepper.starts().parents, stepper.edges, most)
            except CutShort as cut:
                self._found[most] = str(cut)
            else:
                points = (
                    one._replace(covers=stepper.covers.touched(one.configuration)) for one in spread.parents
                )
                self._found[most] = Reachable(
                    tuple(dict.fromkeys(points)), rulings.gap(stepper.chart, spread.halts)
                )
        if isinstance(found := self._found[most], str):
            raise CutShort(found)
        return found

    def described(self, start: Point, given: Sequence[Expectation]) -> Iterator[Point]:
        """Where a claim needs the past, it gets each past with which the design can reach these states."""
        monitors = self._stepper.monitors
        for configuration in _set_up(self._stepper.chart, start.configuration, given):
            fresh = self._stepper.begin(configuration, start.doubt)
            in_mid_run = configuration != start.configuration and any(one.remembers for one in monitors)
            pasts = self._pasts(configuration) if in_mid_run else []
            now = (n for n, one in enumerate(monitors, 1) if not one.remembers)
            broken = next((n for n in now if monitors[n - 1].begin(configuration)[1] == "broken"), 0)
            yield from [fresh._replace(broken=broken, memories=one.memories) for one in pasts] or [fresh]

    def _pasts(self, configuration: Configuration) -> list[Point]:
        states = self._stepper.chart.state_names
        sound = [one for one in self.anywhere(self._stepper.most_points).points if not one.broken]
        exact = [one for one in sound if one.configuration == configuration]
        return exact or [one for one in sound if states(one.configuration) == states(configuration)]


def _set_up(chart: Chart, start: Configuration, given: Sequence[Expectation]) -> Iterator[Configuration]:
    """One for each reading of the names that are ambiguous, and none if the states exclude one another.

    States are entered without running their `entry`, and their timers start afresh.
    """
    values = [one.options for one in given if one.variable]
    places = [one.states for one in given if not one.variable]
    for assignments, states in product(product(*values), product(*places)):
        slots = list(start)
        for instance in dict.fromkeys(instance for instance, _ in states):
            _move(slots, instance, [state for owner, state in states if owner is instance])
        for cells in assignments:
            for index, value in cells:
                slots[index] = value
        for slot, copy in chart.watches.old.items():
            slots[copy.index] = slots[slot.index]
        if all(state.is_active(tuple(slots)) for _, state in states):
            yield tuple(slots)


def _move(slots: list[int], instance: Instance, targets: Sequence[State]) -> None:
    if all(target.is_active(tuple(slots)) for target in targets):
        return
    timers = [timer.slot for state in instance.root.descendants() for timer in state.timers]
    raised = instance.raised.cells if instance.raised else ()
    for slot in (*(state.slot for state in instance.root.descendants()), *timers, *raised):
        if isinstance(slot, Slot):
            slots[slot.index] = 0
    _enter(slots, instance.root, targets)


def _enter(slots: list[int], state: State, targets: Sequence[State | History]) -> None:
    if state.slot:
        slots[state.slot.index] = state.number
    for timer in state.timers:
        slots[timer.slot.index] = timer.deadline + 1
    inside = [one for one in targets if state.contains(one) and one is not state] or list(state.start.targets)
    for history in state.histories:
        if history in inside:
            inside = list(history.default.targets or state.start.targets)
    chosen = [child for child in state.children if state.parallel or any(map(child.contains, inside))]
    for child in chosen if state.parallel else chosen[:1]:
        _enter(slots, child, inside)
