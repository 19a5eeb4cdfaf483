"""Tells XState's versions 4 and 5 apart, by what only one of them understands."""

from collections.abc import Iterator
from dataclasses import dataclass

from rebut.formats.documents import Mapping, Value
from rebut.model.declarations import Remark
from rebut.report.findings import Span

_STATE_KEYS = {
    4: ("onEntry", "onExit", "activities", "parallel", "data", "strict", "schema", "tsTypes"),
    5: ("output", "types"),
}
_OPTIONS_OF_4 = ("predictableActionArguments", "preserveActionOrder")
_TRANSITION_KEYS = {4: ("cond", "in", "internal"), 5: ("guard", "reenter")}


@dataclass(frozen=True)
class Dialect:
    """The names of the events that XState itself sends, as patterns."""

    version: int
    after: str
    completed: str
    resolved: str
    failed: str


V4 = Dialect(4, "xstate.after({})#{}", "done.state.{}", "done.invoke.{}", "error.platform.{}")
V5 = Dialect(5, "xstate.after.{}.{}", "xstate.done.state.{}", "xstate.done.actor.{}", "xstate.error.actor.{}")


def detect(document: Mapping) -> tuple[Dialect | None, list[Remark]]:
    """None if the file would do for either version."""
    signs: dict[int, tuple[str, Span]] = {}
    for version, text, span in _signs(document, is_root=True):
        signs.setdefault(version, (text, span))
    if len(signs) < 2:
        return (V4 if 4 in signs else V5 if signs else None), []
    (old, at), (new, other) = signs[4], signs[5]
    message = (
        f"{old} is XState 4 and {new} on line {other.line} is XState 5, so neither runs this as written. "
        "It was read as version 5, with each older form taken at its word."
    )
    return V5, [Remark("import.suspect", message, "Keep to one version.", span=at)]


def listed(value: Value) -> list[Value]:
    return list(value) if isinstance(value, list) else [] if value is None else [value]


def _signs(state: Mapping, is_root: bool = False) -> Iterator[tuple[int, str, Span]]:
    for version, keys in (*_STATE_KEYS.items(), (4, _OPTIONS_OF_4)):
        yield from ((version, f"`{key}`", state.key_span(key)) for key in keys if key in state)
    on, states = state.get("on"), state.get("states")
    if isinstance(on, list):
        yield 4, "A list under `on`", state.key_span("on")
    if isinstance(on, Mapping):
        yield from ((4, 'The event `""`', on.key_span(key)) for key in on if not key)
        yield from ((5, f"`{key}`", on.key_span(key)) for key in on if key.endswith(".*"))
    for transition in _transitions(state):
        target = transition.get("target") if isinstance(transition, Mapping) else transition
        if is_root and any(isinstance(one, str) and one[:1] not in ".#" for one in listed(target)):
            yield 4, "A target of the root without a leading dot", state.key_span("on")
        for version, keys in _TRANSITION_KEYS.items():
            if isinstance(transition, Mapping):
                yield from ((version, f"`{k}`", transition.key_span(k)) for k in keys if k in transition)
    for child in states.values() if isinstance(states, Mapping) else ():
        if isinstance(child, Mapping):
            yield from _signs(child)


def _transitions(state: Mapping) -> Iterator[Value]:
    groups = [state.get("always"), state.get("onDone")]
    for table in (state.get("on"), state.get("after")):
        groups += table.values() if isinstance(table, Mapping) else [table]
    for actor in listed(state.get("invoke")):
        groups += (actor.get("onDone"), actor.get("onError")) if isinstance(actor, Mapping) else ()
    return (transition for group in groups for transition in listed(group))
