"""Sets of a space's edges, and reachability and strong components over them.

There may be hundreds of millions of edges, so a pass over them goes a stretch at a time: what it makes on
the way then stays in the processor's cache, and it can watch the clock.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from rebut.explore.limits import Limits
from rebut.explore.space import NOWHERE, Edges, Ids, Mask, Space
from rebut.explore.walks import PlainWalks, Walks
from rebut.explore.watch import Watch
from rebut.model.system import Label

LARGE = 50_000  # configurations and edges. A smaller graph is walked sooner than a walk is compiled.
STRETCH = 1 << 16  # edges
BYTES_FOR_SOURCES = 16  # an edge: the array, and what its readers make of it

Wanted = Callable[[Label], object]
Item = TypeVar("Item", bound=np.generic)


class _Stretch(NamedTuple):
    """Some configurations in a row, and their edges. `offsets` count from the first of those."""

    configurations: slice
    edges: slice
    offsets: NDArray[np.int64]

    def spread(self, values: NDArray[Item]) -> NDArray[Item]:
        """For each edge, the value of its source."""
        return np.repeat(values[self.configurations], np.diff(self.offsets))


class StateGraph:
    """Sets of configurations and sets of edges are masks. An edge that halted leads nowhere.

    On a large graph any method may raise `Stopped`, for want of time or memory.
    """

    def __init__(self, space: Space, limits: Limits) -> None:
        assert space.edges
        self.size, self._labels = len(space), space.labels
        self.targets, self.labels, self.offsets = space.edges.targets, space.edges.labels, space.edges.offsets
        if unexpanded := self.size - space.expanded:
            self.offsets = np.pad(self.offsets, (0, unexpanded), "edge")
        extent = self.size + len(self.targets)
        self._may_compile = extent > LARGE and limits.runner != "interpreter"
        self._watch = Watch(limits).afterwards(extent)
        self.everything: Mask = np.broadcast_to(True, len(self.targets))  # which takes no memory

    @cached_property
    def sources(self) -> Ids:
        self._watch.afford(BYTES_FOR_SOURCES * len(self.targets))
        return np.repeat(np.arange(self.size, dtype=np.int32), np.diff(self.offsets))

    @cached_property
    def halted(self) -> Mask:
        return self.edges(lambda label: label.halt)

    def label(self, edge: int) -> Label:
        return self._labels[int(self.labels[edge])]

    def edges_from(self, source: int) -> range:
        return range(self.offsets[source], self.offsets[source + 1])

    def only(self, numbers: NDArray[np.integer] | int) -> Mask:
        mask = np.zeros(self.size, bool)
        mask[numbers] = True
        return mask

    # Sets of edges. Where a method takes `edges`, it gives only some of those.

    def edges(self, wanted: Wanted) -> Mask:
        table = self._table(wanted)
        if table.all():
            return self.everything
        mask = np.zeros(len(self.targets), bool)
        for stretch in self._stretches() if table.any() else ():
            table.take(self.labels[stretch.edges], out=mask[stretch.edges], mode="wrap")
        return mask

    def leaving(self, configurations: Mask, edges: Mask | None = None) -> Mask:
        return self._select(edges, lambda stretch: stretch.spread(configurations), configurations)

    def entering(self, configurations: Mask, edges: Mask | None = None) -> Mask:
        return self._select(edges, lambda stretch: self._at_targets(stretch, configurations, False))

    def among(self, configurations: Mask, edges: Mask | None = None) -> Mask:
        """The edges that start and end in `configurations`."""
        return self._select(
            edges,
            lambda stretch: stretch.spread(configurations) & self._at_targets(stretch, configurations, False),
            configurations,
        )

    def cycles(self, edges: Mask) -> tuple[Ids, Mask]:
        """The components, and the edges that lie on a cycle."""
        components = self.components(edges)
        return components, self._select(
            edges,
            lambda stretch: stretch.spread(components) == self._at_targets(stretch, components, NOWHERE),
        )

    # What sets of edges say of configurations and labels.

    def left_by(self, edges: Mask, wanted: Wanted = lambda label: True) -> Mask:
        """The configurations that have one of `edges` with a wanted label."""
        if edges is self.everything and self._table(wanted).all():
            return np.asarray(self.offsets[:-1] < self.offsets[1:])
        return next(self.left_by_each(edges, [wanted]))

    def left_by_each(self, edges: Mask, kinds: Sequence[Wanted]) -> Iterator[Mask]:
        """`left_by` for each of `kinds`, of which one pass does eight."""
        for first in range(0, len(kinds), 8):
            tables = [self._table(wanted) for wanted in kinds[first : first + 8]]
            bits = np.packbits(tables, axis=0, bitorder="little")[0]
            union = self._walks(edges).union(bits) if bits.any() else np.zeros(self.size, np.uint8)
            yield from ((union & 1 << bit) != 0 for bit in range(len(tables)))

    def labels_on(self, edges: Mask) -> set[Label]:
        used = np.zeros(len(self._labels), bool)
        for stretch in self._stretches(edges):
            used[self.labels[stretch.edges][self._part(edges, stretch)]] = True
        return {self._labels[number] for number in np.flatnonzero(used).tolist()}

    def contested(self, contests: Sequence[Sequence[set[Label]]]) -> Mask:
        """The configurations that offer labels from two of the sets of one contest. No label is in two."""
        places = {
            label: (number, side)
            for number, contest in enumerate(contests, 1)
            for side, labels in enumerate(contest)
            for label in labels
        }
        table = np.array([places.get(label, (0, 0)) for label in self._labels], np.int32).reshape(-1, 2)
        return self._walks(self.everything).contested(*table.T)

    # Walks.

    def forward(self, starts: Mask, edges: Mask) -> Mask:
        return self.only(self._walks(edges).breadth_first(starts, np.zeros(self.size, bool)).order)

    def backward(self, goals: Mask, edges: Mask) -> Mask:
        return self._walks(edges).reaching(goals)

    def components(self, edges: Mask) -> Ids:
        """A number for each configuration, shared by those that can reach one another."""
        return self._walks(edges).components()

    def path(self, starts: Mask, goals: Mask, edges: Mask) -> tuple[int, list[int]] | None:
        """The start and the edges of a shortest way to a goal."""
        if not goals.any() or not (tour := self._walks(edges).breadth_first(starts, goals)).arrived:
            return None
        place, way = len(tour.order) - 1, []
        while (before := int(tour.came_from[place])) != NOWHERE:
            here, out = tour.order[place], self.edges_from(tour.order[before])
            way.append(next(edge for edge in out if edges[edge] and self.targets[edge] == here))
            place = before
        return int(tour.order[place]), way[::-1]

    def _walks(self, edges: Mask) -> Walks:
        self._watch.check_clock()
        stored = Edges(self.offsets, self.targets, self.labels)
        if self._may_compile:
            with suppress(ImportError, OSError):  # llvmlite is missing, or its library does not load
                from rebut.explore.native.walks import NativeWalks

                return NativeWalks(stored, np.asarray(edges, bool), self._watch)
        return PlainWalks(stored, edges)

    # Passes.

    @cached_property
    def _bounds(self) -> list[int]:
        firsts = np.searchsorted(self.offsets, np.arange(0, len(self.targets), STRETCH))
        return sorted({*firsts.tolist(), self.size})  # `np.unique` would load `numpy.ma`

    def _stretches(self, edges: Mask | None = None, sources: Mask | None = None) -> Iterator[_Stretch]:
        """Those that have any of `edges`, and any of `sources`."""
        for first, last in pairwise(self._bounds):
            self._watch.check_clock()
            offsets = self.offsets[first : last + 1]
            span = slice(offsets[0], offsets[-1])
            has_edges = edges is None or edges is self.everything or edges[span].any()
            if has_edges and (sources is None or sources[first:last].any()):
                yield _Stretch(slice(first, last), span, offsets - offsets[0])

    def _select(
        self, edges: Mask | None, test: Callable[[_Stretch], Mask], sources: Mask | None = None
    ) -> Mask:
        mask = np.zeros(len(self.targets), bool)
        for stretch in self._stretches(edges, sources):
            np.logical_and(test(stretch), self._part(edges, stretch), out=mask[stretch.edges])
        return mask

    def _part(self, edges: Mask | None, stretch: _Stretch) -> Mask:
        if edges is None or edges is self.everything:
            return np.ones(stretch.offsets[-1], bool)
        return edges[stretch.edges]

    def _at_targets(self, stretch: _Stretch, values: NDArray[Item], if_halted: int) -> NDArray[Item]:
        targets = self.targets[stretch.edges]
        found = values.take(targets, mode="wrap")
        found[targets == NOWHERE] = if_halted
        return found

    def _table(self, wanted: Wanted) -> Mask:
        return np.array([bool(wanted(label)) for label in self._labels], bool)
