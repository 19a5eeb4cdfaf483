"""The states of a document, and where its transitions lead."""

import re
from pathlib import PurePosixPath

from rebut.formats.charts.tree import Kind, Node
from rebut.formats.names import Fresh
from rebut.formats.scxml.elements import STATES, descendants
from rebut.formats.scxml.sending import Clock
from rebut.formats.xml import Element
from rebut.report.refusals import Errors, Refusal, each
from rebut.report.wording import did_you_mean

_KINDS: dict[str, Kind] = {"state": "state", "parallel": "parallel", "final": "final"}
_COUNTING = re.compile(r"\s*(\+\+|--)\s*([\w$]+)\s*([<>=!].*)", re.DOTALL)


class Structure:
    def __init__(self, document: Element) -> None:
        title = document.attributes.get("name") or PurePosixPath(document.span.file).stem
        self.root = Node(title, document.span)
        self.elements = {self.root: document}
        self.states: dict[str, Node] = {}
        self._fresh = Fresh((one.attributes.get("id", "") for one in descendants(document)), joint="#")
        errors = Errors()
        self._add_members(self.root, errors)
        self.transitions = {
            transition: state
            for state, element in self.elements.items()
            for transition in element.all("transition")
            if not state.is_history
        }
        self.targets: dict[Element, tuple[Node, ...]] = {}
        for element in (document, *descendants(document)):
            with errors.collect():
                self.targets[element] = self._named_by(element)
        errors.raise_if_any()
        if not self.root.children:
            raise Refusal.of("input.format", "The document has no state.", document.span)
        self._entered = {top for one in self.transitions for top in self._outermost_entered(one)}
        for state in self.elements:
            self._count_on_entry(state)

    def _add_members(self, parent: Node, errors: Errors) -> None:
        for element in self.elements[parent].children:
            if element.tag in STATES:
                name = element.attributes.get("id", "").strip() or self._fresh(element.tag)
                kind = _KINDS.get(
                    element.tag, "deep" if element.attributes.get("type") == "deep" else "shallow"
                )
                state = Node(name, element.span, parent, kind)
                if (first := self.states.setdefault(name, state)) is not state:
                    message = f"The id `{name}` is already on line {first.span.line}."
                    errors.add(Refusal.of("input.format", message, element.span, "Rename one of them."))
                parent.members.append(state)
                self.elements[state] = element
                self._add_members(state, errors)

    def _named_by(self, element: Element) -> tuple[Node, ...]:
        def find(name: str) -> Node:
            if name not in self.states:
                fix = did_you_mean(name, self.states)
                raise Refusal.of("input.format", f"There is no state `{name}`.", element.span, fix)
            return self.states[name]

        names = element.attributes.get("target" if element.tag == "transition" else "initial", "")
        return tuple(each(find, names.split()))

    def entrance(self, state: Node) -> Element | None:
        """The transition of a history, or of a state's `<initial>`."""
        element = self.elements[state]
        holders = [element] if state.is_history else element.all("initial")
        found = [transition for holder in holders for transition in holder.children]
        if len(found) + bool(self.targets[element]) > 1:
            raise Refusal.of("input.format", f"`{state.name}` has more than one start.", found[-1].span)
        if found and (not self.targets[found[0]] or {"event", "cond"} & found[0].attributes.keys()):
            message = "An initial or default transition has a `target`, and no `event` or `cond`."
            raise Refusal.of("input.format", message, found[0].span)
        return found[0] if found else None

    def is_internal(self, transition: Element) -> bool:
        source = self.transitions[transition]
        asked = transition.attributes.get("type") == "internal" or source is self.root
        return asked and source.kind == "state" and all(map(source.holds, self.targets[transition]))

    def _outermost_entered(self, transition: Element) -> list[Node]:
        """The outermost state that it enters, or where a history decides, all that this might be."""
        source, targets = self.transitions[transition], self.targets[transition]
        if not targets:
            return []
        around = [source] if self.is_internal(transition) else source.ancestors()
        domain = next(one for one in around if one.kind == "state" and all(map(one.holds, targets)))
        top = domain.down_to(targets[0])[0]
        return domain.children if top.is_history else [top]

    def clock_of(self, transition: Element) -> Clock | None:
        entered = self._outermost_entered(transition)
        return self._clock(entered[0]) if len(entered) == 1 else None

    def clock_on_entry(self, state: Node) -> Clock:
        """A state that no transition enters is entered at the start or never, as the machine itself is."""
        return self._clock(self.root if self._entered.isdisjoint([state, *state.ancestors()]) else state)

    def _clock(self, state: Node) -> Clock:
        return Clock(state, self.elements[state].all("onexit"))

    def _count_on_entry(self, state: Node) -> None:
        """`++n < 3` changes data, as no guard can. If it is asked once, on entry, the entry does that."""
        element = self.elements[state]
        eventless = [one for one in element.all("transition") if not one.attributes.get("event")]
        is_alone = not state.members and all(one.kind == "state" for one in state.ancestors())
        is_left = any("cond" not in one.attributes for one in eventless) and all(
            map(self.targets.get, eventless)
        )
        if is_alone and is_left and (found := _COUNTING.fullmatch(eventless[0].attributes.get("cond", ""))):
            sign, variable, rest = found.groups()
            change = {"location": variable, "expr": f"{variable} - {'-1' if sign == '++' else '1'}"}
            span = eventless[0].span
            element.children.append(Element("onentry", "", {}, span, [Element("assign", "", change, span)]))
            eventless[0].attributes["cond"] = f"{variable} {rest}"
