"""The transitions of each state as they are written, and the events that it causes by itself."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from rebut.formats.charts import phrases as p
from rebut.formats.charts.phrases import ANYWHERE, TRUE
from rebut.formats.charts.tree import Active, Node
from rebut.formats.documents import Mapping, Sequence, Value
from rebut.formats.names import Fresh
from rebut.formats.xstate.dialects import V4, Dialect
from rebut.formats.xstate.states import States, entries, malformed, strays, table, text
from rebut.model.expressions import Expr
from rebut.report.findings import Span
from rebut.report.refusals import Errors

ALWAYS, ANY = "", "*"

_TRANSITION_KEYS = (
    *("target", "guard", "cond", "in", "actions", "reenter", "internal"),
    *("event", "delay", "meta", "description", "id"),
)
_ACTOR_KEYS = (
    *("id", "src", "onDone", "onError", "onSnapshot", "input", "data", "systemId"),
    *("autoForward", "forward", "meta", "description"),
)
_CHANGES_THE_FLOW = re.compile(
    r"xstate\.(raise|send|sendTo|cancel|choose|pure|enqueueActions|stop|stopChild)"
)


@dataclass(frozen=True, eq=False)
class Handler:
    source: Node
    descriptor: str
    span: Span
    targets: tuple[Node, ...]
    guard: Expr
    reenters: bool


@dataclass(frozen=True, eq=False)
class Echo:
    """An event that can come only while `owner` is active. `cause` is its delay, or its actor's name."""

    name: str
    kind: Literal["after", "completed", "reached", "resolved", "failed", "snapshot"]
    owner: Node
    span: Span
    cause: str = ""


