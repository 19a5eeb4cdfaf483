"""The Informal Trace Format of Apalache and Quint, both ways. A document is one trace of whole states."""

from collections.abc import Iterator
from typing import Any

from rebut.conform.data import spelled
from rebut.conform.logs.source import Malformed, Source
from rebut.conform.traces import ANY_ACTION, Case, Sighting
from rebut.conform.translation import Translator
from rebut.model import types as ty

ACTION, PICKS = "mbt::actionTaken", "mbt::nondetPicks"
_NONE = {"tag": "None", "value": {"#tup": []}}


def read(source: Source, translator: Translator) -> Iterator[Case]:
    for number, (line, document) in enumerate(source.values(), 1):
        try:
            states = document.get("states") if isinstance(document, dict) else None
            if not (isinstance(states, list) and all(isinstance(state, dict) for state in states)):
                raise Malformed("An ITF trace is an object whose `states` is a list of objects.")
            source.check_trace(line, len(states))
            steps = [_sighting(state, not place, translator) for place, state in enumerate(states)]
            name = document.get("#meta", {}).get("id", f"trace {number}")
            yield Case(spelled(name), line, list(filter(None, steps)))
        except Malformed as fault:
            source.complain(line, fault)
        except (AttributeError, KeyError, OverflowError, TypeError, ValueError):
            source.complain(line, Malformed("This trace has a value that is not in ITF's encoding."))


def _sighting(state: dict[str, Any], first: bool, translator: Translator) -> Sighting | None:
    """A state that does not say which action led to it may follow from any."""
    mapping = translator.mapping
    fields = {name: _decoded(value) for name, value in state.items() if name != "#meta"}
    key = mapping.action or next((one for one in (ACTION, "action_taken") if one in fields), "")
    action = fields.pop(key, None) or state.get("#meta", {}).get("action") or ANY_ACTION
    action = "" if first else spelled(action.get("tag", action) if isinstance(action, dict) else action)
    picks = fields.pop(PICKS, None) or fields.pop("nondet_picks", None) or {}
    wanted = translator.argument_fields(action).items()
    args = {name: picks[field] for name, field in wanted if picks.get(field) is not None}
    names = {field: name for name, field in mapping.observed}
    observations = {names.get(field, field): value for field, value in fields.items()}
    return translator.sighting(action, None, args or None, observations)


def _decoded(value: Any) -> Any:
    match value:
        case list(items) | {"#set": list(items)} | {"#tup": list(items)}:
            return [_decoded(item) for item in items]
        case {"#bigint": digits}:
            return int(digits)
        case {"#map": list(pairs)}:
            return {spelled(_decoded(key)): _decoded(item) for key, item in pairs}
        case {"tag": "Some", "value": inner}:
            return _decoded(inner)
        case {"tag": str(tag), "value": unit} if unit in ({}, {"#tup": []}):
            return None if tag == "None" else tag
        case dict():
            return {key: _decoded(item) for key, item in value.items()}
    return value


def document(name: str, states: list[dict[str, Any]]) -> dict[str, Any]:
    return {
        "#meta": {"format": "ITF", "id": name},
        "vars": list(states[0]),
        "states": [{"#meta": {"index": index}, **state} for index, state in enumerate(states)],
    }


def picked(argument: Any) -> Any:
    """As Quint writes a choice, which a step may not have made."""
    value = {"#bigint": str(argument)} if type(argument) is int else argument
    return _NONE if argument is None else {"tag": "Some", "value": value}


def encoded(type_: ty.Type, cells: ty.Cells) -> Any:
    items = [encoded(*piece) for piece in ty.split(type_, cells)]
    match type_:
        case ty.Int():
            return {"#bigint": str(cells[0])}
        case ty.Optional():
            return {"tag": "Some", "value": items[1]} if cells[0] else _NONE
        case ty.Array(index):
            return {
                "#map": [
                    [encoded(index, key), item] for key, item in zip(ty.members(index), items, strict=True)
                ]
            }
        case ty.Set(element):
            return {
                "#set": [
                    encoded(element, key)
                    for key, held in zip(ty.members(element), cells, strict=True)
                    if held
                ]
            }
        case ty.Queue():
            return items[1 : 1 + cells[0]]
        case ty.Record(fields):
            return dict(zip((name for name, _ in fields), items, strict=True))
    return ty.to_data(type_, cells)
