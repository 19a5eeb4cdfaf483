"""Deadlocks, traps and livelocks: where a machine is stuck although it has not ended."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import reduce

import numpy as np

from rebut.behaviour.blame import blamed
from rebut.behaviour.endings import ending
from rebut.behaviour.exploration import Exploration
from rebut.behaviour.rules import STUCK
from rebut.behaviour.views import View
from rebut.explore.interpreter import evaluate
from rebut.explore.reasons import obstacle
from rebut.explore.space import Mask
from rebut.explore.traces import Run
from rebut.lang.machines import Machine
from rebut.model import terms as t
from rebut.model.chart import Chart
from rebut.model.system import Configuration, Label
from rebut.report.findings import Finding, Missing
from rebut.report.wording import counted, listing

MOST_CAUSES = 10
MOST_TRAPS_TRIED = 50
MOST_OBSTACLES = 6
SAMPLE = 500


def deadlocks(exploration: Exploration) -> Iterator[Finding]:
    """One for each set of active states."""
    view, chart = exploration.view(STUCK), exploration.chart
    stuck = _dead_ends(view) & view.reachable
    causes: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for number, configuration in _sample(exploration, stuck).items():
        causes[state_elements(chart, [configuration])].append(number)
    for elements, numbers in list(causes.items())[:MOST_CAUSES]:
        run = view.run_to(view.graph.only(np.array(numbers, np.int32)))
        assert run
        yield deadlock(exploration, run, elements, int(stuck.sum()))


def _dead_ends(view: View) -> Mask:
    return view.exploration.expanded & ~view.graph.left_by(view.exits) & ~_endings(view.exploration)


def doubtful_dead_ends(exploration: Exploration) -> list[str]:
    """The states of what would be deadlocks, if the runs to them were not in doubt."""
    view = exploration.view(STUCK)
    sample = _sample(exploration, _dead_ends(view) & ~view.reachable).values()
    return list(dict.fromkeys(name for one in sample for name in exploration.chart.state_names(one)))


def deadlock(exploration: Exploration, run: Run, elements: tuple[str, ...], total: int) -> Finding:
    chart, last = exploration.chart, exploration.space.configurations[run.end]
    where = f" in {listing(chart.state_names(last))}" if elements else ""
    others = f" It is one of {counted(total, 'deadlocked configuration')} found." if total > 1 else ""
    remedy = "mark the state `final` or `idle`" if elements else "say where it ends with `final when`"
    return Finding.of(
        "machine.deadlock",
        f"{chart.name} can get stuck{where}: nothing can happen, and it has not ended.{others}",
        elements=elements or (chart.name,),
        location=_location(chart, last),
        because=tuple(_obstacles(chart, last)),
        witness=exploration.trace(run),
        missing=(Missing(f"Add a way out, or if this is an ending, {remedy}."),),
    )


def _sample(exploration: Exploration, among: Mask) -> dict[int, Configuration]:
    numbers = np.flatnonzero(among)[:SAMPLE].tolist()
    return {number: exploration.space.configurations[number] for number in numbers}


def _endings(exploration: Exploration) -> Mask:
    return exploration.where(ending(exploration.chart))


def _obstacles(chart: Chart, configuration: Configuration) -> list[str]:
    blocked = {
        str(transition.mark): transition
        for instance in chart.instances
        if not evaluate(instance.finished, configuration)
        for transition in instance.transitions
        if transition.source.is_active(configuration)
    }
    shown = list(blocked.items())[:MOST_OBSTACLES]
    more = [f"and so for {len(blocked) - len(shown)} more"] if len(blocked) > len(shown) else []
    return [f"{name}: {obstacle(chart, transition, configuration)}" for name, transition in shown] + more


def traps(machine: Machine, exploration: Exploration) -> Iterator[Finding]:
    """One for each set of states."""
    view = exploration.view(STUCK)
    suspect = _suspect(machine, view)
    if not (suspect.any() and (reached := suspect & view.reachable).any()):
        return
    onward = view.graph.leaving(suspect, view.exits)
    components, cyclic = view.graph.cycles(onward)
    trapped = reached & ~view.graph.only(components[view.graph.left_by(onward ^ cyclic)])[components]
    causes: set[tuple[str, ...]] = set()
    for _ in range(MOST_TRAPS_TRIED):
        if len(causes) == MOST_CAUSES or not (run := view.run_to(trapped)):
            return
        members = components == components[run.end]
        trapped &= ~members
        sample = _sample(exploration, members).values()
        elements = state_elements(machine.chart, sample)
        if elements not in causes and (elements or _loses_a_step(view, members)):
            causes.add(elements)
            yield trap(exploration, run, sample, int(members.sum()))


def _suspect(machine: Machine, view: View) -> Mask:
    """What can get to nothing harmless. Every trap is in this, and it is found sooner than components."""
    graph, exploration = view.graph, view.exploration
    not_stepping = ~graph.left_by(view.exits) | view.unseen_after(view.exits)
    harmless = not_stepping | _endings(exploration) | _home(machine, exploration)
    return ~graph.backward(harmless, view.exits)


def trap(exploration: Exploration, run: Run, sample: Collection[Configuration], members: int) -> Finding:
    chart, size = exploration.chart, counted(members, "configuration")
    elements, names = (
        state_elements(chart, sample),
        (name for one in sample for name in chart.state_names(one)),
    )
    where = f", in {listing(dict.fromkeys(names))}" if elements else ""
    remedy = "Add a way out, or if it is meant to stay, name it as the goal of a `recovery` claim."
    return Finding.of(
        "machine.trap",
        f"{chart.name} can enter a set of {size} that nothing leaves{where}.",
        elements=elements or (chart.name,),
        location=_location(chart, exploration.space.configurations[run.end]),
        witness=exploration.trace(run),
        missing=(Missing(remedy),),
    )


def _home(machine: Machine, exploration: Exploration) -> Mask:
    """Where the initial states are active, or the goal of a declared `recovery` holds."""
    graph = exploration.graph
    # Urgent steps from the start, such as a choice between several initial states, are part of starting.
    settled = exploration.initial
    if any(label.step.is_hurried for label in exploration.labels):
        hurried = graph.edges(lambda label: label.step.is_hurried)
        settled = settled | (graph.forward(settled, hurried) & ~graph.left_by(hurried))
    conditions = homes(machine, _sample(exploration, settled).values())
    return reduce(np.logical_or, map(exploration.where, conditions), exploration.initial)


def homes(machine: Machine, settled: Iterable[Configuration]) -> list[t.Term]:
    chart = machine.chart
    starts = {tuple(chart.active_leaves(one)) for one in settled}
    at_start = [t.conjoin(state.active for _, state in leaves) for leaves in starts if leaves]
    goals = [
        goal.conditions[0].term for one in machine.claims for goal in one.goals if goal.kind == "recovery"
    ]
    known = len(chart.memory.slots)
    return at_start + [goal for goal in goals if all(slot.index < known for slot in t.slots_read(goal))]


def _loses_a_step(view: View, members: Mask) -> bool:
    """A machine without states has no initial states to come back to: it is trapped if it can do less."""
    exploration = view.exploration
    inside = exploration.labels_of(view.graph.leaving(members, view.exits))
    everywhere = filter(view.is_exit, exploration.labels)
    return {label.step for label in inside} != {label.step for label in everywhere}


def timeless(view: View) -> Callable[[Label], bool]:
    instant = {timer.slot for timer in view.exploration.chart.timers if timer.deadline == 0}

    def takes_no_time(label: Label) -> bool:
        hurried = label.step.is_hurried or label.step.timer in instant
        return hurried and view.may_take(label) and not label.step.fault

    return takes_no_time


def livelocks(exploration: Exploration) -> Iterator[Finding]:
    view = exploration.view(STUCK)
    takes_no_time = timeless(view)
    if not any(map(takes_no_time, exploration.labels)):
        return
    _, cyclic = view.graph.cycles(view.graph.edges(takes_no_time))
    if lasso := view.lasso_along(cyclic, cyclic):
        yield livelock(exploration, lasso)


def livelock(exploration: Exploration, lasso: Run) -> Finding:
    chart, (elements, span) = exploration.chart, blamed(exploration, lasso)
    return Finding.of(
        "machine.livelock",
        f"{chart.name} can go round this loop for ever without letting time pass.",
        elements=elements,
        location=str(span or chart.span),
        witness=exploration.trace(lasso),
        missing=(Missing("Guard one of these transitions so that the loop ends, or make it wait."),),
    )


def state_elements(chart: Chart, configurations: Iterable[Configuration]) -> tuple[str, ...]:
    """The ids of the innermost states, which the instances of one machine share."""
    leaves = {pair for configuration in configurations for pair in chart.active_leaves(configuration)}
    return tuple(sorted({instance.element_of(state) for instance, state in leaves}))


def _location(chart: Chart, configuration: Configuration) -> str:
    waiting = (state for _, state in chart.active_leaves(configuration) if not state.final and not state.idle)
    return str(next((state.span for state in waiting), chart.span))
