"""Gathers the states, transitions and actions of one machine."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from rebut.formats.diagrams.diagram import MAX_DEPTH, Kind, Vertex, refused
from rebut.formats.sysml import transitions
from rebut.formats.sysml.actions import Assign, read_action
from rebut.formats.sysml.elements import Element, Words, split
from rebut.formats.sysml.model import Model, is_attribute, is_pattern, is_state
from rebut.formats.sysml.transitions import Written, not_understood, read_transition
from rebut.model.limits import too_deep
from rebut.report.findings import Span
from rebut.report.refusals import Errors, Refusal, each
from rebut.report.wording import did_you_mean

MAX_STATES = 20_000

_CHECKS = ("assert", "constraint", "require", "requirement", "satisfy")
_INERT = (
    *("part", "item", "port", "calc", "occurrence", "import", "alias"),
    *("metadata", "@", "package", "dependency", "bind", "flow"),
)
# Inside another element, one of these shows that a `;` is missing.
_BEHAVIOUR = ("state", "transition", "succession", "first", "accept", "then", "entry", "exit", "do")


@dataclass
class Edge:
    written: Written
    source: Vertex
    target: Vertex
    assigns: list[Assign]


@dataclass
class Gathered:
    """`shadowing` holds the names that are declared anywhere in the machine, but for its own attributes."""

    root: Vertex
    edges: list[Edge] = field(default_factory=list)
    entries: list[tuple[Vertex, list[Assign]]] = field(default_factory=list)
    exits: list[tuple[Vertex, list[Assign]]] = field(default_factory=list)
    unread: list[Element] = field(default_factory=list)
    unchecked: list[Element] = field(default_factory=list)
    patterns: list[Element] = field(default_factory=list)
    members: list[Element] = field(default_factory=list)
    shadowing: set[str] = field(default_factory=set)


def gather(model: Model, machine: Element, name: str) -> Gathered:
    return _Gatherer(model, Vertex(name, machine.span)).gather(machine)


class _Gatherer:
    def __init__(self, model: Model, root: Vertex) -> None:
        self._model, self._found, self._errors = model, Gathered(root), Errors()
        self._states: dict[tuple[Vertex, str], Vertex] = {}
        self._dots: dict[tuple[Vertex, Kind], Vertex] = {}
        self._written: list[tuple[Written, Vertex, Vertex | None]] = []

    def gather(self, machine: Element) -> Gathered:
        found = self._found
        self._fill(found.root, (machine,))
        self._errors.raise_if_any()
        found.edges = each(lambda pending: self._edge(*pending), self._written)
        found.shadowing |= {state.name for top in found.root.children for state in top.inwards()}
        return found

    def _fill(self, vertex: Vertex, nesting: tuple[Element, ...]) -> None:
        """`nesting` ends in the declaration of `vertex`."""
        members = self._model.members(nesting[-1])
        self._found.members += members
        vertex.parallel = self._model.is_parallel(nesting[-1]) and any(map(_is_substate, members))
        entries = {(name,) for name in map(_entry_name, members) if name}
        previous: Vertex | None = None
        for member, sequel in _joined(members):
            with self._errors.collect():
                if _is_substate(member):
                    previous = self._add_state(vertex, member, nesting)
                elif [word.text for word in member.words] == ["first", "start"]:
                    previous = vertex
                elif member.keyword in transitions.KEYWORDS:
                    written = read_transition(member, sequel)
                    source = vertex if written.source in entries else None if written.source else previous
                    self._written.append((written, vertex, source))
                    if (declared := _declared_by(sequel or member)) is not None:
                        previous = self._add_state(vertex, declared, nesting)
                else:
                    self._add_other(vertex, member)
                    previous = vertex if member.keyword == "entry" else previous

    def _add_state(self, holder: Vertex, state: Element, nesting: tuple[Element, ...]) -> Vertex:
        if (
            not state.name
            or split(state.words[1:], _BEHAVIOUR)[1]
            or state.has("variant", "variation", "ref")
        ):
            raise not_understood(state)
        if first := self._states.get((holder, state.name)):
            message = f"`{state.name}` is already declared, on line {first.span.line}."
            raise Refusal.of("lang.duplicate", message, state.span, "Rebut does not read redefined states.")
        self._model.states_made += 1
        if self._model.states_made > MAX_STATES:
            message = f"The machines of this file are past the limit of {MAX_STATES:,} states."
            raise Refusal.of("input.limit", message, Span(state.span.file))
        if any(state.span is outer.span for outer in nesting):
            raise refused(f"`{state.name}` contains itself.", state.span)
        if len(nesting) > MAX_DEPTH:
            raise too_deep(state.span, MAX_DEPTH)
        vertex = self._states[holder, state.name] = holder.adopt(Vertex(state.name, state.span))
        self._fill(vertex, (*nesting, state))
        return vertex

    def _add_other(self, vertex: Vertex, member: Element) -> None:
        keyword, found = member.keyword, self._found
        if split(member.words[1:], _BEHAVIOUR)[1] or member.has("exhibit"):
            raise not_understood(member)
        if member.is_definition:
            return
        if is_pattern(member):
            found.patterns.append(member)
        elif keyword in ("entry", "exit", "do", "action", "perform"):
            self._add_action(vertex, member)
        elif keyword in _CHECKS:
            found.unchecked.append(member)
        elif is_attribute(member) and len(member.tokens) > 1:
            found.shadowing |= set() if vertex is found.root else {member.name}
        elif keyword in _INERT:
            found.shadowing.add(member.name)
        else:
            raise not_understood(member)

    def _add_action(self, vertex: Vertex, member: Element) -> None:
        """The assignments of a `do` are not followed, for it runs beside the machine and may be cut short."""
        found = self._found
        if _entry_name(member) and len(member.words) == 3 and not member.body:
            return  # `entry action initial;` only names the start
        words = member.words[member.keyword != "action" :]
        assigns = self._assigns(member, words, member.body)
        if member.keyword == "entry":
            found.entries.append((vertex, assigns))
        elif member.keyword == "exit" and vertex is not found.root:
            found.exits.append((vertex, assigns))

    def _assigns(self, element: Element, words: Words, body: list[Element], hidden: str = "") -> list[Assign]:
        if (assigns := read_action(element, words, body, hidden)) is None:
            self._found.unread.append(element)
        return assigns or []

    def _edge(self, written: Written, holder: Vertex, source: Vertex | None) -> Edge:
        """A `source` that is `holder` itself stands for its start."""
        element = written.element
        if source is holder:
            source = self._dot(holder, "start", element)
        elif written.source:
            source = self._find(written.source, holder, element)
        elif source is None:
            message = "No state or `entry` comes before this, so it has nothing to leave."
            raise refused(message, element.span, "Name its source: `transition first a then b;`.")
        assigns = self._assigns(element, written.effect, written.effect_body, written.payload)
        return Edge(written, source, self._find(written.target, holder, element), assigns)

    def _find(self, name: tuple[str, ...], holder: Vertex, element: Element) -> Vertex:
        if name in (("start",), ("done",)) and (holder, name[0]) not in self._states:
            return self._dot(holder, "start" if name == ("start",) else "end", element)
        for outer in holder.outwards():
            is_qualified_by_it = (
                len(name) > 1 and name[0] == outer.name and (outer, name[0]) not in self._states
            )
            vertex: Vertex | None = outer
            for part in name[is_qualified_by_it:]:
                vertex = vertex and self._states.get((vertex, part))
            if vertex:
                return vertex
        known = (".".join(one.name for one in [*state.outwards()][-2::-1]) for state in self._states.values())
        message = f"There is no state `{'.'.join(name)}` here."
        raise Refusal.of("lang.unknown_name", message, element.span, did_you_mean(".".join(name), known))

    def _dot(self, holder: Vertex, kind: Kind, element: Element) -> Vertex:
        if holder.parallel:
            raise refused(f"`{holder.name}` is parallel, so it has no {kind} of its own.", element.span)
        if (holder, kind) not in self._dots:
            name = "done" if kind == "end" else "start"
            name += "_" * ((holder, name) in self._states)
            self._dots[holder, kind] = holder.adopt(Vertex(name, element.span, kind))
        return self._dots[holder, kind]


def _joined(members: list[Element]) -> Iterator[tuple[Element, Element | None]]:
    """A `do` with a body cuts a transition in two."""
    remaining = iter(members)
    for member in remaining:
        is_cut = member.keyword in transitions.KEYWORDS and member.has("do") and not member.has("then", "->")
        yield member, next(remaining, None) if is_cut else None


def _declared_by(transition: Element) -> Element | None:
    """The state of `then state s`. The body of any other transition may hold only notes on it."""
    if declaration := split(transition.words, ["state"])[1]:
        return replace(transition, tokens=list(declaration))
    for member in transition.body:
        if member.keyword not in ("metadata", "@"):
            raise not_understood(member)
    return None


def _is_substate(member: Element) -> bool:
    return is_state(member) and not member.is_definition


def _entry_name(member: Element) -> str:
    is_declared = [word.text for word in member.words[:2]] == ["entry", "action"]
    return member.words[2].value if is_declared and member.words[2:] else ""
