"""Breadth-first search on the interpreter: the quickest to start, and the model for the native search."""

from array import array

import numpy as np
from numpy.typing import NDArray

from rebut.explore.interpreter import Pulse, evaluate, initial, successors
from rebut.explore.space import ALL, NOWHERE, UNDEFINED, Edges, Space, Stop
from rebut.explore.watch import Stopped
from rebut.model.system import Configuration, Label, TransitionSystem
from rebut.model.terms import Slot, Term

START = NOWHERE
"""Stands for the number expanded until the start step has given all the initial configurations."""


class PlainConfigurations(list[Configuration]):
    def column(self, slot: Slot, some: slice = ALL) -> NDArray[np.int64]:
        return np.array([configuration[slot.index] for configuration in self[some]], np.int64)

    def truth(self, condition: Term) -> NDArray[np.int8]:
        values = (evaluate(condition, configuration) for configuration in self)
        return np.array([UNDEFINED if value is None else value for value in values], np.int8)


class PlainSearch:
    def __init__(self, system: TransitionSystem, keep_edges: bool) -> None:
        self._system, self._keep_edges = system, keep_edges
        self.queue: list[Configuration] = []
        self._numbers: dict[Configuration, int] = {}
        self._parents = array("i")
        self._offsets, self._targets, self._edge_labels = array("q", [0]), array("i"), array("I")
        self._label_numbers: dict[Label, int] = {}
        self._first_use: dict[Label, int] = {}
        self.start_halts: dict[Label, None] = {}
        self.expanded = START
        self.edge_count = self._transitions = 0

    def __len__(self) -> int:
        return len(self.queue)

    def advance(self, max_states: int, pulse: Pulse) -> None:
        """Expand the next configuration. If that is stopped it keeps what it found, but stays unexpanded."""
        if self.expanded == START:
            self._start(max_states, pulse)
        else:
            self._expand(max_states, pulse)
        self.expanded += 1

    def space(self, stop: Stop | None) -> Space:
        edges = Edges(np.array(self._offsets), np.array(self._targets), np.array(self._edge_labels))
        return Space(
            system=self._system,
            configurations=PlainConfigurations(self.queue),
            parents=np.array(self._parents),
            initial=self._parents.count(NOWHERE),
            expanded=max(self.expanded, 0),
            transitions=self._transitions,
            labels=list(self._label_numbers),
            first_use=dict(self._first_use),
            edges=edges if self._keep_edges else None,
            stop=stop,
        )

    def _start(self, max_states: int, pulse: Pulse) -> None:
        for label, configuration, _ in initial(self._system, pulse):
            if configuration is None:
                self.start_halts[label] = None
            else:
                self._number(configuration, max_states)

    def _expand(self, max_states: int, pulse: Pulse) -> None:
        edges = [
            (label, NOWHERE if configuration is None else self._number(configuration, max_states))
            for label, configuration, _ in successors(self._system, self.queue[self.expanded], pulse)
        ]
        for label, target in edges:
            if (number := self._label_numbers.get(label)) is None:
                number = self._label_numbers[label] = len(self._label_numbers)
                self._first_use[label] = self.expanded
            self._transitions += target != NOWHERE
            if self._keep_edges:
                self._targets.append(target)
                self._edge_labels.append(number)
        self._offsets.append(len(self._targets))
        self.edge_count += len(edges)

    def _number(self, configuration: Configuration, max_states: int) -> int:
        if configuration not in self._numbers:
            if len(self) >= max_states:
                raise Stopped(Stop.STATES)
            self._numbers[configuration] = len(self)
            self.queue.append(configuration)
            self._parents.append(self.expanded)
        return self._numbers[configuration]
