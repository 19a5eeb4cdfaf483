"""Looks for a run that never leaves a set of configurations: one that stops there, or a fair cycle."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import repeat

import numpy as np

from rebut.behaviour.certainty import counts_as_enabled
from rebut.behaviour.inquiry import Breach, Inquiry
from rebut.behaviour.views import View
from rebut.explore.space import Ids, Mask
from rebut.explore.traces import Run
from rebut.model.lowering.timers import is_due
from rebut.model.system import Label, StepKind
from rebut.model.terms import FALSE, TRUE, Term


@dataclass(frozen=True)
class Fairness:
    """Some steps that a run must take again and again if they are enabled for good or, if strong, often."""

    covers: Callable[[Label], bool]
    strong: bool = False
    only_where: Term = TRUE

    def is_served_by(self, label: Label) -> bool:
        return self.covers(label) and not label.step.fault


def fairness(view: View) -> list[Fairness]:
    """Each machine's own steps, each due timer and time itself are weakly fair. The rest is assumed."""
    steps = [label.step for label in view.exploration.labels]
    machines = dict.fromkeys(step.instance for step in steps if step.kind is StepKind.OWN)
    timers = dict.fromkeys(step.timer for step in steps if step.timer)
    return [
        *(Fairness(_own_steps_of(machine)) for machine in machines),
        *(Fairness(_steps_of_timer(timer), only_where=is_due(timer)) for timer in timers),
        *(
            [Fairness(lambda label: label.step.kind is StepKind.TIME)]
            if view.exploration.chart.timers
            else []
        ),
        *(
            Fairness(one.subject.matches, one.kind == "strongly fair")
            for one in view.assumptions
            if one.kind != "available"
        ),
    ]


def _own_steps_of(machine: str) -> Callable[[Label], bool]:
    return lambda label: label.step.kind is StepKind.OWN and label.step.instance == machine


def _steps_of_timer(timer: object) -> Callable[[Label], bool]:
    return lambda label: label.step.timer == timer


def seek_unfinished(inquiry: Inquiry, view: View) -> Breach | None:
    if inquiry.observed.pending == FALSE:
        return None
    return staying_in(view, view.exploration.where(inquiry.observed.pending), view.taken)


def seek_avoidance(inquiry: Inquiry, view: View) -> Breach | None:
    """A whole run that never commits a safety failure."""
    innocent = ~view.exploration.where(inquiry.observed.broken)
    return staying_in(view, innocent, view.graph.leaving(innocent, view.taken))


def staying_in(view: View, region: Mask, approach: Mask) -> Breach | None:
    """A run that comes to `region` along `approach`, and is never made to leave it."""
    graph, constraints = view.graph, fairness(view)
    if run := view.run_to(region & may_stop(view, constraints), approach):
        return Breach(run, "a run stops without it", "Add a step that leads on from where this run stops.")
    components, cyclic = fair_cycles(view, graph.among(region, view.taken), constraints)
    if stem := view.run_to(graph.left_by(cyclic), approach):
        inside = graph.leaving(components == components[stem.end], cyclic)
        lasso = _close(view, stem, inside, constraints)
        return Breach(
            lasso, "a run goes round for ever without it", "Make something leave this loop, or limit it."
        )
    if not view.rule.doubtful_exits and (
        run := view.run_to(region & view.unseen_after(view.taken), approach)
    ):
        return Breach(run, "a run is still waiting for it where the search stops", "", at_bound=True)
    return None


def may_stop(view: View, constraints: list[Fairness]) -> Mask:
    """Where nothing that is fair is enabled."""
    is_enabled = counts_as_enabled(view)
    busy = view.graph.left_by(
        view.graph.everything,
        lambda label: is_enabled(label) and any(one.covers(label) for one in constraints),
    )
    return view.exploration.expanded & ~busy


def fair_cycles(view: View, edges: Mask, constraints: list[Fairness]) -> tuple[Ids, Mask]:
    """The edges that some fair cycle uses, and their components.

    A component that starves a strong constraint may still hold a fair cycle which keeps clear of where
    that is enabled, so those configurations are taken out and the components are found again.
    """
    graph = view.graph
    while True:
        components, edges = graph.cycles(edges)
        members = graph.left_by(edges)
        fair = _fair_members(view, constraints, components, edges, members)
        if np.array_equal(fair, members):
            return components, edges
        edges = graph.among(fair, edges)
        if not (fair.any() and any(one.strong for one in constraints)):  # only whole components were lost
            return components, edges


def _fair_members(
    view: View, constraints: list[Fairness], components: Ids, edges: Mask, members: Mask
) -> Mask:
    """The members of cyclic components that a cycle may visit without starving any constraint."""
    graph, numbers = view.graph, np.flatnonzero(members)
    served = graph.left_by_each(edges, [one.is_served_by for one in constraints])
    enabled, groups, fair = _enabled(view, constraints), components[numbers], np.ones(len(numbers), bool)

    def beside(some: Mask) -> Mask:
        return graph.only(groups[some]).take(groups)

    for constraint in constraints:
        if fair.any():
            rests = ~next(enabled)[numbers]
            serves = next(served)[numbers]
            fair &= rests | beside(serves) if constraint.strong else beside(serves | rests)
    return graph.only(numbers[fair])


def _enabled(view: View, constraints: list[Fairness]) -> Iterator[Mask]:
    graph, is_enabled = view.graph, counts_as_enabled(view)

    def enables(constraint: Fairness, label: Label) -> bool:
        return constraint.covers(label) and is_enabled(label)

    offered = graph.left_by_each(graph.everything, [partial(enables, one) for one in constraints])
    return (view.exploration.where(one.only_where) & next(offered) for one in constraints)


def _close(view: View, stem: Run, inside: Mask, constraints: list[Fairness]) -> Run:
    """Adds a loop to `stem` out of rounds through its end, one for each constraint that it would starve."""
    graph, home = view.graph, view.graph.only(stem.end)

    def round_through(edges: Mask) -> list[int]:
        out = graph.path(home, graph.left_by(edges), inside)
        assert out
        turn = int(graph.targets[out[1][-1]]) if out[1] else stem.end
        ways = [edge for edge in graph.edges_from(turn) if edges[edge]]
        back = graph.path(graph.only(graph.targets[ways]), home, inside)
        assert back
        return [*out[1], next(edge for edge in ways if graph.targets[edge] == back[0]), *back[1]]

    def what_would_serve(constraint: Fairness, enabled: Mask, loop: list[int]) -> Mask | None:
        visited = enabled[[stem.end, *graph.targets[loop]]]
        is_served = any(constraint.is_served_by(graph.label(edge)) for edge in loop)
        if is_served or not (visited.any() if constraint.strong else visited.all()):
            return None
        taken = inside & graph.edges(constraint.is_served_by)
        return taken if constraint.strong else taken | graph.entering(~enabled, inside)

    loop: list[int] = []
    while True:
        needs = map(what_would_serve, constraints, _enabled(view, constraints), repeat(loop))
        needed = next((edges for edges in needs if edges is not None), None)
        if needed is None and loop:
            return replace(stem.then(*view.exploration.hops(loop)), loop_from=len(stem.hops))
        loop += round_through(inside if needed is None else needed)
