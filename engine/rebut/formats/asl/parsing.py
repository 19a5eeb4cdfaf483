"""Checks the shape of a definition: all that decides where control goes. Paths and templates are not read."""

import json
from collections.abc import Collection, Iterator
from typing import TypeGuard

from rebut.formats.asl.definition import Catcher, Flow, Link, Retrier, Rule, State
from rebut.formats.asl.errors import ALL
from rebut.formats.asl.traits import is_computed
from rebut.formats.documents import Mapping, Sequence, Value
from rebut.report.findings import Span
from rebut.report.refusals import Errors, Refusal
from rebut.report.wording import closest, did_you_mean, listing

DEFAULT_ATTEMPTS = 3
LONGEST_CONDITION = 100
COUNTS = ("MaxAttempts", "MaxConcurrency", "Seconds", "TimeoutSeconds", "ToleratedFailureCount")

_FILTERS = "InputPath OutputPath Output"
_MOVES_ON = f"{_FILTERS} Assign Next End"
_WORKS = f"{_MOVES_ON} Parameters Arguments ResultPath ResultSelector Retry Catch"
_OWN_FIELDS = {
    "Pass": f"{_MOVES_ON} Parameters Result ResultPath",
    "Task": f"{_WORKS} Resource Credentials TimeoutSeconds TimeoutSecondsPath "
    "HeartbeatSeconds HeartbeatSecondsPath",
    "Choice": f"{_FILTERS} Assign Choices Default",
    "Wait": f"{_MOVES_ON} Seconds SecondsPath Timestamp TimestampPath",
    "Succeed": _FILTERS,
    "Fail": "Error ErrorPath Cause CausePath",
    "Parallel": f"{_WORKS} Branches",
    "Map": f"{_WORKS} ItemProcessor Iterator Items ItemsPath ItemReader ItemSelector ItemBatcher "
    "ResultWriter Label MaxConcurrency MaxConcurrencyPath ToleratedFailureCount ToleratedFailureCountPath "
    "ToleratedFailurePercentage ToleratedFailurePercentagePath",
}
STATE_FIELDS = {kind: ["Type", "QueryLanguage", *own.split()] for kind, own in _OWN_FIELDS.items()}
FLOW_FIELDS = ("StartAt", "States", "QueryLanguage", "Version")
RETRIER_FIELDS = (
    "ErrorEquals",
    "MaxAttempts",
    "IntervalSeconds",
    "BackoffRate",
    "MaxDelaySeconds",
    "JitterStrategy",
)
CATCHER_FIELDS = ("ErrorEquals", "Next", "ResultPath", "Output", "Assign")


def parse_definition(document: Mapping) -> Flow:
    parser = _Parser()
    with parser.errors.collect():
        flow = parser.flow(document, None)
    parser.errors.raise_if_any()
    return flow


