"""SCXML documents, run by the W3C's algorithm."""

from collections.abc import Iterator
from dataclasses import replace

from rebut.formats import xml
from rebut.formats.charts import phrases as p
from rebut.formats.charts.phrases import FALSE, TRUE
from rebut.formats.charts.tree import Edge, Node
from rebut.formats.charts.writing import machine
from rebut.formats.names import Fresh
from rebut.formats.scxml.content import Content
from rebut.formats.scxml.data import Data
from rebut.formats.scxml.departures import check_order
from rebut.formats.scxml.elements import descendants, is_custom, validate
from rebut.formats.scxml.events import EXECUTION_ERROR, Events, descriptors, matching
from rebut.formats.scxml.sending import Clock, Post
from rebut.formats.scxml.structure import Structure
from rebut.formats.xml import Element
from rebut.model import declarations as d
from rebut.report.refusals import each
from rebut.report.wording import listing


def read(data: bytes, file: str) -> tuple[d.Declaration, ...]:
    document = xml.parse(data, file)
    validate(document)
    reader = _Reader(document)
    return reader.machine(), *reader.remarks()


class _Reader:
    def __init__(self, document: Element) -> None:
        self._document, self._structure = document, Structure(document)
        self._root = self._structure.root
        self._fresh = Fresh([*self._structure.states, self._root.name, "int", "bool", "any"], joint="#")
        self._data = Data(document, self._structure.states, self._fresh)
        self._events = Events(self._structure.transitions)
        self._post = Post(self._sends(), self._events, self._fresh)
        self._content = Content(self._data, self._events, self._post, self._fresh("block failed"))
        self._flags: list[d.Variable] = []

    def machine(self) -> d.Machine:
        each(self._fill, self._structure.elements)
        edges = dict(each(self._edge, self._structure.transitions))
        self._flags += self._post.install(self._root)
        if self._content.may_abort:
            self._flags.append(p.flag(self._content.failed, self._root.span))
        self._connect(edges)
        each(check_order, self._structure.elements)
        return machine(self._root, [*self._events.declarations(), *self._data.declarations(), *self._flags])

    def remarks(self) -> Iterator[d.Remark]:
        code = [
            one for one in descendants(self._document) if one.tag in ("script", "foreach") or is_custom(one)
        ]
        if code:
            lines = listing(dict.fromkeys(str(one.span.line) for one in code))
            message = f"Code is not run, and is taken to raise no event but an error: line {lines}."
            yield d.Remark("import.unread", message, span=code[0].span)
        if opaque := self._data.opaque:
            names = listing(f"`{one.attributes['id']}`" for one in opaque)
            message = f"What is assigned to {names} cannot be followed, so a condition on it is unknown."
            yield d.Remark("import.unread", message, span=opaque[0].span)
        if inside := self._events.kept_inside():
            names = listing(f"`{event}`" for event in inside)
            message = (
                f"What the machine raises or sends to itself is taken never to come from outside: {names}."
            )
            yield d.Remark("import.assumed", message, span=next(iter(inside.values())))
        if queued := self._post.queued:
            message = "An event that the machine sends to itself is taken to come before any from outside."
            yield d.Remark("import.assumed", message, span=queued[0].span)

    def _sends(self) -> Iterator[tuple[Element, Clock | None]]:
        structure = self._structure
        for state, element in structure.elements.items():
            for block in element.children:
                if block.tag in ("onentry", "initial"):
                    clock: Clock | None = structure.clock_on_entry(state)
                elif block.tag in ("onexit", "transition"):
                    clock = structure.clock_of(block) if block in structure.transitions else None
                else:
                    continue
                yield from ((one, clock) for one in descendants(block) if one.tag == "send")

    def _fill(self, state: Node) -> None:
        element, block = self._structure.elements[state], self._content.block
        state.entry += self._binding(state)
        state.entry += (one for hook in element.all("onentry") for one in block(hook.children))
        state.entry += block(element.all("script") + element.all("donedata"))
        state.exit += (one for hook in element.all("onexit") for one in block(hook.children))
        if state.kind == "final" and state.parent is not self._root:
            state.entry += self._post.after_raising()
        if entrance := self._structure.entrance(state):
            state.start = Edge(
                entrance.span, self._structure.targets[entrance], body=(*block(entrance.children),)
            )
        elif state.kind == "state" and (first := self._structure.targets[element] or state.children[:1]):
            state.start = Edge(state.span, tuple(first))

    def _binding(self, state: Node) -> list[d.Statement]:
        """Data gets its value at the start, or with late binding when its state is first entered."""
        if self._document.attributes.get("binding") == "late":
            data = [
                one for model in self._structure.elements[state].all("datamodel") for one in model.children
            ]
        else:
            data = (
                [one for one in descendants(self._document) if one.tag == "data"]
                if state is self._root
                else []
            )
        statements = [statement for one in data for statement in self._content.block([one])]
        if state is self._root or not statements:
            return statements
        bound = self._flag(f"{state.name} was entered")
        return p.when(p.negate(p.name(bound)), [p.assign(bound, TRUE), *statements])

    def _flag(self, wanted: str) -> str:
        self._flags.append(p.flag(self._fresh(wanted), self._root.span))
        return self._flags[-1].name

    def _edge(self, transition: Element) -> tuple[Element, Edge]:
        events, text = descriptors(transition), _condition(transition)
        return transition, Edge(
            transition.span,
            self._structure.targets[transition],
            guard=self._data.condition(text, bool(events)) if text else TRUE,
            body=tuple(self._content.block(transition.children, bool(events))),
            urgent=not events,
            internal=self._structure.is_internal(transition),
            label=f"on {' '.join(events)}" if events else "always",
        )

    def _connect(self, edges: dict[Element, Edge]) -> None:
        """Gives each edge its events, now that all are known. One that has none is kept, and is dead."""
        taken, in_doubt = self._events.triggers(self._root), self._after_failed_conditions(edges)
        for transition, edge in edges.items():
            triggers = tuple(dict.fromkeys(one for key in descriptors(transition) for one in taken[key]))
            leaving = self._structure.transitions[transition].edges
            if triggers or edge.urgent:
                leaving.append(replace(edge, triggers=triggers))
            elif transition not in in_doubt:
                leaving.append(replace(edge, guard=FALSE))
        for transition, edge in in_doubt.items():
            self._structure.transitions[transition].edges.append(edge)

    def _after_failed_conditions(self, edges: dict[Element, Edge]) -> dict[Element, Edge]:
        """A guard cannot raise the error of a `cond` that throws. So its handlers may fire, in doubt."""
        handlers = [one for one in edges if set(descriptors(one)) & set(matching(EXECUTION_ERROR))]
        risky = [
            state
            for one, state in self._structure.transitions.items()
            if _condition(one) and self._data.may_throw(_condition(one), bool(descriptors(one)))
        ]
        if not (handlers and risky):
            return {}
        asked = self._flag("a cond may have failed")
        for state in dict.fromkeys(risky):
            state.entry.append(p.assign(asked, TRUE))
        failed = p.all_of(p.name(asked), p.unknown("a cond has failed"))
        return {
            one: replace(edges[one], guard=p.all_of(failed, edges[one].guard), urgent=True)
            for one in handlers
        }


def _condition(transition: Element) -> str:
    return transition.attributes.get("cond", "").strip()
