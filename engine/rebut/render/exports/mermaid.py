"""Mermaid: a state diagram of a machine, or a flowchart of the application graph."""

import re
from collections.abc import Iterable, Iterator, Sequence

from rebut.formats.mermaid import FINAL_CLASS, PICTURE_ONLY
from rebut.lang.machines import Machine
from rebut.model import expressions as e
from rebut.model.chart import History, State
from rebut.render.exports.drawings import Arrow, Drawing, Vertex, drawings, plainly
from rebut.render.exports.likeness import reads_back, undrawable
from rebut.render.exports.outlines import Box, Outline
from rebut.render.exports.words import Identifiers, comment, identifier
from rebut.report.wording import listing

_KEYWORDS = re.compile(
    r"(?:state|stateDiagram|note|class|classDef|style|click|href|direction|default|as|scale|hide|root"
    r"|accTitle|accDescr|root_start|root_end)$|.*direction$",
    re.IGNORECASE,
)
_SYNTAX = re.compile(r"[^\w ,.!?'=+\-*/()\[\]]|(?<=direction) |(?<=\[)\[|(?<=\*)\*", re.IGNORECASE)
_SHAPES = {"Node": '["{}"]', "Route": '(["{}"])', "Store": '[("{}")]'}


def state_diagram(machine: Machine, notes: Sequence[str]) -> tuple[list[str], str]:
    """Its lines and, if it is only a picture of the machine, why."""
    drawn = drawings(machine)
    head = ["stateDiagram-v2", *_indented(f"%% {note}" for note in notes)]
    if not (lacks := undrawable(machine.chart)):
        diagram = _Diagram(drawn, exact=True)
        lines = [*head, *_indented(diagram.lines())]
        if reads_back("\n".join(lines), machine.chart, diagram.ids):
            return lines, ""
    why = f"a diagram cannot hold the {listing(lacks or ['exact meaning'], most=20)} of {machine.name}"
    marker = f"{PICTURE_ONLY}: {comment(why)}."
    return [*head, *_indented([marker, *_Diagram(drawn, exact=False).lines()])], why