class Handlers:
    """`of` has each state's handlers by priority, and `actions` the code that they name."""

    def __init__(self, states: States, dialect: Dialect, errors: Errors) -> None:
        self._states, self._dialect, self._errors = states, dialect, errors
        self._actor_name = Fresh(joint="#")
        self.echoes: list[Echo] = []
        self.actions: dict[str, Span] = {}
        self.of: dict[Node, list[Handler]] = {}
        for state, config in states.configs.items():
            with errors.collect():
                self.of[state] = list(self._of_state(state, config))
                if dialect is not V4:
                    self.of[state].sort(key=_precision)
        self.all = [handler for own in self.of.values() for handler in own]
        self.named: dict[str, list[Handler]] = {}
        for handler in self.all:
            self.named.setdefault(handler.descriptor, []).append(handler)

    def takers(self, event: str) -> list[Handler]:
        tokens = event.split(".")
        wildcards = [".".join([*tokens[:end], ANY]) for end in range(len(tokens) + 1)] if event else []
        return [one for key in dict.fromkeys([event, *wildcards]) for one in self.named.get(key, [])]

    def _of_state(self, state: Node, config: Mapping) -> Iterator[Handler]:
        for key in ("entry", "exit", "onEntry", "onExit", "activities"):
            self._note_actions(config, key)
        if isinstance(initial := config.get("initial"), Mapping):
            self._note_actions(initial, "actions")
        completed = self._dialect.completed.format(self._states.ids[state])
        if state.can_complete and state.parent:
            self.echoes.append(Echo(completed, "completed", state, state.span))
        if self._dialect is V4 and state.kind == "final" and state.parent is not self._states.root:
            self.echoes.append(Echo(completed, "reached", state, state.span))
        yield from self._under(state, completed, config, "onDone")
        for actor, span in entries(config, "invoke"):
            yield from self._of_actor(state, actor, span)
        for event, entry, span in _keyed(config, "on", "event"):
            yield from self._handler(state, event, entry, span)
        yield from self._under(state, ALWAYS, config, "always")
        delays: dict[str, Echo] = {}
        for delay, entry, span in _keyed(config, "after", "delay"):
            name = self._dialect.after.format(delay, self._states.ids[state])
            delays.setdefault(delay, Echo(name, "after", state, span, delay))
            yield from self._handler(state, name, entry, span)
        self.echoes += delays.values()

    def _of_actor(self, state: Node, actor: Value, span: Span) -> Iterator[Handler]:
        if not isinstance(actor, Mapping):
            raise malformed("`invoke` takes an object with a `src`, or a list of them.", span)
        self._states.remarks += strays(actor, _ACTOR_KEYS)
        name = text(actor, "id") or self._actor_name(_type_of(actor.get("src")) or state.name)
        resolved = Echo(self._dialect.resolved.format(name), "resolved", state, span, name)
        failed = Echo(self._dialect.failed.format(name), "failed", state, span, name)
        snapshot = Echo(f"xstate.snapshot.{name}", "snapshot", state, span, name)
        self.echoes += (resolved, failed, snapshot) if actor.get("onSnapshot") else (resolved, failed)
        for echo, key in ((resolved, "onDone"), (failed, "onError"), (snapshot, "onSnapshot")):
            yield from self._under(state, echo.name, actor, key)

    def _under(self, state: Node, descriptor: str, holder: Mapping, key: str) -> Iterator[Handler]:
        for entry, span in entries(holder, key) if holder.get(key) not in (None, "") else ():
            yield from self._handler(state, descriptor, entry, span)

    def _handler(self, state: Node, descriptor: str, entry: Value, span: Span) -> Iterator[Handler]:
        """`null` forbids an event: the state takes it, and does nothing."""
        with self._errors.collect():
            if not isinstance(entry, Mapping | str | None) or state.is_history:
                raise malformed("A transition is a target or an object, in a state that can be active.", span)
            config = entry if isinstance(entry, Mapping) else Mapping(span)
            self._states.remarks += strays(config, _TRANSITION_KEYS)
            self._note_actions(config, "actions")
            written = [(one, at) for one, at in entries(config, "target") if one not in (None, "")]
            if entry and isinstance(entry, str):
                written.append((entry, span))
            targets = tuple(self._states.target(state, one, at) for one, at in written)
            dotted = any(str(one).startswith(".") for one, _ in written)
            guards = (self._guard(config, key) for key in ("guard", "cond") if config.get(key) is not None)
            guard = p.all_of(self._within(state, config), *guards)
            yield Handler(state, descriptor, span, targets, guard, self._reenters(config, dotted))

    def _reenters(self, config: Mapping, dotted: bool) -> bool:
        if "internal" in config:
            return not config["internal"]
        if self._dialect is V4:
            return not dotted
        return bool(config.get("reenter"))

    def _guard(self, config: Mapping, key: str) -> Expr:
        """A guard is a name for code that is elsewhere."""
        if not (name := _type_of(config[key])):
            raise malformed(f"`{key}` takes a name, or an object with a `type`.", config.value_span(key))
        return p.unknown(name, config.key_span(key))

    def _within(self, state: Node, config: Mapping) -> Expr:
        """Version 4's `in`, whose paths start at the grandparent."""
        if not (wanted := config.get("in")):
            return TRUE
        base = [*state.ancestors()[1:], self._states.root][0]
        return self._matches(base, wanted, config.value_span("in"))

    def _matches(self, base: Node, value: Value, span: Span) -> Expr:
        if isinstance(value, Mapping):
            inside = ((self._states.descend(base, key, span), part) for key, part in value.items())
            return p.all_of(Active(base, span=ANYWHERE), *(self._matches(*pair, span) for pair in inside))
        return Active(self._states.descend(base, value, span), span=ANYWHERE)

    def _note_actions(self, holder: Mapping, key: str) -> None:
        for action, span in entries(holder, key):
            if _CHANGES_THE_FLOW.fullmatch(name := _type_of(action)):
                fix = "Give the action a name of its own, and its events are taken to come from outside."
                self._errors.add(malformed(f"The built-in action `{name}` is not supported.", span, fix))
            elif name:
                self.actions.setdefault(name, span)


def _keyed(config: Mapping, key: str, field: str) -> Iterator[tuple[str, Value, Span]]:
    """An object by event or delay, with the wildcard last, or a list in which each says its own."""
    if isinstance(listed := config.get(key), Sequence):
        for entry, span in listed.located():
            if not (isinstance(entry, Mapping) and isinstance(entry.get(field), str | int)):
                raise malformed(f"In a list under `{key}`, each transition has its `{field}`.", span)
            yield str(entry[field]), entry, span
        return
    named = table(config, key)
    for name in sorted(named, key=lambda name: name == ANY):
        yield from ((name, entry, span) for entry, span in entries(named, name))


def _type_of(named: Value) -> str:
    named = named.get("type") if isinstance(named, Mapping) else named
    return named if isinstance(named, str) else ""


def _precision(handler: Handler) -> tuple[bool, int]:
    is_wildcard = handler.descriptor == ANY or handler.descriptor.endswith(".*")
    return is_wildcard, -len(handler.descriptor) if is_wildcard else 0
