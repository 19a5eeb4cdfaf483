"""The space of a machine with an observer, made from the machine's own graph without running its steps again.

It is the very space that a search would find, in the same order. Where an observer goes next depends only
on where it is, on what it watches of the step, and on which of its conditions hold at the target. So the
interpreter is asked once for each such case, and the edges of a whole level are then followed at once.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from rebut.explore import interpreter
from rebut.explore.space import ALL, NOWHERE, UNDEFINED, Configurations, Edges, Ids, Space
from rebut.model import terms as t
from rebut.model.chart import Watches
from rebut.model.lowering.observers import Observed
from rebut.model.programs import terms_of
from rebut.model.system import Configuration, Label
from rebut.model.terms import Slot, Term

MOST_STARTS = 1000
MOST_MEMORIES = 64  # the states of an observer
MOST_CONDITIONS = 62  # a bit each
FREE_LEVELS, LEAST_WIDTH = 500, 200  # a search is quicker through a graph that is long and thin
_UNKNOWN = -2


class _NotWorthIt(Exception):
    pass


def product(own: Space, observed: Observed, watches: Watches, max_states: int) -> Space | None:
    """`own` is whole, and has its edges. None if the product is too large, or the observer reads too much."""
    if observed.upkeep is None:
        return None
    try:
        known = len(own.system.slots)
        conditions = [part for term in terms_of(observed.upkeep) for part in _conditions(term, known)]
        return _Product(own, observed, watches, list(dict.fromkeys(conditions))).space(max_states)
    except _NotWorthIt:
        return None


def _conditions(term: Term, known: int) -> Iterator[Term]:
    """The largest parts of a term that read only the machine's own slots."""
    is_own = [slot.index < known for slot in t.slots_read(term)]
    if isinstance(term, t.Local | t.Within | t.Fail):
        raise _NotWorthIt
    if not is_own or not all(is_own):
        yield from (one for part in t.parts(term) for one in _conditions(part, known))
    elif t.interval(term) == (0, 1) and not t.can_halt(term):
        yield term
    else:
        raise _NotWorthIt


@dataclass(frozen=True)
class _Pairs:
    """Configuration `n` is the machine's number `places[n]`, followed by `memories[minds[n]]`."""

    own: Configurations
    known: int
    places: Ids
    minds: Ids
    memories: list[Configuration]

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, number: int, /) -> Configuration:
        return self.own[int(self.places[number])] + self.memories[int(self.minds[number])]

    def column(self, slot: Slot, some: slice = ALL) -> NDArray[np.int64]:
        if slot.index < self.known:
            return self.own.column(slot)[self.places[some]]
        return np.array([one[slot.index - self.known] for one in self.memories], np.int64)[self.minds[some]]

    def truth(self, condition: Term) -> NDArray[np.int8]:
        read = t.slots_read(condition)
        remembered = [slot for slot in read if slot.index >= self.known]
        truths, of_own = np.empty(len(self), np.int8), dict[Term, NDArray[np.int8]]()
        for mind, memory in enumerate(self.memories):
            rest = t.substitute(
                condition, {one: t.Const(memory[one.index - self.known]) for one in remembered}
            )
            where = self.minds == mind
            if len(read) == len(remembered):
                truths[where] = UNDEFINED if (value := interpreter.evaluate(rest, ())) is None else value
                continue
            if rest not in of_own:
                of_own[rest] = self.own.truth(rest)
            truths[where] = of_own[rest][self.places[where]]
        return truths


