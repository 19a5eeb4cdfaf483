"""Reachability and strong components over a chosen set of a space's edges.

A large graph goes to scipy. A small one is done here, in less time than importing scipy would take.
"""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rebut.explore.space import NOWHERE, Ids, Mask, Space
from rebut.model.system import Label

if TYPE_CHECKING:
    from scipy.sparse import csr_array

LARGE = 50_000


class Adjacency(NamedTuple):
    offsets: Ids
    targets: Ids

    @property
    def size(self) -> int:
        return len(self.offsets) - 1

    @property
    def is_large(self) -> bool:
        return self.size + len(self.targets) > LARGE

    def matrix(self) -> "csr_array[np.bool_, tuple[int, int]]":
        from scipy.sparse import csr_array

        return csr_array(
            (np.ones(len(self.targets), bool), self.targets, self.offsets), (self.size, self.size)
        )


class StateGraph:
    """Sets of configurations and sets of edges are masks. An edge that halted leads nowhere."""

    def __init__(self, space: Space) -> None:
        assert space.edges
        self.size, self._labels = len(space), space.labels
        self.targets, self.labels = space.edges.targets, space.edges.labels
        self.offsets = np.pad(space.edges.offsets, (0, self.size - space.expanded), "edge")

    @cached_property
    def sources(self) -> Ids:
        return np.repeat(np.arange(self.size, dtype=np.int32), np.diff(self.offsets))

    @cached_property
    def halted(self) -> Mask:
        return np.asarray(self.targets == NOWHERE)

    def label(self, edge: int) -> Label:
        return self._labels[int(self.labels[edge])]

    def edges_from(self, source: int) -> range:
        return range(self.offsets[source], self.offsets[source + 1])

    def edges(self, wanted: Callable[[Label], object]) -> Mask:
        table = np.array([bool(wanted(label)) for label in self._labels], bool)
        return np.ones(len(self.labels), bool) if table.all() else table[self.labels]

    def among(self, configurations: Mask) -> Mask:
        """The edges that start and end in `configurations`."""
        return configurations[self.sources] & configurations[self.targets] & ~self.halted

    def only(self, numbers: Ids | int) -> Mask:
        mask = np.zeros(self.size, bool)
        mask[numbers] = True
        return mask

    def left_by(self, edges: Mask) -> Mask:
        return np.diff(self.offsets) > 0 if edges.all() else self.only(self.sources[edges])

    def forward(self, starts: Mask, edges: Mask) -> Mask:
        return self.only(_breadth_first(self._adjacency(edges), starts)[0])

    def backward(self, goals: Mask, edges: Mask) -> Mask:
        return self.only(_breadth_first(_reversed(self._adjacency(edges)), goals)[0])

    def path(self, starts: Mask, goals: Mask, edges: Mask) -> tuple[int, list[int]] | None:
        """The start and the edges of a shortest way to a goal."""
        if not goals.any():
            return None
        order, parents = _breadth_first(self._adjacency(edges), starts)
        if not len(reached := order[goals[order]]):
            return None
        here, way = int(reached[0]), []
        while not starts[here]:
            parent = int(parents[here])
            out = self.edges_from(parent)
            way.append(next(edge for edge in out if edges[edge] and self.targets[edge] == here))
            here = parent
        return here, way[::-1]

    def components(self, edges: Mask) -> Ids:
        """A number for each configuration, shared by those that can reach one another."""
        adjacency = self._adjacency(edges)
        if not adjacency.is_large:
            return _small_components(adjacency)
        from scipy.sparse.csgraph import connected_components

        matrix = adjacency.matrix()
        matrix.sum_duplicates()  # scipy does not return if an edge is repeated
        distinct = _weighted(Adjacency(matrix.indptr, matrix.indices))
        return np.asarray(connected_components(distinct, connection="strong")[1], np.int32)

    def cycles(self, edges: Mask) -> tuple[Ids, Mask]:
        """The components, and the edges that lie on a cycle."""
        components = self.components(edges)
        return components, edges & ~self.halted & (components[self.sources] == components[self.targets])

    def _adjacency(self, edges: Mask) -> Adjacency:
        kept = edges & ~self.halted
        if kept.all():
            return Adjacency(self.offsets.astype(np.int32), self.targets.copy())
        before = np.zeros(len(kept) + 1, np.int32)
        np.cumsum(kept, out=before[1:])
        return Adjacency(before[self.offsets], self.targets[kept])


def _reversed(adjacency: Adjacency) -> Adjacency:
    if adjacency.is_large:
        columns = adjacency.matrix().tocsc()
        return Adjacency(columns.indptr, columns.indices)
    sources = np.repeat(np.arange(adjacency.size, dtype=np.int32), np.diff(adjacency.offsets))
    order = np.argsort(adjacency.targets, kind="stable")
    offsets = np.searchsorted(adjacency.targets[order], np.arange(adjacency.size + 1))
    return Adjacency(offsets.astype(np.int32), sources[order])


def _breadth_first(adjacency: Adjacency, starts: Mask) -> tuple[Ids, Ids]:
    """The configurations in the order that they are reached, and the parent of each."""
    roots = np.flatnonzero(starts).astype(np.int32)
    if adjacency.is_large:
        from scipy.sparse.csgraph import breadth_first_order

        offsets = np.append(adjacency.offsets, np.int32(len(adjacency.targets) + len(roots)))
        rooted = Adjacency(offsets, np.concatenate([adjacency.targets, roots]))
        visited, predecessors = breadth_first_order(_weighted(rooted), adjacency.size)
        return visited[1:], predecessors
    offsets_of, targets = adjacency.offsets.tolist(), adjacency.targets.tolist()
    order, seen, parents = roots.tolist(), starts.tolist(), [NOWHERE] * adjacency.size
    for source in order:
        for target in targets[offsets_of[source] : offsets_of[source + 1]]:
            if not seen[target]:
                seen[target], parents[target] = True, source
                order.append(target)
    return np.array(order, np.int32), np.array(parents, np.int32)


def _weighted(adjacency: Adjacency) -> "csr_array[np.float64, tuple[int, int]]":
    """Given any other type, scipy would convert the matrix and sort its edges, and so change the order."""
    from scipy.sparse import csr_array

    weights = np.broadcast_to(np.float64(1), len(adjacency.targets))
    return csr_array((weights, adjacency.targets, adjacency.offsets), (adjacency.size, adjacency.size))


def _small_components(adjacency: Adjacency) -> Ids:
    """Kosaraju's algorithm: in reverse order of finishing, whatever reaches a configuration is its own."""
    finished = [node for tree in _depth_first(adjacency, range(adjacency.size)) for node in tree]
    components = np.zeros(adjacency.size, np.int32)
    for number, tree in enumerate(_depth_first(_reversed(adjacency), finished[::-1])):
        components[tree] = number
    return components


def _depth_first(adjacency: Adjacency, roots: range | list[int]) -> list[list[int]]:
    """For each root not yet seen, what it newly reaches, in order of finishing."""
    offsets, targets = adjacency.offsets.tolist(), adjacency.targets.tolist()
    seen, trees = [False] * adjacency.size, []
    for root in roots:
        tree: list[int] = []
        stack = [] if seen[root] else [(root, iter(targets[offsets[root] : offsets[root + 1]]))]
        seen[root] = True
        while stack:
            node = next((target for target in stack[-1][1] if not seen[target]), None)
            if node is None:
                tree.append(stack.pop()[0])
            else:
                seen[node] = True
                stack.append((node, iter(targets[offsets[node] : offsets[node + 1]])))
        trees += [tree] if tree else []
    return trees
