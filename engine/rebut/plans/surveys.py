"""All that one machine can do, and how much of that its own claims allow."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rebut.behaviour.exploration import Exploration, Explorer
from rebut.behaviour.proofs import is_seen_enough, needs_no_search_for_errors
from rebut.behaviour.stuck import deadlocks, livelocks, traps
from rebut.behaviour.unused import unused
from rebut.explore.limits import Limits
from rebut.explore.space import Mask
from rebut.lang.machines import Machine
from rebut.model import terms as t
from rebut.model.claims import Claim, Goal
from rebut.model.lowering.observers import observe
from rebut.model.system import StepKind
from rebut.report.findings import Finding
from rebut.report.verdicts import Verdict


@dataclass(frozen=True, eq=False)
class Region:
    """Some of the configurations of an exploration, and the edges among them."""

    exploration: Exploration
    configurations: Mask

    @cached_property
    def edges(self) -> Mask:
        return self.exploration.graph.among(self.configurations)


class Survey:
    """`verdicts` is by the element of a claim."""

    def __init__(self, machine: Machine, verdicts: Mapping[str, Verdict], limits: Limits) -> None:
        self.machine, self._verdicts = machine, verdicts
        self._explorer = Explorer(machine, limits, keep_edges=True)

    @cached_property
    def exploration(self) -> Exploration:
        return self._explorer.own(glance=self.is_endless)

    @cached_property
    def is_endless(self) -> bool:
        return is_seen_enough(self._explorer.own(glance=True))

    @property
    def is_cut_short(self) -> bool:
        return bool(self.exploration.space.stop or self.exploration.halts("limit"))

    @cached_property
    def is_undecided(self) -> bool:
        """Whether neither a search nor the solver can speak for all of it."""
        return self.is_cut_short and not needs_no_search_for_errors(self._explorer)

    @cached_property
    def warnings(self) -> list[Finding]:
        """What `reach` would warn of."""
        exploration = self.exploration
        stuck = (*deadlocks(exploration), *traps(self.machine, exploration), *livelocks(exploration))
        return [*stuck, *unused(exploration)]

    @cached_property
    def everything(self) -> Region:
        return Region(self.exploration, np.ones(len(self.exploration.space), bool))

    @cached_property
    def allowed(self) -> list[Region]:
        """For each goal that fails, what can be reached without breaking it. A fix may lose the rest."""
        masks: dict[Exploration, Mask] = {}
        for claim in self.machine.claims:
            if self._verdicts.get(claim.element) is Verdict.FAIL:
                for exploration, forbidden in self.forbidden_by(claim):
                    masks[exploration] = forbidden | masks.get(exploration, False)
        return [_avoiding(*pair) for pair in masks.items()] or [self.everything]

    def forbidden_by(self, claim: Claim) -> Iterator[tuple[Exploration, Mask]]:
        """For each goal, where it is broken, or can no longer be met."""
        return (self._forbidden(goal) for goal in claim.goals if goal.kind != "cover")

    def _forbidden(self, goal: Goal) -> tuple[Exploration, Mask]:
        observed = observe(self.machine.chart, self.machine.system, goal)
        rounds = self._explorer.rounds(observed.system, keep_edges=True)
        exploration = rounds.glance() if self.is_endless else rounds.full()
        forbidden = exploration.where(observed.broken)
        pending = t.negate(goal.conditions[0].term) if goal.kind == "recovery" else observed.pending
        if pending != t.FALSE:
            graph = exploration.graph
            exits = graph.edges(lambda label: label.step.kind is not StepKind.FAULT)
            stranded = ~graph.backward(~exploration.where(pending) | ~exploration.expanded, exits)
            if goal.kind == "recovery" and len(goal.conditions) > 1:
                stranded &= exploration.where(goal.conditions[1].term)
            if not stranded[exploration.initial].all():  # or else it singles nothing out
                forbidden = forbidden | stranded
        return exploration, forbidden


def _avoiding(exploration: Exploration, forbidden: Mask) -> Region:
    """If every run is broken from its start, each configuration is taken on its own merits."""
    graph, starts = exploration.graph, exploration.initial & ~forbidden
    return Region(exploration, graph.forward(starts, graph.among(~forbidden)) if starts.any() else ~forbidden)
