"""Decides whether some conditions imply another, whatever the design does. What is not proved is denied."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

from rebut.model import terms as t
from rebut.model.chart import Chart
from rebut.model.claims import Goal
from rebut.solver.queries import Unsatisfiable, solve

MOST_WORK = 2_000_000  # in the solver's own units, which unlike seconds are the same on every run

Stated = tuple[Goal, t.Term]


def entails(chart: Chart, premises: Sequence[Stated], conclusion: Stated) -> bool:
    """In every configuration that the types and the nesting of states allow."""
    cells: dict[Hashable, t.Slot] = {}

    def shared(term: t.Term, names: dict[t.Slot, Hashable]) -> t.Term:
        def cell(slot: t.Slot) -> t.Slot:
            return cells.setdefault(names.get(slot, slot.index), replace(slot, index=len(cells)))

        return t.substitute(term, {slot: cell(slot) for slot in t.slots_read(term)})

    *given, wanted = (shared(term, _names(goal)) for goal, term in (*premises, conclusion))
    nested = (state for instance in chart.instances for state in instance.root.descendants())
    nesting = [
        shared(t.disjoin([t.negate(state.active), state.parent.active]), {})
        for state in nested
        if state.parent
    ]
    return isinstance(solve([*given, *nesting], unmet=wanted, work=MOST_WORK), Unsatisfiable)


def _names(goal: Goal) -> dict[t.Slot, Hashable]:
    """Two goals number their own slots alike, whatever these watch."""
    watches = goal.watches
    names: dict[t.Slot, Hashable] = {slot: ("last", one.name) for one, slot in watches.last.items()}
    names |= {slot: ("ever", one.name) for one, slot in watches.ever.items()}
    return names | {copy: ("old", names.get(slot, slot.index)) for slot, copy in watches.old.items()}
