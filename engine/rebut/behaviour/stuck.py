"""Deadlocks, traps and livelocks: where a machine is stuck although it has not ended."""

from collections.abc import Iterator
from functools import reduce

import numpy as np

from rebut.behaviour.coverage import blamed
from rebut.behaviour.exploration import Exploration, View
from rebut.behaviour.rules import STUCK
from rebut.explore.interpreter import evaluate
from rebut.explore.reasons import obstacle
from rebut.explore.space import Ids, Mask
from rebut.explore.traces import Run
from rebut.lang.machines import Machine
from rebut.model import terms as t
from rebut.model.chart import Chart, Instance, State
from rebut.model.system import Configuration, Label, Rank
from rebut.model.terms import Term
from rebut.report.findings import Finding, Missing
from rebut.report.wording import counted, listing

MOST_CAUSES = 10
MOST_OBSTACLES = 6
_SAMPLE = 500


def ending(chart: Chart) -> Term:
    """Where waiting for ever is what the design means to do."""
    # A machine with neither states nor `final when` only serves the others, and ends when they do.
    deciding = [instance for instance in chart.instances if instance.root.children or instance.endings]
    each = [t.disjoin([*instance.endings, _rests(instance, instance.root)]) for instance in deciding]
    return t.disjoin([*chart.endings, t.conjoin(each) if each else t.FALSE])


def _rests(instance: Instance, state: State) -> Term:
    if state.idle or (state.final and _nothing_follows(instance, state)):
        return t.TRUE
    if state.parallel and state.children:
        return t.conjoin(_rests(instance, child) for child in state.children)
    return t.disjoin(t.conjoin([child.active, _rests(instance, child)]) for child in state.children)


def _nothing_follows(instance: Instance, final: State) -> bool:
    """A final state ends its machine, or a region whose completion nothing waits for."""
    around = list(final.ancestors())
    awaited = any(instance.done_signal(state) in instance.raisable for state in around)
    return len(around) == 1 or (around[1].parallel and not awaited)


