"""Where the parts of a figure go. Graphviz is told only their sizes, so no name of a user's reaches it."""

from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

from rich.cells import cell_len, set_cell_size

from rebut.render.phrases import visible
from rebut.render.pictures.figures import Arrow, Box, Figure

LETTER, LINE = 7.3, 15  # of the 12px monospace that page.css gives a figure
MOST_LETTERS = 34
MOST_PARTS = 200
MARGIN = 6
_INCH = 72

Point = tuple[float, float]


@dataclass(frozen=True)
class PlacedBox:
    box: Box
    x: float
    y: float
    width: float
    height: float
    is_frame: bool = False


@dataclass(frozen=True)
class PlacedArrow:
    """`curve` is a start and then Bézier points in threes. The head runs from its end to the `tip`."""

    arrow: Arrow
    curve: list[Point]
    tip: Point
    label: Point


@dataclass(frozen=True)
class Layout:
    width: float
    height: float
    boxes: list[PlacedBox]
    arrows: list[PlacedArrow]


def has_graphviz() -> bool:
    return find_spec("pygraphviz") is not None


def clipped(text: str) -> str:
    line = " ".join(visible(text).split())
    return line if cell_len(line) <= MOST_LETTERS else set_cell_size(line, MOST_LETTERS - 1) + "…"


def width_of(*lines: str) -> int:
    return round(LETTER * max(cell_len(clipped(line)) for line in lines))


def laid_out(figure: Figure) -> Layout | None:
    """None without Graphviz, or for a figure that is empty or too large to read."""
    fits = 0 < len(figure.boxes) + len(figure.arrows) <= MOST_PARTS
    return _Dot(figure).layout() if fits and has_graphviz() else None


class _Dot:
    def __init__(self, figure: Figure) -> None:
        from pygraphviz import AGraph

        self._figure = figure
        self._parents = {box.id: box.parent for box in figure.boxes}
        self._graph = AGraph(
            directed=True,
            strict=False,
            compound=True,
            rankdir="LR" if figure.is_wide else "TB",
            ranksep=0.45 if figure.is_wide else 0.2,
            nodesep=0.25,
        )
        self._graph.node_attr.update(shape="box", label="", fixedsize=True)
        self._graph.edge_attr.update(arrowsize=0.7)
        self._frames: dict[str, Any] = {}
        for box in figure.boxes:
            self._add_box(box)
        for arrow in figure.arrows:
            self._add_arrow(arrow)

    def _add_box(self, box: Box) -> None:
        outer = self._frames.get(box.parent, self._graph)
        if box.id in self._parents.values():
            title = _blank(width_of(box.label), LINE)
            self._frames[box.id] = outer.add_subgraph(name=f"cluster_{box.id}", label=title, labeljust="l")
            if any(box.id in (arrow.source, arrow.target) for arrow in self._figure.arrows):
                self._frames[box.id].add_node(box.id, width=0.01, height=0.01)  # for arrows to aim at
        elif box.style == "start":
            outer.add_node(box.id, width=10 / _INCH, height=10 / _INCH)
        else:
            width, height = width_of(box.label, box.caption) + 24, 30 + 13 * bool(box.caption)
            outer.add_node(box.id, width=width / _INCH, height=height / _INCH)

    def _add_arrow(self, arrow: Arrow) -> None:
        details: dict[str, Any] = {"weight": 8 if arrow.style in ("witness", "visited") else 1}
        if arrow.lines:
            details["label"] = _blank(width_of(*arrow.lines) + 12, LINE * len(arrow.lines) + 2)
        for border, end, other in (
            ("ltail", arrow.source, arrow.target),
            ("lhead", arrow.target, arrow.source),
        ):
            if end in self._frames and not self._is_within(other, end):
                details[border] = f"cluster_{end}"
        self._graph.add_edge(arrow.source, arrow.target, key=arrow.id, **details)

    def _is_within(self, id_: str, frame: str) -> bool:
        return id_ == frame or (bool(id_) and self._is_within(self._parents[id_], frame))

    def layout(self) -> Layout:
        self._graph.layout(prog="dot")
        self._left, bottom, right, self._top = map(float, self._graph.graph_attr["bb"].split(","))
        return Layout(
            round(right - self._left) + 2 * MARGIN,
            round(self._top - bottom) + 2 * MARGIN,
            list(map(self._placed_box, self._figure.boxes)),
            list(map(self._placed_arrow, self._figure.arrows)),
        )

    def _point(self, text: str) -> Point:
        """Graphviz counts upwards, and SVG downwards."""
        x, y = map(float, text.split(",")[-2:])
        return round(x - self._left + MARGIN, 1), round(self._top - y + MARGIN, 1)

    def _placed_box(self, box: Box) -> PlacedBox:
        if box.id in self._frames:
            left, bottom, right, top = map(float, self._frames[box.id].graph_attr["bb"].split(","))
            return PlacedBox(box, *self._point(f"{left},{top}"), right - left, top - bottom, is_frame=True)
        placed = self._graph.get_node(box.id).attr
        x, y = self._point(placed["pos"])
        width, height = (round(float(placed[side]) * _INCH) for side in ("width", "height"))
        return PlacedBox(box, x - width / 2, y - height / 2, width, height)

    def _placed_arrow(self, arrow: Arrow) -> PlacedArrow:
        placed = self._graph.get_edge(arrow.source, arrow.target, arrow.id).attr
        tip, *curve = map(self._point, placed["pos"].split())
        return PlacedArrow(arrow, curve, tip, self._point(placed["lp"]) if arrow.lines else tip)


def _blank(width: int, height: int) -> str:
    size = f'fixedsize="true" width="{max(width, 1)}" height="{height}"'
    return f'<<table border="0" cellspacing="0" cellpadding="0" {size}><tr><td></td></tr></table>>'
