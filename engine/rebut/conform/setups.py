"""The configuration that a scenario's `setup` describes. What it leaves out is as at the start."""

from collections.abc import Iterator, Sequence
from itertools import product

from rebut.conform.names import Expectation
from rebut.model.chart import Chart, History, Instance, State
from rebut.model.system import Configuration
from rebut.model.terms import Slot


def set_up(chart: Chart, start: Configuration, given: Sequence[Expectation]) -> Iterator[Configuration]:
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
