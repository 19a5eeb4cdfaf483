"""What a state's fields say of its behaviour, beyond where it leads."""

import re
from collections.abc import Iterator
from enum import Enum, auto

from rebut.formats.asl.definition import Flow, State
from rebut.formats.documents import Mapping, Sequence, Tagged, Value

INERT_FIELDS = {"Type", "Comment", "QueryLanguage", "Next", "End", "Branches"}
CONSTANT_FIELDS = {"Result", "Seconds", "Timestamp", "Error", "Cause"}
RESULT_FIELDS = ("Result", "ResultSelector", "Output", "Assign", "Items", "ItemSelector")
INPUT_FIELDS = ("Parameters", "Arguments")


class Reply(Enum):
    """How a task comes to its result."""

    PROMPT = auto()
    PRESUMED = auto()  # the resource is a placeholder that calls itself a function
    AWAITED = auto()  # a callback, or a job that is watched
    POLLED = auto()  # an activity, whose timeout starts only when a worker takes it
    UNREAD = auto()


def _parts(value: Value) -> Iterator[Value]:
    yield value
    if isinstance(value, Tagged):
        yield from _parts(value.value)
    elif isinstance(value, Mapping | Sequence):
        for part in value.values() if isinstance(value, Mapping) else value:
            yield from _parts(part)


def _text(*values: Value) -> str:
    return " ".join(part for value in values for part in _parts(value) if isinstance(part, str))


def is_computed(value: Value) -> bool:
    """Whether it is a JSONata expression, or is still to be substituted."""
    return isinstance(value, Tagged | Mapping) or bool(re.search(r"\{%|\$\{", _text(value)))


def number(fields: Mapping, key: str) -> float | None:
    value = fields.get(key)
    return value if isinstance(value, int | float) else None


def reads_data(state: State) -> bool:
    """Whether bad data could make it fail."""
    return any(
        "{%" in _text(value) if key in CONSTANT_FIELDS else key not in INERT_FIELDS
        for key, value in state.fields.items()
    )


def reply(task: State) -> Reply:
    resource = _text(task.fields["Resource"])
    if ":activity:" in resource:
        return Reply.POLLED
    hands_out_token = "Task.Token" in _text(*map(task.fields.get, INPUT_FIELDS))
    if hands_out_token or re.search(r"\.(waitForTaskToken|sync)\b", resource):
        return Reply.AWAITED
    if re.fullmatch(r"arn:.*(:lambda:.*:function:.*|:states:::.*[^}])", resource):
        return Reply.PROMPT
    is_function = re.search("(?i)function|lambda", resource) and not re.search("(?i)activity|step", resource)
    return Reply.PRESUMED if is_function else Reply.UNREAD


def has_deadline(task: State) -> bool:
    """Whether its timeout ends a wait for a reply. Heartbeats do not: they can go on for ever."""
    return reply(task) is Reply.AWAITED and not {"TimeoutSeconds", "TimeoutSecondsPath"}.isdisjoint(
        task.fields
    )


def has_heartbeat(task: State) -> bool:
    return not {"HeartbeatSeconds", "HeartbeatSecondsPath"}.isdisjoint(task.fields)


def is_concurrent(state: State) -> bool:
    return state.kind == "Map" and number(state.fields, "MaxConcurrency") != 1


def tolerates_failures(state: State) -> bool:
    return any(key.startswith("ToleratedFailure") and value != 0 for key, value in state.fields.items())


def is_distributed(state: State) -> bool:
    config = state.flows[0].fields.get("ProcessorConfig")
    mode = config.get("Mode") if isinstance(config, Mapping) else config
    return mode not in (None, "INLINE") or "ItemReader" in state.fields


def may_fix_items(whole: Flow) -> bool:
    """Whether the definition may itself decide how many items a Map gets, by writing or capping a list."""
    return any(map(_fixes_a_list, whole.walk()))


def _fixes_a_list(state: State) -> bool:
    keys = RESULT_FIELDS if state.kind == "Task" else RESULT_FIELDS + INPUT_FIELDS
    built = [*map(state.fields.get, keys)]
    built += (catcher.get(key) for catcher in _mappings(state, "Catch", "Choices") for key in RESULT_FIELDS)
    text = _text(*built)
    return (
        any(isinstance(part, Sequence) for value in built for part in _parts(value))
        or bool(re.search(r"States\.Array(Range)?\(|\{%\[", text))
        or bool(re.search(r"[\s(,:=?]\[", text.partition("{%")[2]))
        or any(key.startswith("MaxItems") for part in _mappings(state, "ItemReader") for key in part)
    )


def _mappings(state: State, *keys: str) -> Iterator[Mapping]:
    return (part for key in keys for part in _parts(state.fields.get(key)) if isinstance(part, Mapping))
