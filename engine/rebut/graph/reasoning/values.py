"""What a formula may be worth in a graph that is not known yet.

A set, a list and a single value are all a tuple of options. A single value is the one option whose guard
holds, and is `none` if there is no such option.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from rebut.model import logic as f
from rebut.model.logic import Formula, Node

BOOL, INT, TEXT, NONE = "bool", "int", "text", "none"
"""The sorts of what is no element. Text is numbered, and the empty text is 0."""


class Inexpressible(Exception):
    """Its message names what the translation has no form for."""


class Option(NamedTuple):
    """`code` tells it from others of its sort. With variables to range `over`, it stands for many.

    An item of a list has the `binding` that gave it, since equal items there count twice.
    """

    guard: Formula
    sort: str
    code: Formula
    over: tuple[Node, ...] = ()
    binding: tuple[tuple[str, Formula], ...] = ()

    @property
    def identity(self) -> tuple[tuple[str, Formula], ...]:
        return self.binding or ((self.sort, self.code),)

    @property
    def alone(self) -> "Value":
        """The value of a variable that is bound to it."""
        return () if self.sort == NONE else (Option(True, self.sort, self.code),)

    def given(self, guard: Formula, over: tuple[Node, ...] = ()) -> "Option":
        return self._replace(guard=f.both(guard, self.guard), over=(*over, *self.over))

    def renamed(self, rename: f.Renaming) -> "Option":
        binding = tuple((sort, rename(code)) for sort, code in self.binding)
        return Option(rename(self.guard), self.sort, rename(self.code), self.over, binding)


Value = tuple[Option, ...]


def single(sort: str, code: Formula, guard: Formula = True) -> Value:
    return () if guard is False else (Option(guard, sort, code),)


def guarded(guard: Formula, value: Value) -> Value:
    return () if guard is False else tuple(option.given(guard) for option in value)


def merged(options: Iterable[Option]) -> Value:
    guards: dict[Option, list[Formula]] = {}
    for option in options:
        if option.guard is not False:
            guards.setdefault(option._replace(guard=True), []).append(option.guard)
    return tuple(option._replace(guard=f.some(ways)) for option, ways in guards.items())


def as_set(items: Value) -> Value:
    return merged(one._replace(binding=()) for one in items if one.sort != NONE)


def each(value: Value) -> Iterator[Option]:
    """The options, with variables that no other quantifier has."""
    for option in value:
        if option.over:
            rename = f.Renaming(option.over)
            yield option.renamed(rename)._replace(over=rename.fresh)
        else:
            yield option


def any_of(value: Value, test: Callable[[Option], Formula] = lambda _: True) -> Formula:
    return f.some(f.exists(one.over, f.both(test(one), one.guard)) for one in each(value))


def all_of(value: Value, test: Callable[[Option], Formula]) -> Formula:
    return f.negate(any_of(value, lambda one: f.negate(test(one))))


def gathered(value: Value, step: Callable[[Option], Value]) -> Value:
    return merged(found.given(one.guard, one.over) for one in each(value) for found in each(step(one)))


def or_none(value: Value) -> Value:
    """A single value, with `none` as an option of its own."""
    return value + single(NONE, 0, f.negate(any_of(value)))


def identical(a: Option, b: Option) -> Formula:
    if [sort for sort, _ in a.identity] != [sort for sort, _ in b.identity]:
        return False
    return f.every(f.equal(x, y) for (_, x), (_, y) in zip(a.identity, b.identity, strict=True))


def holding(value: Value, item: Option) -> Formula:
    return any_of(value, lambda one: identical(one, item))


def distinct(value: Value) -> Value:
    """Options without variables, each left out where an earlier one is the same."""
    return tuple(one.given(f.negate(holding(value[:index], one))) for index, one in enumerate(value))


def numeric(option: Option) -> Formula:
    return f.choose(option.code, 1, 0) if option.sort == BOOL else option.code


def number_of(value: Value) -> Formula:
    """Of a single number. It means nothing where that is `none`."""
    number = numeric(value[-1]) if value else 0
    for option in value[:-1]:
        number = f.choose(option.guard, numeric(option), number)
    return number


def aggregate(word: str, items: Value) -> Formula:
    """`len`, `sum`, `min` or `max` of options without variables."""
    if word in ("len", "sum"):
        total: Formula = 0
        for one in distinct(items):
            total = f.apply("+", total, f.choose(one.guard, 1 if word == "len" else numeric(one), 0))
        return total
    best = number_of(items)
    for one in items:
        is_better = f.apply("<" if word == "min" else ">", numeric(one), best)
        best = f.choose(f.both(one.guard, is_better), numeric(one), best)
    return best
