"""Walks over a graph in plain Python: the quickest to start, and the model for the native ones."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from rebut.explore.space import NOWHERE, Edges, Ids, Mask

Bits = NDArray[np.uint8]


class Tour(NamedTuple):
    """`order[n]` was first reached from `order[came_from[n]]`. If `arrived`, the last one is a goal."""

    order: Ids
    came_from: Ids
    arrived: bool


class Walks(Protocol):
    """Over the edges that are kept. There is an offset for every configuration."""

    def union(self, bits: Bits) -> Bits:
        """For each configuration, all the `bits` of the labels that it offers."""

    def contested(self, contests: Ids, sides: Ids) -> Mask:
        """The configurations that offer two sides of one contest. A label that is in none has contest 0."""

    def breadth_first(self, starts: Mask, goals: Mask) -> Tour:
        """Up to the first goal, or as far as it can go."""

    def reaching(self, goals: Mask) -> Mask: ...

    def components(self) -> Ids:
        """For each configuration, one that stands for all those that it can reach and be reached from."""


Neighbours = list[list[int]]


class PlainWalks:
    def __init__(self, edges: Edges, kept: Mask) -> None:
        self._edges, self._kept, self._size = edges, kept, len(edges.offsets) - 1

    @cached_property
    def _successors(self) -> Neighbours:
        leading = self._kept & (self._edges.targets != NOWHERE)
        bounds = np.concatenate([[0], np.cumsum(leading)])[self._edges.offsets].tolist()
        ends = self._edges.targets[leading].tolist()
        return [ends[first:last] for first, last in pairwise(bounds)]

    def union(self, bits: Bits) -> Bits:
        offsets, union = self._edges.offsets, np.zeros(self._size, np.uint8)
        left = offsets[:-1] < offsets[1:]
        union[left] = np.bitwise_or.reduceat(bits[self._edges.labels] * self._kept, offsets[:-1][left])
        return union

    def contested(self, contests: Ids, sides: Ids) -> Mask:
        sources = np.repeat(np.arange(self._size), np.diff(self._edges.offsets))
        counts = self._kept & (contests[self._edges.labels] != 0)
        sources, labels = sources[counts], self._edges.labels[counts]
        first_sides: dict[tuple[int, int], int] = {}
        contested = np.zeros(self._size, bool)
        for source, contest, side in np.column_stack([sources, contests[labels], sides[labels]]).tolist():
            if first_sides.setdefault((source, contest), side) != side:
                contested[source] = True
        return contested

    def breadth_first(self, starts: Mask, goals: Mask) -> Tour:
        return _breadth_first(self._successors, starts, goals.tolist())

    def reaching(self, goals: Mask) -> Mask:
        reached = np.zeros(len(goals), bool)
        reached[_breadth_first(self._predecessors(), goals, [False] * len(goals)).order] = True
        return reached

    def components(self) -> Ids:
        """Kosaraju's algorithm: in reverse order of finishing, whatever reaches a node is its own."""
        finished = [node for tree in _depth_first(self._successors, range(self._size)) for node in tree]
        components = [0] * self._size
        for tree in _depth_first(self._predecessors(), reversed(finished)):
            for node in tree:
                components[node] = tree[-1]
        return np.array(components, np.int32)

    def _predecessors(self) -> Neighbours:
        predecessors: Neighbours = [[] for _ in self._successors]
        for source, targets in enumerate(self._successors):
            for target in targets:
                predecessors[target].append(source)
        return predecessors


def _breadth_first(neighbours: Neighbours, starts: Mask, goals: list[bool]) -> Tour:
    order, seen = np.flatnonzero(starts).tolist(), starts.tolist()
    came_from = [NOWHERE] * len(order)
    for place, source in enumerate(order):
        if goals[source]:
            return Tour(np.array(order[: place + 1], np.int32), np.array(came_from, np.int32), True)
        for target in neighbours[source]:
            if not seen[target]:
                seen[target] = True
                order.append(target)
                came_from.append(place)
    return Tour(np.array(order, np.int32), np.array(came_from, np.int32), False)


def _depth_first(neighbours: Neighbours, roots: Iterable[int]) -> Iterator[list[int]]:
    """For each root not yet seen, what it newly reaches, in order of finishing."""
    seen = [False] * len(neighbours)
    for root in roots:
        if seen[root]:
            continue
        seen[root], tree, stack = True, [], [(root, iter(neighbours[root]))]
        while stack:
            node = next((target for target in stack[-1][1] if not seen[target]), None)
            if node is None:
                tree.append(stack.pop()[0])
            else:
                seen[node] = True
                stack.append((node, iter(neighbours[node])))
        yield tree
