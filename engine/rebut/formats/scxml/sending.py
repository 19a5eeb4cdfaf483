"""What a machine sends to itself: its external queue, and the events that wait for their delay."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import takewhile

from rebut.formats.charts import phrases as p
from rebut.formats.charts.phrases import ANYWHERE, FALSE, TRUE
from rebut.formats.charts.tree import Edge, Node
from rebut.formats.names import Fresh
from rebut.formats.scxml.events import Events
from rebut.formats.scxml.syntax import parse, text_of
from rebut.formats.xml import Element
from rebut.model import declarations as d
from rebut.model import expressions as e
from rebut.model.spelling import MILLISECONDS, spell_duration
from rebut.report.refusals import Refusal

INTERNAL = "#_internal"
SPARE_PLACES = 8

_OWN_PROCESSOR = ("", "scxml", "http://www.w3.org/TR/scxml/#SCXMLEventProcessor")
_DELAY = re.compile(r"([0-9]{1,15}|[0-9]{0,15}\.[0-9]{1,15})(ms|s|m|h|d)")
_NEXT = "next sent event"  # which no descriptor can name, as it has spaces


def constant(element: Element, key: str) -> str:
    """An attribute that may also be given as an expression, which must then be a string literal."""
    if (expr := element.attributes.get(f"{key}expr")) is None:
        return element.attributes.get(key, "").strip()
    if (text := text_of(parse(expr))) is None:
        message = f"The `{key}expr` of `<{element.tag}>` is not supported unless it is a quoted constant."
        raise Refusal.of("input.format", message, element.span, f"Write `{key}` in its place.")
    return text


def goes_out(send: Element) -> bool:
    processor, target = constant(send, "type"), constant(send, "target")
    return processor not in _OWN_PROCESSOR or target not in ("", INTERNAL)


def _delay(send: Element) -> int | None:
    if not (text := constant(send, "delay")):
        return None
    found = _DELAY.fullmatch(text)
    if not found or (length := Fraction(found[1]) * MILLISECONDS[found[2]]).denominator != 1:
        message = f"The delay `{text}` is not a whole number of milliseconds with a unit."
        raise Refusal.of("input.format", message, send.span, "Write it as `500ms` or `1.5s`.")
    return int(length) if length or "id" in send.attributes else None


@dataclass(frozen=True)
class Clock:
    """A state that is entered in the step of a `<send>`, so that its timer can measure the delay."""

    state: Node
    on_exit: list[Element]

    def outlasts(self, send: Element) -> bool:
        """Whether the event cannot be waiting once the state has been left."""
        sure = (
            takewhile(lambda one: one.tag in ("cancel", "raise"), block.children) for block in self.on_exit
        )
        cancelled = {constant(one, "sendid") for block in sure for one in block if one.tag == "cancel"}
        return self.state.parent is None or send.attributes.get("id") in cancelled


@dataclass(frozen=True)
class _Delayed:
    """The flag `timed` holds while a clock measures its delay, and `untimed` while it waits without one."""

    event: str
    delay: int
    clock: Clock | None
    timed: str
    untimed: str


class Post:
    def __init__(self, sends: Iterable[tuple[Element, Clock | None]], events: Events, fresh: Fresh) -> None:
        self._events = events
        self._queue, self._busy = fresh("sent events"), fresh("raised since")
        self._delayed: dict[Element, _Delayed] = {}
        self._timers: dict[tuple[Node, int], list[Element]] = defaultdict(list)
        queued = []
        for send, clock in sends:
            if goes_out(send) or not events.is_heard(event := _event(send)):
                continue
            if (delay := _delay(send)) is not None:
                timed = fresh(f"{event} is waiting") if clock else ""
                untimed = "" if clock and clock.outlasts(send) else fresh(f"{event} may come")
                self._delayed[send] = _Delayed(event, delay, clock, timed, untimed)
                if clock:
                    self._timers[clock.state, delay].append(send)
            elif constant(send, "target") != INTERNAL:
                queued.append(send)
        queued += (send for rivals in self._timers.values() if len(rivals) > 1 for send in rivals)
        self.queued = queued
        self._symbols = {event: fresh(event) for event in dict.fromkeys(map(_event, queued))}
        self._waiting = p.compare(p.call("len", p.name(self._queue)), ">", p.literal(0))

    def raising(self, event: str, element: Element) -> list[d.Statement]:
        raised = self._events.raising(event, element.span)
        return raised and raised + self.after_raising()

    def after_raising(self) -> list[d.Statement]:
        return [p.assign(self._busy, self._waiting)] if self.queued else []

    def send(self, send: Element) -> list[d.Statement]:
        if delayed := self._delayed.get(send):
            return [p.assign(delayed.timed or delayed.untimed, TRUE)]
        return self._enqueue(send) if send in self.queued else self.raising(_event(send), send)

    def cancel(self, cancel: Element) -> list[d.Statement]:
        wanted = constant(cancel, "sendid")
        named = (one for send, one in self._delayed.items() if send.attributes.get("id") == wanted)
        return [p.assign(flag, FALSE) for one in named for flag in (one.timed, one.untimed) if flag]

    def install(self, root: Node) -> Iterator[d.Variable]:
        """Adds the steps that deliver, and gives their variables."""
        for (state, delay), sends in self._timers.items():
            state.edges.append(self._timer(delay, sends))
        for send, one in self._delayed.items():
            yield from (p.flag(flag, send.span) for flag in (one.timed, one.untimed) if flag)
            if one.untimed:
                root.edges.append(self._arrival(send, root))
            if one.untimed and one.clock:
                loose = [p.assign(one.timed, FALSE), p.assign(one.untimed, TRUE)]
                one.clock.state.exit += p.when(p.name(one.timed), loose)
        if self.queued:
            root.edges.append(self._delivery(root))
            parts = p.literal(len(self.queued) + SPARE_PLACES), p.enum(self._symbols.values())
            type_, empty = e.TypeForm("queue", parts, span=ANYWHERE), e.ListLiteral((), span=ANYWHERE)
            yield d.Variable(self._queue, type_, empty, span=root.span)
            yield p.flag(self._busy, root.span)

    def _timer(self, delay: int, sends: list[Element]) -> Edge:
        body: list[d.Statement] = []
        flags = [self._delayed[send].timed for send in sends]
        for send, flag in zip(sends, flags, strict=True):
            due = self._enqueue(send) if len(sends) > 1 else self._events.raising(_event(send), send.span)
            body += p.when(p.name(flag) if len(sends) > 1 else TRUE, [p.assign(flag, FALSE), *due])
        guard, label = p.any_of(*map(p.name, flags)), f"after {spell_duration(delay)}"
        return Edge(sends[0].span, guard=guard, body=tuple(body), after=delay, label=label)

    def _arrival(self, send: Element, root: Node) -> Edge:
        """It is urgent, so that whatever happens first is in doubt as well."""
        one = self._delayed[send]
        guard = p.all_of(p.name(one.untimed), p.unknown(f"the delayed {one.event} comes now", send.span))
        again = p.assign(one.untimed, p.unknown(f"another delayed {one.event} is waiting", send.span))
        body = (again, *self.raising(one.event, send))
        return Edge(root.span, guard=guard, body=body, urgent=True, label=f"delayed {one.event}")

    def _enqueue(self, send: Element) -> list[d.Statement]:
        first = p.when(p.negate(self._waiting), [p.raising(_NEXT)])
        return [*first, self._change("append", p.name(self._symbols[_event(send)]))]

    def _delivery(self, root: Node) -> Edge:
        """A marker goes round the internal queue. When nothing was raised behind it, that queue is empty."""
        head = e.Index(p.name(self._queue), p.literal(0), span=ANYWHERE)
        deliver: list[d.Statement] = []
        for event, send in {_event(send): send for send in self.queued}.items():
            is_first = p.compare(head, "==", p.name(self._symbols[event]))
            deliver += p.when(is_first, self._events.raising(event, send.span))
        body = p.when(p.name(self._busy), [p.assign(self._busy, FALSE)], [*deliver, self._change("pop")])
        body += p.when(self._waiting, [p.raising(_NEXT)])
        return Edge(root.span, triggers=(p.name(_NEXT),), body=tuple(body), label="deliver")

    def _change(self, method: str, *arguments: e.Expr) -> d.Statement:
        function = e.Attribute(p.name(self._queue), method, span=ANYWHERE)
        return d.Mutation(e.Call(function, arguments, span=ANYWHERE), span=ANYWHERE)


def _event(send: Element) -> str:
    if not (event := constant(send, "event")):
        raise Refusal.of("input.format", "A `<send>` to the machine itself needs `event`.", send.span)
    return event
