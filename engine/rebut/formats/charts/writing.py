"""Writes a statechart as an `ordered` machine, naming each state so that no other can be meant."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import fields, replace
from typing import Any

from rebut.formats.charts.phrases import ANYWHERE, TRUE, name
from rebut.formats.charts.tree import Active, Edge, Node
from rebut.formats.names import Fresh
from rebut.model import declarations as d
from rebut.model import expressions as e
from rebut.report.findings import Span
from rebut.report.refusals import Refusal


def machine(root: Node, others: Iterable[d.Declaration]) -> d.Machine:
    """`others` are its events, its variables and the like."""
    writer = _Writer(_enclosed(root) if _acts_as_a_state(root) else root)
    members = (d.Ordered(span=root.span), *writer.placed(tuple(others), writer.top, root.span))
    return d.Machine(root.name, (*members, *writer.members(writer.top), *writer.outside), span=root.span)


def _acts_as_a_state(root: Node) -> bool:
    is_target = any(root in edge.targets for node in root.walk() for edge in node.edges)
    has_history = len(root.members) > len(root.children)
    return root.kind != "state" or is_target or has_history or any(edge.targets for edge in root.edges)


def _enclosed(root: Node) -> Node:
    """A machine around the root. The root's final states move out into it, where they end the run."""
    finals = [child for child in root.children if child.kind == "final" and root.kind == "state"]
    top = Node(root.name, root.span, members=[root, *finals], start=Edge(root.span, (root,)))
    if root.start and root.start.targets[0] in finals:
        top.start, root.start = root.start, None
    root.members = [member for member in root.members if member not in finals]
    for member in top.members:
        member.parent = top
    return top


class _Writer:
    def __init__(self, top: Node) -> None:
        self.top = top
        self.outside: list[d.Transition] = []
        self._uses = Counter(node.name for node in top.walk() if node is not top)
        self._action_name = Fresh(joint="#")

    def members(self, state: Node) -> Iterator[d.Declaration]:
        if (start := state.start) and not _marks_a_child(state):
            yield d.Start(*self._entrance(state, start), span=start.span)
        if state.entry:
            yield self.placed(d.Hook("entry", tuple(state.entry), span=state.span), state, state.span)
        if state.exit:
            yield self.placed(d.Hook("exit", tuple(state.exit), span=state.span), state, state.span)
        together = _order_matters(state.edges)
        for edge in state.edges:
            if edge.targets and not together:
                self.outside.append(self._transition(state, edge, self.top))
            else:
                yield self._transition(state, edge, state)
        yield from (self._history(one) if one.is_history else self._state(one) for one in state.members)

    def _state(self, state: Node) -> d.State:
        parent = state.parent
        initial = parent and parent.start and _marks_a_child(parent) and state in parent.start.targets
        markers = ("initial",) * bool(initial) + ("final",) * (state.kind == "final")
        return d.State(
            state.name, markers, state.kind == "parallel", (*self.members(state),), span=state.span
        )

    def _history(self, history: Node) -> d.History:
        assert history.parent
        default = self._entrance(history.parent, history.start) if history.start else ((), ())
        return d.History(history.name, history.kind == "deep", *default, span=(history.start or history).span)

    def _entrance(self, state: Node, edge: Edge) -> tuple[tuple[d.Path, ...], tuple[d.Statement, ...]]:
        for target in edge.targets:
            if not state.holds(target):
                raise Refusal.of("input.format", f"`{target.name}` is not inside `{state.name}`.", edge.span)
        paths = (d.Path(_names(state.down_to(target)), span=edge.span) for target in edge.targets)
        return tuple(paths), self.placed(edge.body, state, edge.span)

    def _transition(self, source: Node, edge: Edge, near: Node) -> d.Transition:
        def paths(*states: Node) -> tuple[d.Path, ...]:
            return tuple(d.Path(self._parts(state, near, edge.span), span=edge.span) for state in states)

        label = edge.label if source is self.top else f"{source.name} {edge.label}"
        transition = d.Transition(
            name="" if edge.targets else self._action_name(label),
            sources=paths(source) if edge.targets else (),
            targets=paths(*edge.targets),
            triggers=edge.triggers,
            after=None if edge.after is None else e.Duration(edge.after, span=edge.span),
            guard=None if edge.guard == TRUE else edge.guard,
            body=edge.body,
            urgent=edge.urgent,
            internal=edge.internal and bool(edge.targets),
            span=edge.span,
        )
        placed: d.Transition = self.placed(transition, near, edge.span)
        return placed

    def _parts(self, state: Node, near: Node, span: Span) -> tuple[str, ...]:
        """A path from the nearest state that has its name to itself, or failing that from the top."""
        line = self.top.down_to(state)
        head = max((n for n, one in enumerate(line) if self._uses[one.name] == 1), default=0)
        if self._uses[text := line[head].name] > 1:
            nearer = (member for base in self.top.down_to(near) for member in base.members)
            if any(member.name == text for member in nearer):
                message = f"From here, a nearer state of the same name hides the outermost `{text}`."
                raise Refusal.of("input.format", message, span, "Rename one of the two.")
        return _names(line[head:])

    def placed(self, node: Any, near: Node, span: Span) -> Any:
        """The same tree, with its states spelt as seen from `near`, and a span on every node."""
        if isinstance(node, tuple):
            return tuple(self.placed(item, near, span) for item in node)
        if isinstance(node, Active):
            return self._condition(node.state, near, span)
        if not isinstance(node, e.Node):
            return node
        span = span if node.span is ANYWHERE else node.span
        parts = {part.name: self.placed(getattr(node, part.name), near, span) for part in fields(node)}
        return replace(node, **(parts | {"span": span}))

    def _condition(self, state: Node, near: Node, span: Span) -> e.Expr:
        if state is self.top:
            return e.Literal(True, span=span)
        first, *rest = self._parts(state, near, span)
        condition: e.Expr = name(first, span)
        for part in rest:
            condition = e.Attribute(condition, part, span=span)
        return condition


def _names(states: Iterable[Node]) -> tuple[str, ...]:
    return tuple(state.name for state in states)


def _marks_a_child(state: Node) -> bool:
    """Whether the start is a mere attribute of the state, which `initial` on one child can say."""
    start = state.start
    if start is None or start.span != state.span or start.body:
        return False
    return len(start.targets) == 1 and start.targets[0].parent is state and not start.targets[0].is_history


def _order_matters(edges: list[Edge]) -> bool:
    """An action stands inside its state, and so must the transitions that it competes with."""

    def occasions(moving: bool) -> set[e.Expr | None]:
        rivals = (edge for edge in edges if bool(edge.targets) == moving and (edge.triggers or edge.urgent))
        return {trigger for edge in rivals for trigger in edge.triggers or [None]}

    return not occasions(True).isdisjoint(occasions(False))
