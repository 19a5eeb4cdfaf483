"""Joins events to the handlers that take them, and makes the edges."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from rebut.formats.charts import phrases as p
from rebut.formats.charts.phrases import ANYWHERE, FALSE, TRUE
from rebut.formats.charts.tree import Active, Edge, Node
from rebut.formats.names import Fresh
from rebut.formats.xstate.dialects import V4, Dialect
from rebut.formats.xstate.handlers import ALWAYS, Echo, Handler, Handlers
from rebut.formats.xstate.moves import Move
from rebut.formats.xstate.states import malformed
from rebut.model import declarations as d
from rebut.model.expressions import Call, Expr, walk
from rebut.report.refusals import each

_FAILURES = ("error.platform", "error.execution", "xstate.error.")
_TIED_TO_A_STATE = ("done.state.", "xstate.done.state.", "xstate.after")


def completion(state: Node) -> Expr:
    if state.kind == "parallel":
        return p.all_of(*map(completion, state.children))
    return p.any_of(*(Active(one, span=ANYWHERE) for one in state.children if one.kind == "final"))


class Wiring:
    def __init__(
        self, root: Node, handlers: Handlers, moves: dict[Handler, list[Move]], dialect: Dialect
    ) -> None:
        self._root, self._handlers, self._moves, self._dialect = root, handlers, moves, dialect
        self._fresh = Fresh(
            [*(state.name for state in root.walk()), *(one.descriptor for one in moves)], joint="#"
        )
        self._events: dict[str, d.Event] = {}
        self._flags: dict[tuple[Node, str], d.Variable] = {}
        self._heard: dict[Handler, dict[Expr, str]] = defaultdict(dict)
        self._timed: dict[Handler, Echo] = {}
        self._of_cause: dict[tuple[Node, str], list[Echo]] = defaultdict(list)
        for echo in handlers.echoes:
            self._of_cause[echo.owner, echo.cause].append(echo)

    def connect(self) -> list[d.Declaration]:
        """Adds every edge to its state, and gives the events and variables that they need."""
        own = {echo.name for echo in self._handlers.echoes}
        for event, (first, *_) in self._handlers.named.items():
            if event != ALWAYS and event not in own and not event.startswith(_TIED_TO_A_STATE):
                self._declare(event, first)
                self._offer(event, p.name(event))
        for echo in self._handlers.echoes:
            self._wire(echo)
        each(self._add_edges, self._moves)
        return [*self._events.values(), *self._flags.values()]

    def _declare(self, event: str, where: Handler | Echo) -> None:
        declared = d.Event(event, kind="fault" if event.startswith(_FAILURES) else "event", span=where.span)
        self._events.setdefault(event, declared)

    def _offer(self, event: str, trigger: Expr) -> None:
        for handler in self._handlers.takers(event):
            self._heard[handler][trigger] = event

    def _wire(self, echo: Echo) -> None:
        if not (takers := self._handlers.takers(echo.name)):
            return
        if echo.kind == "completed":
            self._offer(echo.name, p.call("done", Active(echo.owner, span=ANYWHERE)))
        elif echo.kind == "reached":  # version 4 announces a final state as well as its parent
            echo.owner.entry.append(p.raising(echo.name))
            self._offer(echo.name, p.name(echo.name))
        elif echo.kind == "after":
            is_plain = (
                len(takers) == 1 and len(self._moves[takers[0]]) == 1 and takers[0].source is echo.owner
            )
            if is_plain and (_milliseconds(echo) is not None or self._ends(echo)):
                self._timed[takers[0]] = echo
            else:
                relay = self._relay(echo, once=_milliseconds(echo) is None)
                echo.owner.edges.append(self._delayed(relay, echo))
        else:
            self._declare(echo.name, echo)
            if all(map(self._ends, self._of_cause[echo.owner, echo.cause])):
                self._offer(echo.name, p.name(echo.name))
            else:
                relay = self._relay(echo, once=True)
                echo.owner.edges.append(replace(relay, triggers=(p.name(echo.name),)))

    def _ends(self, echo: Echo) -> bool:
        """Whether only its own state takes it, and is left, so that it cannot come late or twice."""
        return all(
            handler.source is echo.owner and all(move.leaves(echo.owner) for move in self._moves[handler])
            for handler in self._handlers.takers(echo.name)
        )

    def _relay(self, echo: Echo, once: bool) -> Edge:
        """A step of the owner, which passes the event on to whichever state takes it."""
        event = self._fresh(f"{echo.name} came")
        self._offer(echo.name, p.name(event))
        label = f"after {echo.cause}" if echo.kind == "after" else f"{echo.cause} {echo.kind}"
        edge = Edge(self._root.span, body=(p.raising(event),), label=label)
        if not once:
            return edge
        if (key := (echo.owner, echo.cause)) not in self._flags:
            self._flags[key] = p.flag(self._fresh(f"awaiting {echo.cause}"), echo.span)
            echo.owner.entry.append(p.assign(self._flags[key].name, TRUE))
            echo.owner.exit += [p.assign(self._flags[key].name, FALSE)] if echo.owner.parent else []
        waiting = self._flags[key].name
        spent = [] if echo.kind == "snapshot" else [p.assign(waiting, FALSE)]
        guard = p.all_of(p.name(waiting), self._running(echo.owner))
        return replace(edge, guard=guard, body=(*spent, *edge.body))

    def _delayed(self, edge: Edge, echo: Echo) -> Edge:
        """A named delay may be of any length. In a race it is urgent, so that losing is in doubt too."""
        if (length := _milliseconds(echo)) is not None:
            return replace(edge, after=length)
        others = (one for one in self._handlers.echoes if one.kind == "after" and one is not echo)
        races = any(_can_overlap(one.owner, echo.owner) for one in others)
        over = p.unknown(f"the delay {echo.cause} is over", echo.span)
        return replace(edge, guard=p.all_of(edge.guard, over), urgent=races)

    def _add_edges(self, handler: Handler) -> None:
        moves, source = self._moves[handler], handler.source
        is_eventless = handler.descriptor == ALWAYS
        if is_eventless and not all(move.targets for move in moves) and not _rests_on_code(handler.guard):
            message = "An `always` that enters no state and has no named guard is not supported."
            raise malformed(message, handler.span, "Give it a target, or make its actions an `entry`.")
        for move in moves:
            label = "always" if is_eventless else f"on {handler.descriptor}"
            guard = p.all_of(handler.guard, move.condition, self._running(source))
            edge = Edge(handler.span, move.targets, guard=guard, internal=move.internal, label=label)
            move.source.edges += self._triggered(edge, handler, move)

    def _triggered(self, edge: Edge, handler: Handler, move: Move) -> Iterator[Edge]:
        if echo := self._timed.get(handler):
            yield self._delayed(replace(edge, label=f"after {echo.cause}"), echo)
        elif handler.descriptor == ALWAYS:
            turn = self._has_its_turn(handler, move, ALWAYS) if self._dialect is V4 else TRUE
            yield replace(edge, guard=p.all_of(turn, edge.guard), urgent=True)
        elif not self._heard[handler]:
            yield replace(edge, guard=FALSE)
        by_turn: dict[Expr, list[Expr]] = defaultdict(list)
        for trigger, event in self._heard[handler].items():
            by_turn[self._has_its_turn(handler, move, event)].append(trigger)
        for turn, triggers in by_turn.items():
            yield replace(edge, triggers=tuple(triggers), guard=p.all_of(turn, edge.guard))

    def _has_its_turn(self, handler: Handler, move: Move, event: str) -> Expr:
        """Unlike in SCXML, an event gets past a parallel state only if no region takes it."""
        source = handler.source
        if all(state.kind != "parallel" for state in source.walk()):
            return TRUE
        takers = self._handlers.takers(event)
        rivals = [
            one
            for one in takers
            if source.holds(one.source)
            and any(state.kind == "parallel" for state in (source, *source.down_to(one.source)[:-1]))
        ]
        earlier = self._handlers.of[source][: self._handlers.of[source].index(handler)]
        for other in filter(takers.__contains__, earlier):
            if any(one.source is not source for one in (move, *self._moves[other])):
                rivals.append(other)  # one of the two was handed down to a region, which hides their order
        return p.negate(p.any_of(*(p.all_of(Active(one.source, span=ANYWHERE), one.guard) for one in rivals)))

    def _running(self, source: Node) -> Expr:
        """A parallel machine stops once it is complete, though it stays in its states."""
        outlasts = source.kind == "final" or source.can_complete
        if self._root.kind == "parallel" and self._root.can_complete and outlasts:
            return p.negate(completion(self._root))
        return TRUE


def _milliseconds(echo: Echo) -> int | None:
    return int(echo.cause) if re.fullmatch("[0-9]{1,15}", echo.cause) else None


def _can_overlap(a: Node, b: Node) -> bool:
    meeting = next(one for one in (a, *a.ancestors()) if one is b or one.holds(b))
    return meeting in (a, b) or meeting.kind == "parallel"


def _rests_on_code(guard: Expr) -> bool:
    return any(isinstance(part, Call) for part in walk(guard))
