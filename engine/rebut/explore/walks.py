"""Walks over a graph in plain Python: the quickest to start, and the model for the native ones."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from rebut.explore.space import NOWHERE, Ids, Mask


class Tour(NamedTuple):
    """`order[n]` was first reached from `order[came_from[n]]`. If `arrived`, the last one is a goal."""

    order: Ids
    came_from: Ids
    arrived: bool


class Walks(Protocol):
    def breadth_first(self, starts: Mask, goals: Mask) -> Tour:
        """Up to the first goal, or as far as it can go."""

    def reaching(self, goals: Mask) -> Mask: ...

    def components(self) -> Ids:
        """For each configuration, one that stands for all those that it can reach and be reached from."""


Neighbours = list[list[int]]


class PlainWalks:
    def __init__(self, offsets: NDArray[np.int64], targets: Ids, edges: Mask) -> None:
        kept = edges & (targets != NOWHERE)
        bounds = np.concatenate([[0], np.cumsum(kept)])[offsets].tolist()
        ends = targets[kept].tolist()
        self._successors = [ends[first:last] for first, last in pairwise(bounds)]

    def breadth_first(self, starts: Mask, goals: Mask) -> Tour:
        return _breadth_first(self._successors, starts, goals.tolist())

    def reaching(self, goals: Mask) -> Mask:
        reached = np.zeros(len(goals), bool)
        reached[_breadth_first(self._predecessors(), goals, [False] * len(goals)).order] = True
        return reached

    def components(self) -> Ids:
        """Kosaraju's algorithm: in reverse order of finishing, whatever reaches a node is its own."""
        size = len(self._successors)
        finished = [node for tree in _depth_first(self._successors, range(size)) for node in tree]
        components = [0] * size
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
