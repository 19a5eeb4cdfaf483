"""All that `reach` reports, found in a symbolic exploration."""

from collections.abc import Iterator
from functools import partial

from rebut.behaviour.choices import contest_of, forks
from rebut.behaviour.coverage import incomplete, within_limits
from rebut.behaviour.ranges import range_errors
from rebut.behaviour.rules import CAN_HAPPEN, SAFETY
from rebut.behaviour.symbolic.exploration import SymbolicExploration, SymbolicView
from rebut.behaviour.symbolic.stuck import deadlocks, doubtful_dead_ends, livelocks, traps
from rebut.behaviour.unused import Use, not_among
from rebut.explore.symbolic.diagrams import Bdd
from rebut.explore.symbolic.relations import Edges, Relation
from rebut.explore.traces import Hop, Run
from rebut.lang.machines import Machine
from rebut.model.marks import Fired
from rebut.report.findings import Finding


def flaws(machine: Machine, exploration: SymbolicExploration) -> Iterator[Finding]:
    """Each kind has the whole of the effort, and is named in a finding if that does not suffice."""

    def afresh(findings: Iterator[Finding]) -> Iterator[Finding]:
        exploration.sets.diagrams.budget.renew()
        yield from findings

    sought = {
        "range errors": range_errors(exploration),
        "deadlocks": deadlocks(exploration),
        "traps": traps(machine, exploration),
        "livelocks": livelocks(exploration),
        "what is never used": _unused(exploration),
        "choices": forks(exploration, _forks(exploration.view(CAN_HAPPEN))),
    }
    yield from incomplete(exploration)
    yield from within_limits(exploration, {kind: afresh(findings) for kind, findings in sought.items()})


def _unused(exploration: SymbolicExploration) -> Iterator[Finding]:
    uses = {rule: _use(exploration.view(rule)) for rule in SAFETY}
    yield from not_among(exploration, uses, partial(doubtful_dead_ends, exploration))


def _use(view: SymbolicView) -> Use:
    exploration, reached = view.exploration, view.ways.reached
    states = (state for instance in exploration.chart.instances for state in instance.root.descendants())
    entered = [state for state in states if (view.sets.where(state.active) & reached).satisfiable()]
    return Use(entered, list(exploration.labels_on(view.ways.edges, reached)))


def _forks(view: SymbolicView) -> Iterator[tuple[Run, list[Hop]]]:
    exploration, diagrams = view.exploration, view.sets.diagrams
    contests: dict[object, list[Relation]] = {}
    for relation in view.with_some_mark(lambda label: label.fired, view.ways.edges).relations:
        if (contest := contest_of(exploration.chart, relation.outcomes.step)) is not None:
            contests.setdefault(contest, []).append(relation)
    for relations in contests.values():
        rivals = _by_transition(view, Edges(diagrams, relations))
        if run := view.run_into(diagrams.any(_contested(view, relations, one) for one in rivals.values())):
            moves = dict.fromkeys(move for one in rivals.values() for move in exploration.ways_on(run, one))
            ordered = sorted(
                moves, key=lambda one: (view.sets.system.steps.index(one.label.step), one.choices)
            )
            yield run, [exploration.extended(run, [move]).hops[-1] for move in ordered]


def _by_transition(view: SymbolicView, edges: Edges) -> dict[tuple[str, str], Edges]:
    """The edges that fire each transition, with whatever arguments."""

    def firing(name: tuple[str, str]) -> Edges:
        return view.with_some_mark(lambda label: name in map(_name, label.fired), edges)

    marks = (mark for one in edges.relations for mark in one.outcomes.marks if isinstance(mark, Fired))
    return {name: firing(name) for name in dict.fromkeys(map(_name, marks))}


def _name(mark: Fired) -> tuple[str, str]:
    return mark.instance, mark.transition


def _contested(view: SymbolicView, relations: list[Relation], firing: Edges) -> Bdd:
    """Where some of the runs of `relations` fire a transition, and some do not."""
    diagrams, runs = view.sets.diagrams, {one.outcomes: one.runs for one in firing.relations}
    others = Edges(diagrams, relations).only(lambda outcomes: ~runs.get(outcomes, diagrams.false))
    return others.left(firing.left(view.ways.reached)) if others.relations else diagrams.false
