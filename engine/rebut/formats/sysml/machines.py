"""From one SysML state, with all that it holds, to a machine."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from rebut.formats.charts.phrases import unknown
from rebut.formats.diagrams.diagram import Arrow, Diagram, all_of
from rebut.formats.diagrams.labels import milliseconds
from rebut.formats.diagrams.translation import Translation
from rebut.formats.names import Fresh
from rebut.formats.sysml.actions import Assign
from rebut.formats.sysml.data import Data
from rebut.formats.sysml.elements import Element, Words, spelt
from rebut.formats.sysml.expressions import number
from rebut.formats.sysml.model import Model
from rebut.formats.sysml.patterns import Patterns
from rebut.formats.sysml.states import Edge, gather
from rebut.model import declarations as d
from rebut.model import expressions as e
from rebut.report.refusals import each


class MachineReader:
    def __init__(self, model: Model, machine: Element, name: str) -> None:
        self._found = gather(model, machine, name)
        self._diagram = Diagram(self._found.root, "entry; then {};")
        self._data = Data(model, machine, self._found)
        self._events = _events(model, self._found.edges)
        self._fresh = Fresh()

    @property
    def patterns(self) -> list[Element]:
        return self._found.patterns

    def declarations(self, patterns: Sequence[Element]) -> list[d.Declaration]:
        diagram = self._diagram
        for state, assigns in self._found.entries:
            state.entry += self._body(assigns)
        for state, assigns in self._found.exits:
            state.exit += self._body(assigns)
        diagram.arrows += each(self._arrow, self._found.edges)
        self._remark()
        translation = Translation(diagram)
        reader = Patterns(diagram.root, self._data, translation.condition)
        claims = each(lambda numbered: reader.claim(numbered[1], numbered[0]), enumerate(patterns, 1))
        return translation.declarations(self._data.declarations(), claims)

    def _body(self, assigns: list[Assign]) -> tuple[d.Statement, ...]:
        return tuple(filter(None, map(self._data.statement, assigns)))

    def _arrow(self, edge: Edge) -> Arrow:
        written = edge.written
        arrow = Arrow(edge.source, (edge.target,), written.element.span, body=self._body(edge.assigns))
        arrow.name = written.name and self._fresh(written.name)
        arrow.on_completion = not written.trigger
        awaited: e.Expr | None = None
        if written.is_on_signal:
            arrow.events = self._events[written.signal]
        elif written.trigger and written.trigger[0].text == "when" and written.trigger[1:]:
            awaited = self._data.guard(written.trigger[1:])
        elif written.trigger:
            arrow.after = _duration(written.trigger)
            awaited = None if arrow.after else unknown(spelt(written.trigger), written.trigger[0].span)
        guard = self._data.guard(written.guard, written.payload) if written.guard else None
        arrow.guard = all_of([awaited, guard], arrow.span)
        return arrow

    def _remark(self) -> None:
        diagram, found = self._diagram, self._found
        diagram.remark_on_unread([one.span for one in found.unread], "action", "run")
        diagram.remark_on_unread([one.span for one in found.unchecked], "constraint", "check or assume")
        waiting = {arrow.source for arrow in diagram.arrows if arrow.is_triggered}
        free = (arrow for arrow in diagram.arrows if arrow.on_completion and arrow.source.kind == "state")
        if raced := next((arrow for arrow in free if waiting.intersection(arrow.source.outwards())), None):
            message = "A transition with no trigger was not taken to be immediate: a signal may come first."
            diagram.remark("assumed", message, raced.span)


def _events(model: Model, edges: list[Edge]) -> dict[tuple[str, str], tuple[str, ...]]:
    """For each signal and port, the events that it accepts: its own, and those of its specialisations."""
    signals = dict.fromkeys(
        each(lambda edge: edge.written.signal, (one for one in edges if one.written.is_on_signal))
    )
    ports = Counter(name for name, _ in signals)
    events: defaultdict[tuple[str, str], tuple[str, ...]] = defaultdict(tuple)
    for name, port in signals:
        for kind in model.kinds_of(name):
            events[kind, port] += (f"{name} via {port}" if port and ports[name] > 1 else name,)
    return events


def _duration(trigger: Words) -> int | None:
    """Of `after 5 [SI::min]`. The unit `m` is a metre."""
    match [word.text for word in trigger]:
        case ["after", _, "[", unit, "]"] | ["after", _, "[", _, "::", unit, "]"] if unit != "m":
            amount = number(trigger[1])
            return milliseconds(amount, unit) if amount else None
    return None