class _Diagram:
    """An `exact` one leaves out what Rebut's reader would misread, such as a name taken for an event."""

    def __init__(self, drawn: Sequence[Drawing], exact: bool) -> None:
        self._drawn, self._exact = drawn, exact
        self._names = Identifiers()
        self.ids: dict[Vertex, str] = {}
        self._leaving: dict[Vertex, list[Arrow]] = {}
        self._between: dict[Vertex | None, list[Arrow]] = {}
        self._reached_from_afar: set[Vertex] = set()
        for drawing in drawn:
            vertices = list(drawing.vertices)
            for vertex in (*vertices[1:], drawing.root):
                self.ids[vertex] = self._id(vertex.path[-1] if vertex.parent else drawing.title)
                self._reached_from_afar.update(_start_of(vertex))
            for arrow in drawing.arrows:
                self._file(arrow)

    def _id(self, name: str) -> str:
        word = name if re.fullmatch(r"\w+", name) else identifier(name)
        return self._names.unused(f"{word}_" if _KEYWORDS.match(word) else word)

    def _file(self, arrow: Arrow) -> None:
        """Mermaid puts a state inside whichever composite names it, so only siblings are joined in one."""
        self._leaving.setdefault(arrow.source, []).append(arrow)
        if target := arrow.target:
            is_near = arrow.source.parent is target.parent and not (target.parent and target.parent.parallel)
            self._between.setdefault(target.parent if is_near else None, []).append(arrow)
            self._reached_from_afar.update([] if is_near else [target])

    def lines(self) -> Iterator[str]:
        for drawing in self._drawn:
            root, inside = drawing.root, list(self._inside(drawing, drawing.root))
            if actions := drawing.captions(root):
                holder = self._id(f"{drawing.title} actions")
                inside += [f'state "{_title(drawing.title)}" as {holder}']
                inside += (f"{holder} : {quoted(action)}" for action in actions)
            if self._drawn[1:] or not inside:
                yield from _block(f'state "{_title(drawing.title)}" as {self.ids[root]}', inside)
            else:
                yield from inside
        yield from map(self._arrow, self._between.get(None, ()))
        states = (one for one in self.ids if isinstance(one, State))
        if finals := [self.ids[one] for one in states if one.final and not self._is_end(one)]:
            yield f"classDef {FINAL_CLASS} stroke-width:4px"
            yield from (f"class {final} {FINAL_CLASS}" for final in finals)

    def _inside(self, drawing: Drawing, holder: State) -> Iterator[str]:
        for history in holder.histories:
            yield f'state "H{"*" * history.deep}" as {self.ids[history]}'
        for number, child in enumerate(holder.children, 1):
            yield from ["--"] * (holder.parallel and number > 1)
            is_bare = holder.parallel and self._is_bare_region(drawing, child, f"region{number}")
            yield from self._inside(drawing, child) if is_bare else self._state(drawing, child)
        yield from (f"[*] --> {self.ids[target]}" for target in holder.start.targets)
        for history in holder.histories:
            yield from (f"{self.ids[history]} --> {self.ids[target]}" for target in history.default.targets)
        yield from map(self._arrow, self._between.get(holder, ()))

    def _state(self, drawing: Drawing, state: State) -> Iterator[str]:
        id_, name = self.ids[state], state.path[-1]
        captions = self._captions(drawing, state)
        head = f"state {id_}" if id_ == name and not captions else f'state "{_title(name)}" as {id_}'
        if state.children:
            yield from _block(head, list(self._inside(drawing, state)))
            yield from [f"note right of {id_} : {'<br>'.join(captions)}"] * bool(captions)
        elif self._is_choice(state):
            is_fork = all(one.declared.targets[1:] for one in self._leaving[state])
            yield f"state {id_} <<{'fork' if is_fork else 'choice'}>>"
        elif not self._is_end(state):
            yield id_ if head == f"state {id_}" else head
            yield from (f"{id_} : {caption}" for caption in captions)

    def _captions(self, drawing: Drawing, state: State) -> list[str]:
        if not self._exact:
            return [quoted(caption) for caption in drawing.captions(state)]
        return [f"internal: {self._label(one)}" for one in self._leaving.get(state, ()) if not one.target]

    def _arrow(self, arrow: Arrow) -> str:
        assert arrow.target
        target = "[*]" if self._is_end(arrow.target) else self.ids[arrow.target]
        label = self._label(arrow)
        return f"{self.ids[arrow.source]} --> {target}" + (f" : {label}" if label else "")

    def _label(self, arrow: Arrow) -> str:
        if not self._exact:
            return quoted(arrow.label)
        guard = _drawn_guard(arrow.declared.guard)
        return quoted(f"{arrow.trigger} [{guard}]" if guard else arrow.trigger)

    def _is_choice(self, state: State) -> bool:
        leaving = self._leaving.get(state, [])
        return self._exact and bool(leaving) and all(one.declared.urgent for one in leaving)

    def _is_end(self, vertex: Vertex) -> bool:
        """Whether `[*]` stands for it, and would be read back under its name."""
        is_plain = vertex not in self._leaving and vertex not in self._reached_from_afar
        is_entered = any(one.target is vertex for one in self._between.get(vertex.parent, ()))
        is_final = isinstance(vertex, State) and vertex.final
        return is_final and is_plain and self._has_default_name(vertex, "end") and is_entered

    def _is_bare_region(self, drawing: Drawing, state: State, name: str) -> bool:
        is_plain = state not in self._leaving and state not in self._reached_from_afar
        holds_states = bool(state.children) and not state.parallel and not drawing.captions(state)
        return is_plain and holds_states and self._has_default_name(state, name)

    def _has_default_name(self, vertex: Vertex, name: str) -> bool:
        holder = vertex.parent
        return self.ids[vertex] == (f"{self.ids[holder]}_{name}" if holder and holder.parent else name)


def _start_of(vertex: Vertex) -> tuple[Vertex, ...]:
    return (vertex.default if isinstance(vertex, History) else vertex.start).targets


def _drawn_guard(guard: e.Expr | None) -> str:
    """Only an unknown is written. The reader supplies an `else`, and waiting for a composite to end."""
    parts = guard.operands if isinstance(guard, e.Logic) and guard.operator == "and" else (guard,)
    match parts[-1]:
        case e.Call(e.Name("unknown")) as unknown:
            return plainly(unknown)
        case e.Unary("not") | e.Literal(False):
            return "else"
        case e.Logic("and") as inner:
            return _drawn_guard(inner)
    return ""


def flowchart(outline: Outline, notes: Sequence[str]) -> list[str]:
    links = (
        f"{link.source} {'-.->' if link.is_effect else '-->'}"
        + (f'|"{quoted(link.label)}"|' if link.label else "")
        + f" {link.target}"
        for link in outline.links
    )
    return ["flowchart LR", *_indented([*(f"%% {note}" for note in notes), *_boxes(outline.boxes), *links])]


def _boxes(boxes: Iterable[Box]) -> Iterator[str]:
    for box in boxes:
        if box.sort == "Scope":
            yield from (f'subgraph {box.id}["{_title(box.name)}"]', *_indented(_boxes(box.inside)), "end")
        else:
            yield box.id + _SHAPES.get(box.sort, '>"{}"]').format(_title(box.name))


def quoted(text: str) -> str:
    return _SYNTAX.sub(lambda character: f"#{ord(character[0])};", " ".join(text.split()))


def _title(name: str) -> str:
    return quoted(name) or "#32;"  # Mermaid has no empty string


def _block(head: str, lines: list[str]) -> list[str]:
    return [f"{head} {{", *_indented(lines), "}"] if lines else [head]


def _indented(lines: Iterable[str]) -> Iterator[str]:
    return (f"  {line}" for line in lines)
