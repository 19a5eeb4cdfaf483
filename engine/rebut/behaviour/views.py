"""An exploration as one rule reads it: the steps that count, and the shortest runs along them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from rebut.behaviour.rules import Rule
from rebut.explore.graphs import StateGraph
from rebut.explore.space import NOWHERE, Mask
from rebut.explore.traces import Hop, Run
from rebut.model.chart import Assumption
from rebut.model.system import Label, StepKind
from rebut.model.terms import Term

if TYPE_CHECKING:
    from rebut.behaviour.exploration import Exploration


@dataclass(frozen=True, eq=False)
class View:
    """With `faults`, no other kind of fault strikes."""

    exploration: "Exploration"
    rule: Rule
    assumptions: tuple[Assumption, ...] = ()
    faults: frozenset[str] | None = None

    @property
    def graph(self) -> StateGraph:
        return self.exploration.graph

    def allows_fault(self, label: Label) -> bool:
        return self.faults is None or not label.step.fault or label.step.fault in self.faults

    def may_take(self, label: Label) -> bool:
        return self.allows_fault(label) and (self.rule.doubtful_runs or not label.doubts)

    def is_enabled(self, label: Label) -> bool:
        """Whether a design may count on this step being possible."""
        return label.step.kind is not StepKind.FAULT and (self.rule.doubtful_exits or not label.doubts)

    def is_exit(self, label: Label) -> bool:
        supplied = self.rule.every_event or any(one.subject.matches(label) for one in self.assumptions)
        return self.is_enabled(label) and (supplied or label.step.kind is not StepKind.EVENT)

    @cached_property
    def taken(self) -> Mask:
        return self.graph.edges(self.may_take)

    @cached_property
    def exits(self) -> Mask:
        return self.graph.edges(self.is_exit)

    @property
    def starts(self) -> Mask:
        return self.exploration.initial if self.rule.doubtful_runs else self.exploration.surely_initial

    @cached_property
    def takes_everything(self) -> bool:
        return all(map(self.may_take, self.exploration.labels)) and self.starts is self.exploration.initial

    @cached_property
    def reachable(self) -> Mask:
        if self.takes_everything:
            return np.ones(len(self.exploration.space), bool)
        return self.graph.forward(self.starts, self.taken)

    def unseen_after(self, edges: Mask) -> Mask:
        """The configurations from which one of `edges` leads to something that the search did not see."""
        return ~self.exploration.expanded | self.graph.left_by(edges, lambda label: label.halt)

    def run_to(self, goals: Mask, edges: Mask | None = None) -> Run | None:
        """A shortest run to one of `goals`, along `edges` or else along every step that it may take."""
        if not goals.any():
            return None
        if edges is None and self.takes_everything and not self.exploration.space.system.has_unknowns:
            return self.exploration.first_run_to(int(goals.argmax()))
        path = self.graph.path(self.starts, goals, self.taken if edges is None else edges)
        return Run(path[0], self.exploration.hops(path[1])) if path else None

    def run_to_undefined(self, condition: Term) -> Run | None:
        return self.run_to(self.exploration.where_undefined(condition))

    def run_ending_with(self, wanted: Callable[[Label], object]) -> Run | None:
        """A shortest run whose last step is a wanted one. It may be a step that halts."""
        space = self.exploration.space
        labels = [label for label in self.exploration.labels if wanted(label) and self.may_take(label)]
        if not labels:
            return None
        if space.edges is None:
            run = self.exploration.first_run_to(space.first_use[labels[0]])
            assert labels[0].halt, "without edges only the target of a halt is known"
            return run.then(Hop(labels[0], NOWHERE))
        edges = self.graph.edges(set(labels).__contains__)
        return self.run_along(edges)

    def run_along(self, edges: Mask) -> Run | None:
        """A shortest run whose last step is one of `edges`."""
        if not (run := self.run_to(self.graph.left_by(edges))):
            return None
        last = next(edge for edge in self.graph.edges_from(run.end) if edges[edge])
        return run.then(*self.exploration.hops([last]))

    def lasso_along(self, edges: Mask, cyclic: Mask) -> Run | None:
        """A run whose loop starts with one of `edges`, and comes back along the `cyclic` edges."""
        if not (run := self.run_along(edges)):
            return None
        turn = Run(run.start, run.hops[:-1]).end
        back = self.graph.path(self.graph.only(run.end), self.graph.only(turn), cyclic)
        assert back
        return replace(run.then(*self.exploration.hops(back[1])), loop_from=len(run.hops) - 1)