class _Parser:
    def __init__(self) -> None:
        self.errors = Errors()
        self._declared: dict[str, Span] = {}

    def flow(self, fields: Mapping, holder: State | None) -> Flow:
        extra = {"": ["TimeoutSeconds"], "Map": ["ProcessorConfig"]}.get(holder.kind if holder else "", [])
        self._check_fields(
            fields, [*FLOW_FIELDS, *extra], f"this part of `{holder.name}`" if holder else "a definition"
        )
        if not isinstance(states := fields.get("States"), Mapping) or not states:
            raise _malformed("`States` must map names to states.", fields.key_span("States"))
        flow, sound = Flow(fields, holder, Link(None, fields.span)), 0
        with self.errors.collect():
            flow.start = _link(flow, fields, "StartAt")
        for name in states:
            with self.errors.collect():
                flow.states[name] = self._state(flow, name, states)
                sound += 1
        if sound == len(states) and not any(map(_is_terminal, flow.states.values())):
            fix = "Give one of them `End`, or add a Succeed or a Fail."
            raise _malformed("None of these states is an ending.", fields.key_span("States"), fix)
        return flow

    def _state(self, flow: Flow, name: str, states: Mapping) -> State:
        span = states.key_span(name)
        if not name:
            raise _malformed("A state needs a name.", span)
        if (first := self._declared.setdefault(name, span)) is not span:
            message = f"There is already a state `{name}`, on line {first.line}."
            self.errors.add(_malformed(message, span, "A name is unique in the whole definition."))
        fields = _mapping(states[name], f"`{name}`", span)
        if not isinstance(kind := fields.get("Type"), str) or kind not in STATE_FIELDS:
            fix = did_you_mean(str(kind), STATE_FIELDS)
            raise _malformed(f"`{name}` has no `Type` that Rebut knows.", fields.key_span("Type"), fix)
        self._check_fields(fields, STATE_FIELDS[kind], f"a {kind} state")
        state = State(name, kind, fields, flow, span)
        for part in (_pairs, self._handlers, self._contents):
            with self.errors.collect():
                part(state)
        state.onward = _onward(state)
        return state

    def _handlers(self, state: State) -> None:
        for fields in _handlers_in(state.fields, "Retry"):
            with self.errors.collect():
                self._check_fields(fields, RETRIER_FIELDS, "a retrier")
                state.retriers.append(Retrier(_error_names(fields), _attempts(fields), fields.span))
        for fields in _handlers_in(state.fields, "Catch"):
            with self.errors.collect():
                self._check_fields(fields, CATCHER_FIELDS, "a catcher")
                state.catchers.append(Catcher(_error_names(fields), _link(state.flow, fields, "Next")))

    def _contents(self, state: State) -> None:
        fields = state.fields
        match state.kind:
            case "Task":
                _one_of(state, "Resource")
            case "Wait":
                _one_of(state, "Seconds", "SecondsPath", "Timestamp", "TimestampPath")
            case "Choice":
                for rule in _filled(fields, "Choices"):
                    with self.errors.collect():
                        state.rules.append(Rule(_condition(rule), _link(state.flow, rule, "Next")))
            case "Parallel":
                for branch in _filled(fields, "Branches"):
                    with self.errors.collect():
                        state.flows.append(self.flow(branch, state))
            case "Map":
                key = _one_of(state, "ItemProcessor", "Iterator")
                state.flows.append(self.flow(_mapping(fields[key], f"`{key}`", fields.key_span(key)), state))

    def _check_fields(self, fields: Mapping, known: Collection[str], what: str) -> None:
        """A field that was passed over could be a misspelt `Catch`."""
        for key in fields:
            if key not in known and key != "Comment":
                message = f"`{key}` is not a field of {what}."
                self.errors.add(_malformed(message, fields.key_span(key), closest(key, known)))
            elif key in COUNTS and not (_is_count(fields[key]) or is_computed(fields[key])):
                message = f"`{key}` must be a whole number, 0 or more, without quotes."
                self.errors.add(_malformed(message, fields.key_span(key)))


def _malformed(message: str, span: Span, fix: str = "") -> Refusal:
    return Refusal.of("input.format", message, span, fix)


def _mapping(value: Value, what: str, span: Span) -> Mapping:
    if not isinstance(value, Mapping):
        raise _malformed(f"{what} must be an object.", span)
    return value


def _mappings(fields: Mapping, key: str) -> list[Mapping]:
    if key not in fields:
        return []
    if not isinstance(items := fields[key], Sequence):
        raise _malformed(f"`{key}` must be a list.", fields.key_span(key))
    return [_mapping(item, f"Each of `{key}`", span) for item, span in items.located()]


def _filled(fields: Mapping, key: str) -> list[Mapping]:
    if not (items := _mappings(fields, key)):
        raise _malformed(f"This state needs `{key}`, with one entry or more.", fields.key_span(key))
    return items


def _one_of(state: State, *keys: str) -> str:
    present = [key for key in state.fields if key in keys]
    if len(present) != 1:
        choices = listing((f"`{key}`" for key in keys), "or")
        message = f"`{state.name}` needs {'just one of ' if present else ''}{choices}."
        raise _malformed(message, state.fields.key_span(present[1]) if present else state.span)
    return present[0]


