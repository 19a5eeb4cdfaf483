"""Place/transition nets in PNML (ISO/IEC 15909-2). A place is an `int` variable and a transition an action.

Both are named by their ids. In a labelled net each label is an event, and only the silent transitions are own
steps. Anything unknown outside `toolspecific` is refused, because a capacity, a priority or a guard that was
skipped would give the answers of another net.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from rebut.formats import xml
from rebut.formats.xml import Element
from rebut.model.declarations import Assignment, Declaration, Event, FinalWhen, Machine, Transition, Variable
from rebut.model.expressions import Compare, Expr, Literal, Logic, Name
from rebut.model.terms import INT_LIMIT
from rebut.report.findings import Span
from rebut.report.refusals import Errors, Refusal
from rebut.report.wording import did_you_mean

COLOURED_NETS = ("symmetricnet", "highlevelnet", "pt-hlpng")
REFERENCES = {"referencePlace": "place", "referenceTransition": "transition"}
ARC_KINDS = {"normal": "normal", "read": "read", "test": "read", "inhibitor": "inhibitor", "reset": "reset"}

# What each element may have, beside `DECORATION`.
DECORATION = {"name", "graphics", "toolspecific", "label", "description"}
OBJECTS = {"page", "place", "transition", "arc", *REFERENCES}
CHILDREN = {
    "net": {*OBJECTS, "finalmarkings"},
    "page": OBJECTS,
    "place": {"initialMarking", "finalMarking"},
    "arc": {"inscription", "type", "arctype"},
}
ATTRIBUTES = {"id", "ref", "source", "target", "type", "name", "invisible"}


def read(data: bytes, file: str) -> tuple[Declaration, ...]:
    root = xml.parse(data, file)
    if root.tag != "pnml" or not root.all("net"):
        raise _malformed(f"`{file}` has no <net> inside a <pnml>.", root)
    errors, machines = Errors(), []
    for net in root.all("net"):
        with errors.collect():
            machines.append(_NetReader(errors).read(net))
    errors.raise_if_any()
    return tuple(machines)


@dataclass
class _Arcs:
    """What one transition asks of places and does to them. Repeated arcs add up."""

    takes: Counter[str] = field(default_factory=Counter)
    gives: Counter[str] = field(default_factory=Counter)
    tests: list[tuple[str, str, int]] = field(default_factory=list)
    resets: list[str] = field(default_factory=list)

    def guard(self, span: Span) -> Expr | None:
        tests = [*((place, ">=", weight) for place, weight in self.takes.items()), *self.tests]
        return _all(tests, span) if tests else None

    def body(self, span: Span) -> Iterator[Assignment]:
        """A reset comes after tokens are taken, and before they are given."""
        for place in dict.fromkeys([*self.takes, *self.resets, *self.gives]):
            name, change = Name(place, True, span=span), self.gives[place] - self.takes[place]
            if place in self.resets:
                yield Assignment(name, Literal(self.gives[place], span=span), span=span)
            elif change:
                yield Assignment(
                    name, Literal(abs(change), span=span), "+=" if change > 0 else "-=", span=span
                )


class _NetReader:
    def __init__(self, errors: Errors) -> None:
        self._errors = errors
        self._nodes: dict[str, Element] = {}
        self._arc_elements: list[Element] = []
        self._arcs: defaultdict[str, _Arcs] = defaultdict(_Arcs)

    def read(self, net: Element) -> Machine:
        if (kind := net.attributes.get("type", "").rpartition("/")[2]) in COLOURED_NETS:
            message = f"This is a coloured net (`{kind}`), and Rebut reads only place/transition nets."
            raise _malformed(message, net, "Unfold it into a place/transition net.")
        self._gather(net)
        for arc in self._arc_elements:
            with self._errors.collect():
                self._add_arc(arc)
        endings = [self._ending(marking, span) for marking, span in self._final_markings(net)]
        events = self._events(bool(endings))
        members: list[Declaration] = []
        for name, node in self._nodes.items():
            with self._errors.collect():
                members += self._declare(name, node, events.get(name))
        members += [*dict.fromkeys(events.values()), *endings]
        return Machine(_identifier(net, "id"), tuple(members), span=net.span)

    def _gather(self, element: Element) -> None:
        known = CHILDREN.get(element.tag, set())
        for attribute in sorted(element.attributes.keys() - ATTRIBUTES):
            self._errors.add(_unread(f"the attribute `{attribute}`", element, element.span))
        for child in element.children:
            if child.tag in known & OBJECTS:
                self._gather(child)
            elif child.tag not in known | DECORATION:
                self._errors.add(_unread(f"<{child.tag}>", element, child.span))
        if element.tag == "arc":
            self._arc_elements.append(element)
        elif element.tag not in ("net", "page"):
            with self._errors.collect():
                self._add_node(element)

    def _add_node(self, node: Element) -> None:
        name = _identifier(node, "id")
        if (first := self._nodes.setdefault(name, node)) is not node:
            message = f"The id `{name}` is already taken on line {first.span.line}."
            raise Refusal.of("lang.duplicate", message, node.span)

    def _add_arc(self, arc: Element) -> None:
        source, target = self._resolve(arc, "source"), self._resolve(arc, "target")
        if (sort := self._nodes[source].tag) == self._nodes[target].tag:
            raise _malformed(f"This arc joins two {sort}s, `{source}` and `{target}`.", arc)
        place, transition = (source, target) if sort == "place" else (target, source)
        arcs, weight = self._arcs[transition], _number(arc, "inscription", least=1)
        match _arc_kind(arc):
            case "normal":
                (arcs.takes if sort == "place" else arcs.gives)[place] += weight
            case "reset":
                arcs.resets.append(place)
            case kind if sort == "place":
                arcs.tests.append((place, ">=" if kind == "read" else "<", weight))
            case kind:
                raise _malformed(f"This {kind} arc must go from the place to the transition.", arc)

    def _resolve(self, element: Element, attribute: str) -> str:
        """The place or transition that an attribute names, through any reference nodes."""
        passed: set[str] = set()
        while (name := _identifier(element, attribute)) not in passed:
            if (node := self._nodes.get(name)) is None:
                message = f"The net has no place or transition `{name}`."
                raise Refusal.of("lang.unknown_name", message, element.span, did_you_mean(name, self._nodes))
            if (sort := REFERENCES.get(element.tag)) and sort != REFERENCES.get(node.tag, node.tag):
                raise _malformed(f"This <{element.tag}> refers to `{name}`, which is not a {sort}.", element)
            if node.tag not in REFERENCES:
                return name
            passed.add(name)
            element, attribute = node, "ref"
        raise _malformed(f"The reference `{name}` leads back to itself.", self._nodes[name])

    def _events(self, has_endings: bool) -> dict[str, Event]:
        """For each transition that is not silent. A net that only repeats its ids as names has no labels."""
        nodes = {name: node for name, node in self._nodes.items() if node.tag == "transition"}
        labels = {name: _name(node) or name for name, node in nodes.items() if not _is_silent(node)}
        if not has_endings and labels == {name: name for name in nodes}:
            return {}
        return {name: Event(label, span=nodes[name].span) for name, label in labels.items()}

    def _final_markings(self, net: Element) -> Iterator[tuple[dict[str, int], Span]]:
        """ProM lists them after the page, and some editors mark the places. An empty one says nothing."""
        places = {name: node for name, node in self._nodes.items() if node.tag == "place"}
        marked = {name: _number(node, "finalMarking", least=0) for name, node in places.items()}
        if any(marked.values()):
            yield marked, net.span
        for marking in (one for group in net.all("finalmarkings") for one in group.all("marking")):
            tokens = dict.fromkeys(places, 0)
            for entry in marking.all("place"):
                if (name := self._resolve(entry, "idref")) not in places:
                    raise _malformed(f"A marking holds places, and `{name}` is a transition.", entry)
                tokens[name] = _number(entry, "text", least=0)
            if any(tokens.values()):
                yield tokens, marking.span

    @staticmethod
    def _ending(marking: dict[str, int], span: Span) -> FinalWhen:
        return FinalWhen(_all([(place, "==", tokens) for place, tokens in marking.items()], span), span=span)

    def _declare(self, name: str, node: Element, event: Event | None) -> Iterator[Declaration]:
        span = node.span
        if node.tag == "place":
            tokens = Literal(_number(node, "initialMarking", least=0), span=span)
            yield Variable(name, Name("int", span=span), tokens, span=span)
        elif node.tag == "transition":
            arcs = self._arcs[name]
            triggers = (Name(event.name, True, span=span),) if event else ()
            yield Transition(
                name, triggers=triggers, guard=arcs.guard(span), body=tuple(arcs.body(span)), span=span
            )
        else:
            self._resolve(node, "ref")


def _all(tests: list[tuple[str, str, int]], span: Span) -> Expr:
    conditions = tuple(
        Compare((operator,), (Name(place, True, span=span), Literal(tokens, span=span)), span=span)
        for place, operator, tokens in tests
    )
    return Logic("and", conditions, span=span) if len(conditions) > 1 else conditions[0]


def _name(node: Element) -> str:
    names = node.all("name")
    return _text(names[0]) if names else ""


def _is_silent(transition: Element) -> bool:
    marks = (one.attributes.get("activity") for one in transition.all("toolspecific"))
    return "$invisible$" in marks or transition.attributes.get("invisible", "").lower() == "true"


def _identifier(element: Element, attribute: str) -> str:
    if not (text := element.attributes.get(attribute, "").strip()):
        raise _malformed(f"This <{element.tag}> has no `{attribute}`.", element)
    return text


def _label(owner: Element, tag: str) -> Element | None:
    labels = owner.all(tag)
    if len(labels) > 1:
        raise _malformed(f"This <{owner.tag}> has more than one <{tag}>.", labels[1])
    return next(iter(labels), None)


def _text(label: Element) -> str:
    """Editors that are older than the standard write `value` for `text`, as a child or an attribute."""
    holder = _label(label, "text") or _label(label, "value") or label
    return holder.attributes.get("value", holder.text).strip()


def _number(owner: Element, tag: str, least: int) -> int:
    """The number in a label, which is `least` where there is none."""
    if (label := _label(owner, tag)) is None:
        return least
    digits = re.fullmatch(r"\+?0*([0-9]{1,19})", text := _text(label))
    if not digits or not least <= int(digits[1]) <= INT_LIMIT:
        raise _malformed(f"<{tag}> needs a whole number from {least} to 2^62 - 1, not `{text[:40]}`.", label)
    return int(digits[1])


def _arc_kind(arc: Element) -> str:
    label = _label(arc, "type") or _label(arc, "arctype")
    kind = _text(label) if label else arc.attributes.get("type", "normal")
    if kind.lower() not in ARC_KINDS:
        raise _malformed(f"Rebut does not read arcs of type `{kind}`.", arc, did_you_mean(kind, ARC_KINDS))
    return ARC_KINDS[kind.lower()]


def _unread(what: str, owner: Element, span: Span) -> Refusal:
    message = f"Rebut does not read {what} in a <{owner.tag}>, and it may change what the net does."
    return Refusal.of("input.format", message, span, "Export a plain place/transition net, or remove it.")


def _malformed(message: str, element: Element, fix: str = "") -> Refusal:
    return Refusal.of("input.format", message, element.span, fix)
