"""The types of a machine's values, and how each lies in a row of integer cells.

Cells that are not in use, past the end of a queue or behind a `none`, hold their resting value, so two
values of one type are equal exactly when their cells are.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain, product
from math import prod
from typing import Any

from rebut.model.spelling import spell_duration, spell_name
from rebut.model.system import resting_value
from rebut.model.terms import INT_LIMIT

Cells = tuple[int, ...]


@dataclass(frozen=True)
class Bool:
    def __str__(self) -> str:
        return "bool"


@dataclass(frozen=True)
class Int:
    """With `bound`, going above `high` stops the search rather than being an error."""

    low: int = -INT_LIMIT
    high: int = INT_LIMIT
    bound: bool = False

    def __str__(self) -> str:
        return "int" if max(-self.low, self.high) >= INT_LIMIT else f"{self.low}..{self.high}"


@dataclass(frozen=True)
class Enum:
    names: tuple[str, ...]

    @cached_property
    def places(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.names)}

    def __str__(self) -> str:
        return f"{{{', '.join(map(spell_name, self.names))}}}"


@dataclass(frozen=True)
class Time:
    """A constant number of milliseconds."""

    def __str__(self) -> str:
        return "a duration"


@dataclass(frozen=True)
class Nothing:
    """What `none`, `{}` and `[]` hold. It has no values."""

    def __str__(self) -> str:
        return "nothing"


@dataclass(frozen=True)
class Optional:
    """A cell that says whether there is a value, then the value."""

    element: "Type"

    def __str__(self) -> str:
        return "none" if self.element == Nothing() else f"{self.element}?"


@dataclass(frozen=True)
class Array:
    index: "Type"
    element: "Type"

    def __str__(self) -> str:
        return f"array[{self.index}] of {self.element}"


@dataclass(frozen=True)
class Set:
    """A cell for each value that could be a member."""

    element: "Type"

    def __str__(self) -> str:
        return f"set of {self.element}"


@dataclass(frozen=True)
class Queue:
    """A cell for the length, then the items from the head."""

    capacity: int
    element: "Type"

    def __str__(self) -> str:
        return f"queue[{self.capacity}] of {self.element}"


@dataclass(frozen=True)
class Record:
    """Its fields are sorted by name."""

    fields: tuple[tuple[str, "Type"], ...]

    @cached_property
    def places(self) -> dict[str, tuple["Type", slice]]:
        """The type of each field, and the cells that hold it."""
        ends = accumulate(width(type_) for _, type_ in self.fields)
        pairs = zip(self.fields, ends, strict=True)
        return {name: (type_, slice(end - width(type_), end)) for (name, type_), end in pairs}

    def __str__(self) -> str:
        return f"record {{ {', '.join(f'{spell_name(name)}: {type_}' for name, type_ in self.fields)} }}"


Type = Bool | Int | Enum | Time | Nothing | Optional | Array | Set | Queue | Record

_COUNTLESS = 2**64


def components(type_: Type) -> list[Type]:
    """The types that lie one after another in a compound type."""
    match type_:
        case Optional(element):
            return [Bool(), element]
        case Array(index, element):
            return [element] * count(index)
        case Set(element):
            return [Bool()] * count(element)
        case Queue(capacity, element):
            return [Int(0, capacity), *[element] * capacity]
        case Record(fields):
            return [field for _, field in fields]
    return []


def ranges(type_: Type) -> list[tuple[int, int]]:
    """The least and greatest value of each cell."""
    match type_:
        case Bool():
            return [(0, 1)]
        case Int(low, high):
            return [(low, high)]
        case Enum(names):
            return [(0, len(names) - 1)]
        case Time():
            return [(0, INT_LIMIT)]
    return [cell for component in components(type_) for cell in ranges(component)]


def width(type_: Type) -> int:
    """How many cells a value takes, found without laying them out."""
    match type_:
        case Nothing():
            return 0
        case Optional(element):
            return 1 + width(element)
        case Array(index, element):
            return count(index) * width(element)
        case Set(element):
            return count(element)
        case Queue(capacity, element):
            return 1 + capacity * width(element)
        case Record(fields):
            return sum(width(field) for _, field in fields)
    return 1


def depth(type_: Type) -> int:
    match type_:
        case Optional(element) | Array(_, element) | Set(element) | Queue(_, element):
            return 1 + depth(element)
        case Record(fields):
            return 1 + max((depth(field) for _, field in fields), default=0)
    return 0


def count(type_: Type) -> int:
    """How many values a type has. Past 2^64 the answer is only "at least that"."""
    match type_:
        case Nothing():
            return 0
        case Optional(element):
            return 1 + count(element)
        case Array(index, element):
            return min(int(count(element) ** min(count(index), 64)), _COUNTLESS)
        case Set(element):
            return int(2 ** min(count(element), 64))
        case Queue(capacity, element):
            if (items := count(element)) == 1:
                return capacity + 1
            return min(sum(int(items**n) for n in range(min(capacity, 64) + 1)), _COUNTLESS)
        case Record(fields):
            return min(prod(count(field) for _, field in fields), _COUNTLESS)
    ((low, high),) = ranges(type_)
    return max(high - low + 1, 0)


def resting(type_: Type) -> Cells:
    return tuple(resting_value(low, high) for low, high in ranges(type_))


def members(type_: Type) -> Iterator[Cells]:
    """Every value of a type."""
    match type_:
        case Nothing():
            return
        case Optional(element):
            yield 0, *resting(element)
            yield from ((1, *cells) for cells in members(element))
        case Queue(capacity, element):
            for length in range(capacity + 1):
                for items in product(members(element), repeat=length):
                    yield length, *chain(*items), *resting(element) * (capacity - length)
        case Array() | Set() | Record():
            yield from (tuple(chain(*items)) for items in product(*map(members, components(type_))))
        case _:
            ((low, high),) = ranges(type_)
            yield from ((value,) for value in range(low, high + 1))


def split(type_: Type, cells: Sequence[Any]) -> list[tuple[Type, tuple[Any, ...]]]:
    """The components of a compound value, each with its own cells."""
    pieces, start = [], 0
    for component in components(type_):
        end = start + width(component)
        pieces.append((component, tuple(cells[start:end])))
        start = end
    return pieces


def to_data(type_: Type, cells: Cells) -> Any:
    """A value as JSON data."""
    items = [to_data(*piece) for piece in split(type_, cells)]
    match type_:
        case Bool():
            return bool(cells[0])
        case Int():
            return cells[0]
        case Enum(names):
            return names[cells[0]]
        case Time():
            return spell_duration(cells[0])
        case Optional():
            return items[1] if cells[0] else None
        case Array(index):
            return {show(index, key): item for key, item in zip(members(index), items, strict=True)}
        case Set(element):
            return [to_data(element, key) for key, held in zip(members(element), cells, strict=True) if held]
        case Queue():
            return items[1 : 1 + cells[0]]
        case Record(fields):
            return {name: item for (name, _), item in zip(fields, items, strict=True)}
    return None


def show(type_: Type, cells: Cells) -> str:
    text = show_data(to_data(type_, cells))
    return f"{{{text[1:-1]}}}" if isinstance(type_, Set) else text


def show_data(data: Any) -> str:
    """JSON data as the language would write it."""
    match data:
        case list() | tuple():
            return f"[{', '.join(map(show_data, data))}]"
        case dict():
            return f"{{{', '.join(f'{key}: {show_data(item)}' for key, item in data.items())}}}"
        case bool() | None:
            return str(data).lower()
    return str(data)
