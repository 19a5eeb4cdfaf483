"""Schemas and migrations once they are typed. Their terms read the slots of one row of one schema."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from rebut.graph.elements import Element
from rebut.graph.migrations.logic import defined, normalised
from rebut.model import terms as t
from rebut.model import types as ty
from rebut.model import values as v
from rebut.model.terms import Term
from rebut.model.values import Value

TYPED = "(typed)"
"""The key in an element's `values` for its `Schema`, `Column` or `Migration`. It is no attribute."""


@dataclass(eq=False)
class Column:
    """`origin` and `heir` are the same column, under whatever name, in the schemas before and after."""

    element: Element
    schema: "Schema"
    value: Value
    target: "Column | None" = None
    origin: "Column | None" = None
    heir: "Column | None" = None

    @property
    def name(self) -> str:
        return self.element.name

    def is_like(self, other: "Column") -> bool:
        """Whether their values can be compared."""
        return type(held(self.value).type) is type(held(other.value).type)

    def lineage(self) -> Iterator["Column"]:
        column: Column | None = self
        while column and column.origin:
            column = column.origin
        while column:
            yield column
            column = column.heir

    def key_in(self, schema: "Schema") -> "Column | None":
        """The column that it references, in one of the schemas of the store that it references."""
        if not self.target or self.target.schema.store is not schema.store:
            return None
        if (namesake := schema.columns.get(self.target.name)) and namesake.is_like(self):
            return namesake
        return next((one for one in self.target.lineage() if one.schema is schema), None)


@dataclass(eq=False)
class Schema:
    """`element` is a version, or for the latest schema the store. `history` has all of them, oldest first."""

    element: Element
    store: Element
    history: list["Schema"]
    columns: dict[str, Column] = field(default_factory=dict)
    checks: dict[Element, Term] = field(default_factory=dict)
    keys: dict[Element, tuple[str, ...]] = field(default_factory=dict)

    @property
    def is_latest(self) -> bool:
        return self.element is self.store

    @property
    def references(self) -> list[Column]:
        return [column for column in self.columns.values() if column.target]

    def portable(self, term: Term) -> Term:
        """The same, by the names of its columns alone, and so equal in a schema with other columns."""
        places: dict[t.Slot | t.Local, Term] = {
            slot: t.Slot(position, 0, 0, name)
            for name in columns_read(term)
            for position, slot in enumerate(self.columns[name].value.cells)
            if isinstance(slot, t.Slot)
        }
        return t.substitute(term, places)


@dataclass(frozen=True)
class Filling:
    """What is `given` to a column, and that as a `value` of its type, which halts unless it `fits`."""

    given: Value
    value: Value

    @classmethod
    def of(cls, given: Value, column: Column) -> "Filling":
        """Raises `Mismatch` if no value could fit."""
        both = given, v.coerce(given, column.value.type, v.Site(column.name))
        return cls(*(Value(one.type, tuple(map(normalised, one.cells))) for one in both))

    @cached_property
    def fits(self) -> Term:
        return defined(self.value.cells)

    @cached_property
    def reads(self) -> list[str]:
        return columns_read(*self.given.cells)


@dataclass(frozen=True, eq=False)
class Step:
    """Makes a row of one schema from a row of another. It may leave some columns without a filling."""

    before: Schema
    after: Schema
    fillings: dict[str, Filling]

    def source_of(self, column: Column | None) -> Column | None:
        """The old column whose value a new one is given, untouched."""
        given = self.fillings[column.name].given if column and column.name in self.fillings else None
        return next((one for one in self.before.columns.values() if one.value == given), None)


@dataclass(frozen=True)
class Migration:
    up: Step
    down: Step

    @property
    def reverse(self) -> Step:
        """Reads a new row as an old one. A column that is still there is copied, whatever `down` says."""
        fillings = dict(self.down.fillings)
        for name, column in self.up.before.columns.items():
            if column.heir and (filling := copied(column.heir, column)):
                fillings[name] = filling
        return Step(self.up.after, self.up.before, fillings)


def copied(source: Column, column: Column) -> Filling | None:
    try:
        return Filling.of(source.value, column)
    except v.Mismatch:
        return None


def held(value: Value) -> Value:
    """What an optional holds, which is its resting value if it is `none`. Any other value as it is."""
    return value.parts[1] if isinstance(value.type, ty.Optional) else value


def is_there(value: Value) -> Term:
    return value.term if isinstance(value.type, ty.Optional) else t.TRUE


def equal(a: Value, b: Value) -> Term:
    both = v.unify(a.type, b.type)
    pairs = zip(v.coerce(a, both).cells, v.coerce(b, both).cells, strict=True)
    return t.conjoin(t.Apply("==", left, right) for left, right in pairs if left != right)


def matches(a: Value, b: Value) -> Term:
    """Keys and references take `none` to equal nothing."""
    return t.conjoin([is_there(a), is_there(b), equal(held(a), held(b))])


def columns_read(*terms: Term) -> list[str]:
    return list(dict.fromkeys(slot.variable for term in terms for slot in t.slots_read(term)))
