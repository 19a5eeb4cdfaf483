"""A structural witness among its neighbours in the application graph, with what is missing."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, pairwise

from rebut.graph.elements import Element, Graph
from rebut.lang.parser import parse
from rebut.model.structure import Edge
from rebut.render.pictures.figures import Figure
from rebut.render.subjects import Subject
from rebut.report.findings import Finding, Operation
from rebut.report.refusals import Refusal
from rebut.report.witnesses import Structural

MOST_NEIGHBOURS = 6
MOST_ELEMENTS = 40

_PART_OF_A_NODE = ("Port", "Subscription")


def structure_of(finding: Finding, subject: Subject) -> Figure | None:
    """Arrows run the way that calls do. The first repair that was re-checked is what is `missing`."""
    if not isinstance(finding.witness, Structural) or not subject.design:
        return None
    graph, ids = subject.design.graph, finding.witness.path
    if not 0 < len(ids) <= MOST_ELEMENTS or not graph.by_id.keys() >= set(ids):
        return None
    sketch = _Sketch(graph, {graph.by_id[one] for one in finding.elements if one in graph.by_id})
    sketch.trace([graph.by_id[one] for one in ids])
    sketch.mend(next((one.ops for one in finding.missing if one.ops and not one.weakens), ()))
    sketch.surround()
    return sketch.figure


class _Sketch:
    def __init__(self, graph: Graph, blamed: set[Element]) -> None:
        self.figure = Figure(is_wide=True)
        self._graph, self._blamed = graph, {_holder(element) for element in blamed}
        self._boxes: dict[Element, str] = {}
        self._path: set[Element] = set()
        self._joined: set[tuple[Element, Element]] = set()

    def trace(self, path: list[Element]) -> None:
        self._path = set(map(_holder, path))
        self._box(path[0])
        for source, target in pairwise(path):
            self._join(source, target, "witness")

    def mend(self, ops: tuple[Operation, ...]) -> None:
        wires = [wire for op in ops for wire in self._wires(op)]
        for consumer, provider in wires:
            self.figure.arrow(
                self._box(consumer), self._box(provider), f"missing: {provider.name}", style="missing"
            )
        for op in () if wires else ops:
            named = self._graph.named(op.target)
            owner = named[0] if named and named[0].sort != "Scope" else next(iter(self._boxes))
            label = op.text or (named[0].name if named else op.target)
            note = self.figure.box(label, "missing", caption=op.op)
            self.figure.arrow(self._box(owner), note, style="missing note")

    def surround(self) -> None:
        calls = [(a, b) for a, b in _calls(self._graph) if {_holder(a), _holder(b)} & self._path]
        fresh = ((a, b) for a, b in calls if (_holder(a), _holder(b)) not in self._joined)
        for caller, called in islice(fresh, MOST_NEIGHBOURS):
            self._join(caller, called, "context")

    def _wires(self, op: Operation) -> Iterator[tuple[Element, Element]]:
        with suppress(Refusal):  # what is not a declaration by itself is no edge
            for edge in parse(op.text, "") if op.op in ("add", "replace") else ():
                if isinstance(edge, Edge):
                    consumers, providers = self._ends(edge.consumer.parts), self._ends(edge.provider.parts)
                    yield from zip(consumers[:1], providers[:1], strict=False)

    def _ends(self, parts: tuple[str, ...]) -> list[Element]:
        """The repair may be about to add the port, too."""
        return self._graph.named(".".join(parts)) or self._graph.named(".".join(parts[:-1]))

    def _join(self, source: Element, target: Element, style: str) -> None:
        pair = _holder(source), _holder(target)
        if pair[0] is not pair[1]:
            self._joined.add(pair)
            label = target.name if target.sort in _PART_OF_A_NODE else ""
            self.figure.arrow(self._box(source), self._box(target), label, style=style)

    def _box(self, part: Element) -> str:
        element = _holder(part)
        if element not in self._boxes:
            style = "witness" if element in self._path else "context"
            scope = next((outer.id for outer in element.lineage() if outer.sort == "Scope"), "")
            place = f" in {scope}" if scope and element.sort not in ("Scope", "Effect") else ""
            self._boxes[element] = self.figure.box(
                element.name, style + " blamed" * (element in self._blamed), element.sort.lower() + place
            )
        return self._boxes[element]


def _holder(element: Element) -> Element:
    return next((outer for outer in element.lineage() if outer.sort not in _PART_OF_A_NODE), element)


def _calls(graph: Graph) -> Iterator[tuple[Element, Element]]:
    routes = ((route, route.values.get("handler")) for route in graph.of_sort("Route"))
    edges = ((edge.values.get("consumer"), edge.values.get("provider")) for edge in graph.of_sort("Edge"))
    return ((caller, called) for caller, called in (*edges, *routes) if caller and called)
