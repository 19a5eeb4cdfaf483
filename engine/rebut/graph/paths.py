"""Shortest paths between elements, along calls or along any relation.

A question about many elements and one is answered by one search from the many. The search is kept, so a rule
that asks it of every element takes linear time.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property
from operator import attrgetter
from typing import Any, TypeVar

from rebut.graph.elements import EMPTY, Element, Graph, Set

Vertex = TypeVar("Vertex")
Elements = Element | Collection[Element] | None
Steps = Mapping[Element, Collection[Element]]
Tree = dict[Element, tuple[Element, int]]
"""For each element found: the one that it was found from, and in how many steps."""

MOST_KEPT = 3_000_000


class Paths:
    """A path has at least one step. It may start or end at an `avoided` element, but not pass through one."""

    def __init__(self, steps: Steps) -> None:
        self.steps = steps
        self._searches: dict[tuple[int, int, bool], tuple[Tree, Any]] = {}
        self._kept = 0

    @cached_property
    def _steps_back(self) -> Steps:
        back: dict[Element, list[Element]] = {}
        for source, targets in self.steps.items():
            for target in targets:
                back.setdefault(target, []).append(source)
        return back

    def exists(self, sources: Elements, targets: Elements, avoided: Elements = None) -> bool:
        tree, near, _ = self._meeting(sources, targets, avoided)
        return not tree.keys().isdisjoint(near)

    def shortest(self, sources: Elements, targets: Elements, avoided: Elements = None) -> list[Element]:
        tree, near, backward = self._meeting(sources, targets, avoided)
        end = min((one for one in near if one in tree), key=lambda one: tree[one][1], default=None)
        if end is None:
            return []
        path = [end]
        for _ in range(tree[end][1]):
            path.append(tree[path[-1]][0])
        return path if backward else path[::-1]

    def onward(self, sources: Elements) -> Tree:
        return self._search(sources, None, backward=False)

    def leading_to(self, targets: Elements) -> Tree:
        return self._search(targets, None, backward=True)

    def _meeting(
        self, sources: Elements, targets: Elements, avoided: Elements
    ) -> tuple[Tree, Collection[Element], bool]:
        """A search from one side, the elements of the other, and whether the search went backward."""
        starts, ends = _each(sources), _each(targets)
        if not (starts and ends):
            return {}, (), False
        # A lone element is the one that changes from question to question, so the search starts opposite it.
        backward = not isinstance(targets, Element) and (
            isinstance(sources, Element) or len(ends) > len(starts)
        )
        tree = self._search(targets if backward else sources, avoided, backward)
        return tree, starts if backward else self._all_places(ends), backward

    def _search(self, origin: Elements, avoided: Elements, backward: bool) -> Tree:
        key = (id(origin), id(avoided), backward)
        if key not in self._searches:
            if self._kept > MOST_KEPT:
                self._searches, self._kept = {}, 0
            starts = self._all_places(_each(origin)) if backward else _each(origin)
            tree = self._spread(starts, self._steps_back if backward else self.steps, _each(avoided))
            self._kept += len(tree) + len(_each(origin)) + 1
            self._searches[key] = tree, (origin, avoided)  # held, so that no other takes their ids
        return self._searches[key][0]

    def _all_places(self, elements: Iterable[Element]) -> list[Element]:
        return [place for element in elements for place in self._places(element)]

    def _places(self, element: Element) -> Iterable[Element]:
        """Where a path has come to `element`."""
        return (element,)

    def _spread(self, starts: Iterable[Element], steps: Steps, avoided: Collection[Element]) -> Tree:
        tree: Tree = {}
        frontier, distance, stops = list(starts), 0, set(avoided)
        while frontier:
            distance += 1
            found = []
            for source in frontier:
                for target in steps.get(source, ()):
                    if target not in tree:
                        tree[target] = source, distance
                        if target not in stops:
                            found.append(target)
            frontier = found
        return tree

    @cached_property
    def cycle_heads(self) -> Set:
        """One element, the first by id, from each group of elements that lead to one another."""
        groups = (group for group in tangles(self.steps) if len(group) > 1 or self._loops(group[0]))
        return {min(group, key=lambda element: element.id): None for group in groups}

    def _loops(self, element: Element) -> bool:
        return element in self.steps.get(element, EMPTY)


def _each(elements: Elements) -> Collection[Element]:
    if isinstance(elements, list):
        return [element for element in elements if element]
    return () if elements is None else (elements,) if isinstance(elements, Element) else elements


def tangles(
    steps: Mapping[Vertex, Collection[Vertex]], order: Callable[[Vertex], Any] = attrgetter("id")
) -> list[list[Vertex]]:
    """The strongly connected components of whatever lies on a cycle or past one."""
    waiting: dict[Vertex, int] = {}
    for targets in steps.values():
        for target in targets:
            waiting[target] = waiting.get(target, 0) + 1
    peeled = [source for source in steps if source not in waiting]
    for source in peeled:
        for target in steps.get(source, ()):
            waiting[target] -= 1
            if not waiting[target]:
                del waiting[target]
                peeled.append(target)
    if not waiting:
        return []  # the usual case, which spares the import
    import networkx

    rest = networkx.DiGraph((source, target) for source in waiting for target in steps.get(source, ()))
    groups = (sorted(group, key=order) for group in networkx.strongly_connected_components(rest))
    return sorted(groups, key=lambda group: order(group[0]))


class Calls(Paths):
    """Calls flow from route to handler, from consumer to provider, and from an emit to its subscribers.

    A call to one port runs that port's effects and the node's own. One that names no port may run any.
    Here a path does not touch what is `avoided` even at its ends, and to avoid a node is to avoid its ports.
    """

    def __init__(self, graph: Graph) -> None:
        super().__init__(_call_steps(graph))

    def _places(self, element: Element) -> Iterable[Element]:
        if element.sort == "Node":
            return (element, *element.all("provides"))
        if element.sort == "Port" and element.values["direction"] == "provides":
            return (element, element.values["node"])
        return (element,)

    def _spread(self, starts: Iterable[Element], steps: Steps, avoided: Collection[Element]) -> Tree:
        blocked = {*avoided, *(port for one in avoided for port in one.all("provides"))}
        tree = super()._spread([start for start in starts if start not in blocked], steps, blocked)
        for element in blocked:
            tree.pop(element, None)
        return tree


def _call_steps(graph: Graph) -> Steps:
    steps: dict[Element, Collection[Element]] = {}
    for node in graph.of_sort("Node"):
        effects, consumers = node.all("effects"), node.all("consumes")
        steps[node] = [*effects, *consumers]
        shared = [effect for effect in effects if effect.container is node]
        for port in node.all("provides"):
            steps[port] = [*port.all("effects"), *shared, *consumers]
        for port in consumers:
            steps[port] = [
                end
                for edge in port.all("edges")
                for end in (edge.values["provider"], edge.values["consumer"])
                if end and end is not port
            ]
    for route in graph.of_sort("Route"):
        steps[route] = [*filter(None, [route.values.get("handler")]), *route.all("effects")]
    for subscription in graph.of_sort("Subscription"):
        steps[subscription] = [subscription.values["parent"]]
        for emit in subscription.all("emitters"):
            steps[emit] = emit.all("subscribers")
    return steps
