"""Finds the conditions that would close every way to a violation, by cutting edges of the explored graph.

That is far cheaper than checking a patched design, so only the most permissive few go on to be checked.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from rebut.behaviour.exploration import Exploration
from rebut.explore.space import Mask
from rebut.lang.machines import Machine
from rebut.lang.machines.context import Context, Observer
from rebut.lang.machines.expressions import condition
from rebut.lang.machines.signals import combinations
from rebut.lang.parser import parse_expression
from rebut.model import declarations as d
from rebut.model import expressions as e
from rebut.model.chart import Transition
from rebut.model.marks import Fired
from rebut.model.system import Label
from rebut.plans.repairs import atoms
from rebut.plans.repairs.rewriting import Written
from rebut.plans.weakening.pairs import scopes_of
from rebut.report.refusals import Refusal

MOST_GUARDS = 4
MOST_ATOMS = 300  # for one transition
MOST_EDGE_VISITS = 30_000_000


@dataclass(frozen=True)
class Guard:
    transition: Written
    atom: e.Expr
    kept: tuple[int, int]
    """How many configurations and edges are left with it."""


def indices_of(machine: Machine, written: Written) -> list[str]:
    """The parameters of a transition, and of the machine that it is in."""
    holders = (one for one, _ in machine.scope.members if isinstance(one, d.Machine))
    outer = (
        one
        for holder in holders
        if holder.name == written.site.address.machine[-1]
        for one in holder.parameters
    )
    return [one.name for one in (*written.declaration.parameters, *outer)]


def closing_guards(
    machine: Machine, exploration: Exploration, harmful: Mask, editable: Mapping[str, Written]
) -> list[Guard]:
    """`harmful` is the edges that no run may take."""
    graph = exploration.graph
    everything = np.ones(len(harmful), bool)
    way = graph.path(exploration.initial, graph.left_by(harmful), everything) if harmful.any() else None
    if way is None:
        return []
    end = int(graph.targets[way[1][-1]]) if way[1] else way[0]
    run = [*way[1], next(edge for edge in graph.edges_from(end) if harmful[edge])]
    labels = (graph.label(edge) for edge in reversed(run))
    elements = {one.mark: one.element for one in machine.chart.transitions}
    suspects = dict.fromkeys(
        elements[mark] for label in labels if not label.step.fault for mark in label.fired
    )
    found: dict[bytes, Guard] = {}
    searches = MOST_EDGE_VISITS // len(harmful)
    for written in (editable[element] for element in suspects if element in editable):
        for atom, cut in _cuts(machine, exploration, written, run):
            if (searches := searches - 1) < 0 or exploration.limits.out_of_time:
                break
            reached = graph.forward(exploration.initial, ~cut)
            left = reached[graph.sources] & ~cut
            if not (left & harmful).any():
                guard = Guard(written, atom, (int(reached.sum()), int(left.sum())))
                found.setdefault(np.packbits(left).tobytes(), guard)
    return sorted(found.values(), key=lambda guard: guard.kept, reverse=True)[:MOST_GUARDS]


def _cuts(
    machine: Machine, exploration: Exploration, written: Written, run: list[int]
) -> Iterator[tuple[e.Expr, Mask]]:
    """Each condition that stops `run` and leaves the transition alive, with the edges that it takes away."""
    graph, scopes = exploration.graph, scopes_of(machine)
    copies = {one.mark: one for one in machine.chart.transitions if one.element == written.id}
    firing = {mark: graph.edges(partial(_fires, mark)) for mark in copies}
    fires = np.logical_or.reduce(list(firing.values()))
    texts = list(atoms.conditions(scopes[next(iter(copies)).instance], indices_of(machine, written)))
    contexts = {mark: _context(machine, written, one) for mark, one in copies.items()}
    for text in texts[:MOST_ATOMS]:
        try:
            atom = parse_expression(text, "<repair>")
            terms = {mark: condition(context, atom).term for mark, context in contexts.items()}
        except Refusal:
            continue
        cut = np.logical_or.reduce(
            [firing[mark] & ~exploration.where(terms[mark])[graph.sources] for mark in copies]
        )
        if cut[run].any() and (fires & ~cut).any():
            yield atom, cut


def _fires(mark: Fired, label: Label) -> bool:
    return mark in label.fired


def _context(machine: Machine, written: Written, transition: Transition) -> Context:
    scope, parameters = scopes_of(machine)[transition.mark.instance], written.declaration.parameters
    options = combinations(Context(scope), parameters)
    values = next(one for one in options if tuple(map(str, one)) == transition.mark.arguments)
    bindings = {parameter.name: value for parameter, value in zip(parameters, values, strict=True)}
    return Context(scope, transition.source, bindings, Observer(scope.chart.memory.fork(), sees_steps=False))
