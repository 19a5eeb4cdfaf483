"""From logged data to the cells of a variable. Text stands for what it spells, as it must in a CSV file."""

import json
import re
from contextlib import suppress
from fractions import Fraction
from typing import Any

from rebut.model import types as ty
from rebut.model.terms import Slot
from rebut.model.values import Value

Cells = tuple[tuple[int, int], ...]
"""Slots by their index, each with a value."""

_WHOLE = re.compile(r"([+-]?\d{1,30})(\.00?)?")  # 1.000 may be a thousand
_SCIENTIFIC = re.compile(r"[+-]?\d([.,]\d{1,30})?[eE]\+?\d\d?")
_TRUTHS = {"true": True, "t": True, "1": True, "false": False, "f": False, "0": False}


class _Misfit(Exception):
    pass


def spelled(data: Any) -> str:
    return ty.show_data(int(data) if isinstance(data, float) and data.is_integer() else data)


def whole_number(data: Any) -> int | None:
    text = spelled(data).strip()
    if digits := _WHOLE.fullmatch(text):
        return int(digits[1])
    if _SCIENTIFIC.fullmatch(text) and (number := Fraction(text.replace(",", "."))).denominator == 1:
        return int(number)
    return None


def truth(text: str) -> bool | None:
    """Spreadsheets write `TRUE`, PostgreSQL `t` and SQLite `1`."""
    return _TRUTHS.get(text.strip().lower())


def cells_of(variable: Value, data: Any) -> Cells | None:
    """None if `data` is no value of the variable's type. An object may leave out some of its keys."""
    try:
        values = _encode(variable.type, data)
    except _Misfit:
        return None
    pairs = zip(variable.cells, values, strict=True)
    return tuple((cell.index, value) for cell, value in pairs if isinstance(cell, Slot) and value is not None)


def _encode(type_: ty.Type, data: Any) -> list[int | None]:
    text = spelled(data).strip()
    match type_:
        case ty.Bool() if isinstance(data, bool | str) and (is_true := truth(text)) is not None:
            return [int(is_true)]
        case ty.Int(low, high) if (number := whole_number(data)) is not None and low <= number <= high:
            return [number]
        case ty.Enum(names) if text in names:
            return [names.index(text)]
        case ty.Optional(element):
            if data is not None:
                with suppress(_Misfit):
                    return [1, *_encode(element, data)]
            if text.lower() in ("none", "null"):
                return list(ty.resting(type_))
        case ty.Array() | ty.Record() | ty.Set() | ty.Queue():
            with suppress(ValueError):
                return _encode_compound(type_, json.loads(data) if isinstance(data, str) else data)
    raise _Misfit


def _encode_compound(type_: ty.Type, data: Any) -> list[int | None]:
    match type_, data:
        case ty.Array(index, element), list() if len(data) == ty.count(index):
            return [cell for item in data for cell in _encode(element, item)]
        case ty.Array(index, element), dict():
            return _encode_keyed({ty.show(index, key): element for key in ty.members(index)}, data)
        case ty.Record(fields), dict():
            return _encode_keyed(dict(fields), data)
        case ty.Set(element), list():
            held = {tuple(_encode(element, item)) for item in data}
            if not any(None in member for member in held):
                return [int(member in held) for member in ty.members(element)]
        case ty.Queue(capacity, element), list() if len(data) <= capacity:
            items = [cell for item in data for cell in _encode(element, item)]
            return [len(data), *items, *ty.resting(element) * (capacity - len(data))]
    raise _Misfit


def _encode_keyed(types: dict[str, ty.Type], data: dict[str, Any]) -> list[int | None]:
    if data.keys() - types.keys():
        raise _Misfit
    cells: list[int | None] = []
    for key, type_ in types.items():
        cells += _encode(type_, data[key]) if key in data else [None] * ty.width(type_)
    return cells