def deadlocks(exploration: Exploration) -> Iterator[Finding]:
    view, chart = exploration.view(STUCK), exploration.chart
    stuck = exploration.expanded & ~view.graph.left_by(view.exits) & ~_endings(exploration) & view.reachable
    causes: dict[tuple[str, ...], list[int]] = {}
    for number in np.flatnonzero(stuck)[:_SAMPLE].tolist():
        causes.setdefault(_state_elements(chart, [exploration.space.configurations[number]]), []).append(
            number
        )
    for elements, numbers in list(causes.items())[:MOST_CAUSES]:
        run = view.run_to(view.graph.only(np.array(numbers, np.int32)))
        assert run
        last = exploration.space.configurations[run.end]
        where = f" in {listing(chart.state_names(last))}" if elements else ""
        others = (
            f" It is one of {counted(int(stuck.sum()), 'deadlocked configuration')} found."
            if stuck.sum() > 1
            else ""
        )
        remedy = "mark the state `final` or `idle`" if elements else "say where it ends with `final when`"
        yield Finding.of(
            "machine.deadlock",
            f"{chart.name} can get stuck{where}: nothing can happen, and it has not ended.{others}",
            elements=elements or (chart.name,),
            location=_location(chart, last),
            because=tuple(_obstacles(chart, last)),
            witness=exploration.trace(run),
            missing=(Missing(f"Add a way out, or if this is an ending, {remedy}."),),
        )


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
    view, chart = exploration.view(STUCK), exploration.chart
    graph, components = view.graph, view.graph.components(view.exits)
    harmless = (
        ~graph.left_by(view.exits)
        | view.unseen_after(view.exits)
        | _endings(exploration)
        | _home(machine, exploration)
    )
    if graph.only(components[harmless])[components].all():
        return
    harmless |= graph.left_by(view.exits & (components[graph.sources] != components[graph.targets]))
    trapped = ~graph.only(components[harmless])[components] & view.reachable
    causes: set[tuple[str, ...]] = set()
    for _ in range(_SAMPLE // MOST_CAUSES):
        if len(causes) == MOST_CAUSES or not (run := view.run_to(trapped)):
            return
        members = components == components[run.end]
        trapped &= ~members
        sample = [
            exploration.space.configurations[number] for number in np.flatnonzero(members)[:_SAMPLE].tolist()
        ]
        elements = _state_elements(chart, sample)
        if elements not in causes and (elements or _loses_a_step(view, components, run)):
            causes.add(elements)
            size = counted(int(members.sum()), "configuration")
            names = dict.fromkeys(
                name for configuration in sample for name in chart.state_names(configuration)
            )
            yield Finding.of(
                "machine.trap",
                f"{chart.name} can enter a set of {size} that nothing leaves"
                + (f", in {listing(names)}." if names else "."),
                elements=elements or (chart.name,),
                location=_location(chart, exploration.space.configurations[run.end]),
                witness=exploration.trace(run),
                missing=(
                    Missing(
                        "Add a way out, or if it is meant to stay, name it as the goal of a `recovery` claim."
                    ),
                ),
            )


def _home(machine: Machine, exploration: Exploration) -> Mask:
    """Where the initial states are active, or the goal of a declared `recovery` holds."""
    chart, space = machine.chart, exploration.space
    starts = {tuple(chart.active_leaves(space.configurations[n])) for n in range(min(space.initial, _SAMPLE))}
    homes = [t.conjoin(state.active for _, state in leaves) for leaves in starts if leaves]
    goals = [
        goal.conditions[0].term
        for claim in machine.claims
        if claim.kind == "recovery"
        for goal in claim.goals
    ]
    known = len(chart.memory.slots)
    homes += (goal for goal in goals if all(slot.index < known for slot in t.slots_read(goal)))
    return reduce(np.logical_or, map(exploration.where, homes), exploration.initial)


def _loses_a_step(view: View, components: Ids, run: Run) -> bool:
    """A machine without states has no initial states to come back to: it is trapped if it can do less."""
    exploration = view.exploration
    inside = exploration.labels_of(view.exits & (components[view.graph.sources] == components[run.end]))
    everywhere = filter(view.is_exit, exploration.labels)
    return {label.step for label in inside} != {label.step for label in everywhere}


def livelocks(exploration: Exploration) -> Iterator[Finding]:
    view, chart = exploration.view(STUCK), exploration.chart
    instant = {timer.slot for timer in chart.timers if timer.deadline == 0}

    def takes_no_time(label: Label) -> bool:
        hurried = label.step.rank is not Rank.ORDINARY or label.step.timer in instant
        return hurried and view.may_take(label) and not label.step.fault

    if not any(map(takes_no_time, exploration.labels)):
        return
    _, cyclic = view.graph.cycles(view.graph.edges(takes_no_time))
    if not (lasso := view.lasso_along(cyclic, cyclic)):
        return
    elements, span = blamed(exploration, lasso)
    yield Finding.of(
        "machine.livelock",
        f"{chart.name} can go round this loop for ever without letting time pass.",
        elements=elements,
        location=str(span or chart.span),
        witness=exploration.trace(lasso),
        missing=(Missing("Guard one of these transitions so that the loop ends, or make it wait."),),
    )


def _state_elements(chart: Chart, configurations: list[Configuration]) -> tuple[str, ...]:
    """The ids of the innermost states, which the instances of one machine share."""
    leaves = {pair for configuration in configurations for pair in chart.active_leaves(configuration)}
    return tuple(sorted({".".join((instance.element, *state.path)) for instance, state in leaves}))


def _location(chart: Chart, configuration: Configuration) -> str:
    waiting = (state for _, state in chart.active_leaves(configuration) if not state.final and not state.idle)
    return str(next((state.span for state in waiting), chart.span))
