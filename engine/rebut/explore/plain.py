"""Breadth-first search on the interpreter: the quickest to start, and the model for the native search."""

from array import array
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from rebut.explore.interpreter import evaluate, successors
from rebut.explore.space import NOWHERE, UNDEFINED, Edges, Space, Stop
from rebut.model.system import Configuration, Label, TransitionSystem
from rebut.model.terms import Slot, Term


class PlainConfigurations(list[Configuration]):
    def column(self, slot: Slot) -> NDArray[np.int64]:
        return np.array([configuration[slot.index] for configuration in self], np.int64)

    def truth(self, condition: Term) -> NDArray[np.int8]:
        values = (evaluate(condition, configuration) for configuration in self)
        return np.array([UNDEFINED if value is None else value for value in values], np.int8)


class PlainSearch:
    def __init__(self, system: TransitionSystem, initial: Iterable[Configuration], keep_edges: bool) -> None:
        self._system = system
        self._queue = list(initial)
        self._numbers = {configuration: number for number, configuration in enumerate(self._queue)}
        self._initial = len(self._queue)
        self._parents = array("i", [NOWHERE] * self._initial)
        self._keep_edges = keep_edges
        self._offsets, self._targets, self._edge_labels = array("q", [0]), array("i"), array("i")
        self._label_numbers: dict[Label, int] = {}
        self._first_use: dict[Label, int] = {}
        self._transitions = 0
        self.expanded = 0

    def __len__(self) -> int:
        return len(self._queue)

    def advance(self, max_states: int) -> Stop | None:
        """Expand the next configuration. One that would go past the limit stays unexpanded."""
        edges = []
        for label, configuration, _ in successors(self._system, self._queue[self.expanded]):
            if configuration is not None and configuration not in self._numbers:
                if len(self) >= max_states:
                    return Stop.STATES
                self._numbers[configuration] = len(self)
                self._queue.append(configuration)
                self._parents.append(self.expanded)
            edges.append((label, NOWHERE if configuration is None else self._numbers[configuration]))
        for label, target in edges:
            self._first_use.setdefault(label, self.expanded)
            self._transitions += target != NOWHERE
            if self._keep_edges:
                self._targets.append(target)
                self._edge_labels.append(self._label_numbers.setdefault(label, len(self._label_numbers)))
        self._offsets.append(len(self._targets))
        self.expanded += 1
        return None

    def space(self, stop: Stop | None) -> Space:
        edges = Edges(np.array(self._offsets), np.array(self._targets), np.array(self._edge_labels))
        return Space(
            system=self._system,
            configurations=PlainConfigurations(self._queue),
            parents=np.array(self._parents),
            initial=self._initial,
            expanded=self.expanded,
            transitions=self._transitions,
            labels=list(self._label_numbers),
            first_use=dict(self._first_use),
            edges=edges if self._keep_edges else None,
            stop=stop,
        )
