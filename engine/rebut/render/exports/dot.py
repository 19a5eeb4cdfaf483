"""Graphviz's DOT: pictures of machines, or of the application graph."""

import re
from collections.abc import Iterable, Iterator, Sequence

from rebut.lang.machines import Machine
from rebut.model.chart import State
from rebut.render.exports.drawings import Drawing, Vertex, drawings
from rebut.render.exports.outlines import Box, Outline

_SHAPES = {"Node": "box", "Route": "ellipse", "Store": "cylinder"}


def statecharts(machines: Sequence[Machine], notes: Sequence[str]) -> list[str]:
    lines = ["compound=true", "node [shape=box, style=rounded]"]
    for number, machine in enumerate(machines, 1):
        drawn = drawings(machine)
        parts = [line for n, one in enumerate(drawn, 1) for line in _Chart(one, f"m{number}_{n}").lines()]
        lines += _cluster(f"m{number}", [machine.name], parts) if machine.scope.inner else parts
    return _digraph(lines, notes)


class _Chart:
    """A state that holds others is a cluster, and its arrows meet a point inside it."""

    def __init__(self, drawing: Drawing, prefix: str) -> None:
        self._drawing = drawing
        self._ids = {vertex: f"{prefix}_{number}" for number, vertex in enumerate(drawing.vertices)}

    def lines(self) -> Iterator[str]:
        yield from self._state(self._drawing.root)
        for vertex in self._ids:
            start = vertex.start if isinstance(vertex, State) else vertex.default
            yield from (self._edge(vertex, target, "") for target in start.targets)
        yield from (
            self._edge(one.source, one.target, one.label) for one in self._drawing.arrows if one.target
        )

    def _state(self, state: State) -> Iterator[str]:
        id_ = self._ids[state]
        label = [state.path[-1] if state.parent else self._drawing.title, *self._drawing.captions(state)]
        if not state.children:
            yield f"{id_} [label={_string(*label)}{', peripheries=2' * state.final}]"
            return
        inside = [
            f"style={'dashed' if state.parent and state.parent.parallel else 'rounded'}",
            f"{id_} [shape=point, style={'invis' if state.parallel else 'filled'}]",
            *(f'{self._ids[one]} [shape=circle, label="H{"*" * one.deep}"]' for one in state.histories),
            *(line for child in state.children for line in self._state(child)),
        ]
        yield from _cluster(id_, label, inside)

    def _edge(self, source: Vertex, target: Vertex, label: str) -> str:
        attributes = [f"label={_string(label)}"] * bool(label)
        for border, end, other in (("ltail", source, target), ("lhead", target, source)):
            if isinstance(end, State) and end.children and not end.contains(other):
                attributes.append(f"{border}=cluster_{self._ids[end]}")
        return f"{self._ids[source]} -> {self._ids[target]}" + f" [{', '.join(attributes)}]" * bool(
            attributes
        )


def structure(outline: Outline, notes: Sequence[str]) -> list[str]:
    links = (
        f"{link.source} -> {link.target} [label={_string(link.label)}{', style=dashed' * link.is_effect}]"
        for link in outline.links
    )
    return _digraph(["rankdir=LR", *_boxes(outline.boxes), *links], notes)


def _boxes(boxes: Iterable[Box]) -> Iterator[str]:
    for box in boxes:
        if box.sort == "Scope":
            yield from _cluster(box.id, [box.name], _boxes(box.inside))
        else:
            yield f"{box.id} [label={_string(box.name)}, shape={_SHAPES.get(box.sort, 'cds')}]"


def _digraph(lines: Iterable[str], notes: Sequence[str]) -> list[str]:
    return [*(f"// {note}" for note in notes), "digraph {", *(f"  {line}" for line in lines), "}"]


def _cluster(id_: str, label: Sequence[str], lines: Iterable[str]) -> list[str]:
    return [
        f"subgraph cluster_{id_} {{",
        *(f"  {line}" for line in (f"label={_string(*label)}", *lines)),
        "}",
    ]


def _string(*lines: str) -> str:
    """Graphviz reads backslash escapes and HTML entities in a label."""
    flat = (re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", line) for line in lines)
    return '"' + "\\n".join(re.sub(r'(["\\])', r"\\\1", line).replace("&", "&amp;") for line in flat) + '"'