def _pairs(state: State) -> None:
    """A value is given outright or by a path, and not both ways."""
    for key in state.fields:
        if f"{key}Path" in state.fields and key != "Result":
            _one_of(state, key, f"{key}Path")


def _link(flow: Flow, fields: Mapping, key: str) -> Link:
    span, target, states = fields.key_span(key), fields.get(key), flow.fields["States"]
    assert isinstance(states, Mapping)
    if isinstance(target, bool) or not isinstance(target, str | int):
        raise _malformed(f"This needs `{key}`, with the name of a state as plain text.", span)
    if str(target) not in states:
        place = f" in this part of `{flow.holder.name}`" if flow.holder else ""
        fix = closest(str(target), states) or "Nothing leads into or out of a branch or an item's states."
        raise _malformed(f"There is no state `{target}`{place}.", span, fix)
    return Link(str(target), span)


def _onward(state: State) -> Link | None:
    fields = state.fields
    if state.kind == "Choice":
        return _link(state.flow, fields, "Default") if "Default" in fields else None
    if state.kind in ("Succeed", "Fail"):
        return Link(None, state.span) if state.kind == "Succeed" else None
    if not isinstance(ends := fields.get("End", False), bool):
        raise _malformed("`End` must be true or false.", fields.key_span("End"))
    if ends == ("Next" in fields):
        message = f"`{state.name}` has {'both `Next` and' if ends else 'neither `Next` nor'} `End`."
        raise _malformed(message, fields.key_span("End") if ends else state.span, "Give it one of the two.")
    return Link(None, fields.key_span("End")) if ends else _link(state.flow, fields, "Next")


def _is_terminal(state: State) -> bool:
    return state.kind == "Fail" or (state.onward is not None and state.onward.target is None)


def _handlers_in(fields: Mapping, key: str) -> Iterator[Mapping]:
    handlers = _mappings(fields, key)
    for handler in handlers:
        yield handler
        names = handler.get("ErrorEquals")
        if isinstance(names, Sequence) and ALL in names and (len(names) > 1 or handler is not handlers[-1]):
            message = f"`{ALL}` must stand alone, in the last entry of `{key}`."
            raise _malformed(message, handler.key_span("ErrorEquals"))


def _error_names(handler: Mapping) -> tuple[str, ...]:
    names, span = handler.get("ErrorEquals"), handler.key_span("ErrorEquals")
    if not isinstance(names, Sequence) or not names or not all(n and isinstance(n, str) for n in names):
        raise _malformed("This needs `ErrorEquals`, with a list of one error name or more.", span)
    if any("${" in str(name) for name in names):
        raise _malformed(
            "An error name is still to be substituted, so it could be any.", span, "Write it out."
        )
    return tuple(map(str, names))


def _attempts(retrier: Mapping) -> int | None:
    attempts = retrier.get("MaxAttempts", DEFAULT_ATTEMPTS)
    return int(attempts) if _is_count(attempts) else None


def _is_count(value: Value) -> TypeGuard[int | float]:
    return isinstance(value, int | float) and not isinstance(value, bool) and value >= 0 and value % 1 == 0


def _condition(rule: Mapping) -> str:
    if not (text := _test(rule)):
        raise _malformed("This rule tests nothing.", rule.span, "Give it a comparison or a `Condition`.")
    return text if len(text) <= LONGEST_CONDITION else text[: LONGEST_CONDITION - 1] + "…"


def _test(rule: Mapping) -> str:
    words = [str(rule["Variable"])] if "Variable" in rule else []
    for key, value in rule.items():
        if key in ("And", "Or"):
            words.append(f" {key.lower()} ".join(f"({_test(part)})" for part in _mappings(rule, key)))
        elif key == "Not":
            words.append(f"not ({_test(_mapping(value, '`Not`', rule.key_span(key)))})")
        elif key == "Condition" and isinstance(value, str):
            words.append(value)
        elif key not in ("Variable", "Next", "Comment", "Assign", "Output"):
            words.append(f"{key} {json.dumps(value, ensure_ascii=False, default=lambda tag: tag.value)}")
    return " ".join(words)
