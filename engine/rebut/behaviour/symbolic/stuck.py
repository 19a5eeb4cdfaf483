"""Deadlocks, traps and livelocks in a symbolic exploration."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from rebut.behaviour import stuck
from rebut.behaviour.endings import ending
from rebut.behaviour.rules import STUCK
from rebut.behaviour.symbolic.exploration import SymbolicExploration, SymbolicView
from rebut.explore.symbolic.diagrams import Bdd
from rebut.explore.symbolic.paths import Leg, Paths, step_into, walk
from rebut.explore.symbolic.relations import Edges
from rebut.explore.traces import Run
from rebut.lang.machines import Machine
from rebut.model import terms as t
from rebut.model.system import Configuration
from rebut.report.findings import Finding


def deadlocks(exploration: SymbolicExploration) -> Iterator[Finding]:
    view = exploration.view(STUCK)
    untold = _dead_ends(view) & view.ways.reached
    total = exploration.sets.encoding.count(untold)
    for _ in range(stuck.MOST_CAUSES):
        if not (run := view.run_into(untold)):
            return
        elements = stuck.state_elements(exploration.chart, [exploration.space.configurations[run.end]])
        yield stuck.deadlock(exploration, run, elements, total)
        untold &= ~_with_elements(exploration, elements)


def _dead_ends(view: SymbolicView) -> Bdd:
    unended = view.sets.reached & ~view.sets.where(ending(view.exploration.chart))
    return unended & ~view.ways_out.left(unended)


def _with_elements(exploration: SymbolicExploration, elements: tuple[str, ...]) -> Bdd:
    """Where the ids of the innermost states are just these."""
    leaves: dict[str, list[t.Term]] = {}
    for instance in exploration.chart.instances:
        for state in instance.root.descendants():
            if not state.children:
                active = t.conjoin(one.active for one in (state, *state.ancestors()))
                leaves.setdefault(instance.element_of(state), []).append(active)
    each = (
        t.disjoin(ways) if name in elements else t.negate(t.disjoin(ways)) for name, ways in leaves.items()
    )
    return exploration.sets.diagrams.all(map(exploration.sets.where, each))


def _one_for_each_set_of_states(exploration: SymbolicExploration, among: Bdd) -> Iterator[Configuration]:
    for _ in range(stuck.SAMPLE):
        if not among.satisfiable():
            return
        yield (one := exploration.sets.encoding.one_of(among))
        leaves = exploration.chart.active_leaves(one)
        among &= ~exploration.sets.where(t.conjoin(state.active for _, state in leaves))


def doubtful_dead_ends(exploration: SymbolicExploration) -> list[str]:
    view = exploration.view(STUCK)
    sample = _one_for_each_set_of_states(exploration, _dead_ends(view) & ~view.ways.reached)
    return list(dict.fromkeys(name for one in sample for name in exploration.chart.state_names(one)))


def traps(machine: Machine, exploration: SymbolicExploration) -> Iterator[Finding]:
    view, causes = exploration.view(STUCK), set[tuple[str, ...]]()
    untold = list(islice(_closed_sets(view, _suspect(machine, view)), stuck.MOST_TRAPS_TRIED))
    while len(causes) < stuck.MOST_CAUSES and (run := view.run_into(view.sets.diagrams.any(untold))):
        end = exploration.end_of(run)
        untold.remove(members := next(one for one in untold if (one & end).satisfiable()))
        sample = [
            exploration.space.configurations[run.end],
            *_one_for_each_set_of_states(exploration, members),
        ]
        elements = stuck.state_elements(machine.chart, sample)
        if elements not in causes and (elements or _loses_a_step(view, members)):
            causes.add(elements)
            yield stuck.trap(exploration, run, sample, view.sets.encoding.count(members))


def _suspect(machine: Machine, view: SymbolicView) -> Bdd:
    """What can get to nothing harmless."""
    sets, exits = view.sets, view.ways_out
    hurried = view.with_every_mark(lambda label: label.step.is_hurried, sets.edges)
    starting = hurried.forward(sets.initial, sets.diagrams.true)
    settled = sets.initial | (starting & ~hurried.left(starting))
    homes = stuck.homes(machine, _one_for_each_set_of_states(view.exploration, settled))
    harmless = sets.initial | ~exits.left(sets.reached) | view.halting(exits)
    harmless |= sets.diagrams.any(map(sets.where, (ending(machine.chart), *homes)))
    return sets.reached & ~exits.backward(harmless, sets.reached)


def _closed_sets(view: SymbolicView, suspect: Bdd) -> Iterator[Bdd]:
    """The strong components of `suspect` that nothing leaves. It looks first in states that had none yet."""
    exploration, untried = view.exploration, view.ways.reached
    while (left := suspect & view.ways.reached).satisfiable():
        members = _closed_set_below(view, left & untried if (left & untried).satisfiable() else left)
        suspect &= ~view.ways_out.backward(members, suspect)
        sample = exploration.some_of(members, 1)
        untried &= ~_with_elements(exploration, stuck.state_elements(exploration.chart, sample))
        if (members & view.ways.reached).satisfiable():
            yield members


def _closed_set_below(view: SymbolicView, below: Bdd) -> Bdd:
    encoding, exits = view.sets.encoding, view.ways_out
    while True:
        one = encoding.only(encoding.one_of(view.ways.paths.nearest(below)))
        onward = exits.forward(one, view.sets.diagrams.true)
        if not (below := onward & ~exits.backward(one, onward)).satisfiable():
            return onward


def _loses_a_step(view: SymbolicView, members: Bdd) -> bool:
    labels = (view.exploration.labels_on(view.ways_out, among) for among in (members, view.sets.reached))
    inside, everywhere = ({label.step for label in some} for some in labels)
    return inside != everywhere


def livelocks(exploration: SymbolicExploration) -> Iterator[Finding]:
    view = exploration.view(STUCK)
    edges, looping = view.with_every_mark(stuck.timeless(view), view.sets.edges), view.ways.reached
    while run := view.run_into(looping := _between_cycles(edges, looping)):
        turn = exploration.end_of(run)
        back = edges.backward(turn, looping)
        if (edges.image(turn) & back).satisfiable():
            yield stuck.livelock(exploration, _lasso(exploration, run, edges, back))
            return
        looping &= ~turn


def _between_cycles(edges: Edges, region: Bdd) -> Bdd:
    """The cycles of a region, and what leads from one of them to another."""
    while region != (smaller := edges.preimage(region, region) & edges.image(region)):
        region = smaller
    return region


def _lasso(exploration: SymbolicExploration, stem: Run, edges: Edges, back: Bdd) -> Run:
    sets = exploration.sets
    out = step_into(sets, exploration.space.configurations[stem.end], Leg(edges.relations, back))
    assert out.after is not None
    corridor = Paths(sets, sets.encoding.only(out.after), edges).corridor(exploration.end_of(stem))
    lasso = exploration.extended(stem, [out, *walk(sets, out.after, corridor)])
    return replace(lasso, loop_from=len(stem.hops))