class _Product:
    """A pair is one number: the observer's state times the size of the graph, plus the place in it."""

    def __init__(self, own: Space, observed: Observed, watches: Watches, conditions: list[Term]) -> None:
        assert own.edges
        self._own, self._edges, self._system = own, own.edges, observed.system
        self._known, self._size = len(own.system.slots), len(own)
        steps = dict(zip(own.system.steps, observed.system.steps, strict=True))
        self._labels = [Label(steps[label.step], label.marks) for label in own.labels]
        self._cases = self._case_of_each_edge(watches, conditions)
        self._memories: list[Configuration] = []
        self._next = np.full((MOST_MEMORIES, self._cases.max(initial=0) + 1), _UNKNOWN, np.int32)
        self._numbers = np.zeros(0, np.int32)

    def _case_of_each_edge(self, watches: Watches, conditions: list[Term]) -> NDArray[np.int64]:
        if len(conditions) > MOST_CONDITIONS:
            raise _NotWorthIt
        bits = np.zeros(self._size, np.int64)
        for condition in conditions:
            bits = 2 * bits + self._own.configurations.truth(condition)
        kinds, at_target = np.unique(bits, return_inverse=True)
        watched, seen = [*watches.last, *watches.ever], dict[tuple[bool, ...], int]()
        sights = (
            tuple(bool(label.fired) and one.matches(label) for one in watched) for label in self._labels
        )
        of_label = np.array([seen.setdefault(sight, len(seen)) for sight in sights], np.int64)
        if len(seen) * len(kinds) > self._size + MOST_STARTS:
            raise _NotWorthIt
        return np.asarray(of_label[self._edges.labels] * len(kinds) + at_target[self._edges.targets])

    def space(self, max_states: int) -> Space:
        level = self._starts()
        found, initial = len(level), len(level)
        self._numbers[level] = np.arange(found)
        pairs, parents = [level], [np.full(found, NOWHERE)]
        edges, targets = list[NDArray[np.int64]](), list[Ids]()
        while len(level):
            if found > max_states or len(pairs) > FREE_LEVELS + found // LEAST_WIDTH:
                raise _NotWorthIt
            sources, followed, reached = self._follow(level)
            leads = reached != NOWHERE
            new = self._first_sightings(reached, leads)
            parents.append(found - len(level) + sources[new])
            pairs.append(level := reached[new])
            self._numbers[level] = np.arange(found, found := found + len(level))
            edges.append(followed)
            targets.append(np.where(leads, self._numbers[reached], NOWHERE))
        return self._assembled(initial, *map(np.concatenate, (pairs, parents, edges, targets)))

    def _starts(self) -> NDArray[np.int64]:
        runs = list(islice(interpreter.initial(self._system), MOST_STARTS + 1))
        starts = dict.fromkeys(run.configuration for run in runs if run.configuration is not None)
        if len(runs) > MOST_STARTS or not starts or any(run.label.halt for run in runs):
            raise _NotWorthIt
        return np.array([self._mind(start) * self._size + place for place, start in enumerate(starts)])

    def _follow(self, level: NDArray[np.int64]) -> tuple[NDArray[np.int64], ...]:
        """For each edge of a level: its source in that, its number in the graph, and the pair it leads to."""
        minds, places = np.divmod(level, self._size)
        firsts = self._edges.offsets[places]
        counts = self._edges.offsets[places + 1] - firsts
        sources = np.repeat(np.arange(len(level)), counts)
        edges = np.arange(len(sources)) + (firsts - np.cumsum(counts) + counts)[sources]
        minds, cases, targets = minds[sources], self._cases[edges], self._edges.targets[edges]
        leads = targets != NOWHERE
        while (open_ := leads & ((after := self._next[minds, cases]) == _UNKNOWN)).any():
            n = int(open_.argmax())
            self._next[minds[n], cases[n]] = self._mind_after(
                int(places[sources[n]]), int(minds[n]), edges[n]
            )
        return sources, edges, np.where(leads, after * np.int64(self._size) + targets, NOWHERE)

    def _mind_after(self, place: int, mind: int, edge: int) -> int:
        label, there = (
            self._labels[self._edges.labels[edge]],
            self._own.configurations[self._edges.targets[edge]],
        )
        runs = interpreter.outcomes(label.step, self._own.configurations[place] + self._memories[mind])
        afters = (run.configuration for run in runs if run.label.fired == label.fired)
        return self._mind(next(after for after in afters if after and after[: self._known] == there))

    def _mind(self, configuration: Configuration) -> int:
        if (memory := configuration[self._known :]) not in self._memories:
            if len(self._memories) == MOST_MEMORIES:
                raise _NotWorthIt
            self._memories.append(memory)
            self._numbers = np.append(self._numbers, np.full(self._size, _UNKNOWN, np.int32))
        return self._memories.index(memory)

    def _first_sightings(self, reached: NDArray[np.int64], leads: NDArray[np.bool_]) -> NDArray[np.int64]:
        """The edges that are the first to get to a new pair."""
        unseen = np.flatnonzero(leads & (self._numbers[reached] == _UNKNOWN))
        self._numbers[reached[unseen[::-1]]] = unseen[::-1]  # of two that write one place, the last wins
        return np.asarray(unseen[self._numbers[reached[unseen]] == unseen])

    def _assembled(self, initial: int, *columns: NDArray[np.int64]) -> Space:
        pairs, parents, edges, targets = columns
        minds, places = (part.astype(np.int32) for part in np.divmod(pairs, self._size))
        counts, labels = np.diff(self._edges.offsets)[places], self._edges.labels[edges]
        first_use = np.zeros(len(self._labels), np.int64)
        first_use[labels[::-1]] = np.repeat(np.arange(len(pairs)), counts)[::-1]
        return replace(
            self._own,
            system=self._system,
            configurations=_Pairs(self._own.configurations, self._known, places, minds, self._memories),
            parents=parents.astype(np.int32),
            initial=initial,
            expanded=len(pairs),
            transitions=int((targets != NOWHERE).sum()),
            labels=self._labels,
            first_use=dict(zip(self._labels, first_use.tolist(), strict=True)),
            edges=Edges(np.append(0, np.cumsum(counts)), targets.astype(np.int32), labels),
        )
