"""A few rows whose values are left open, and what makes them valid."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Literal

from rebut.graph.elements import Element
from rebut.graph.migrations.schemas import Column, Filling, Schema, Step, equal, held, is_there, matches
from rebut.model import terms as t
from rebut.model.programs import Memory
from rebut.model.stores import allocate
from rebut.model.system import resting_value
from rebut.model.terms import Term
from rebut.model.texts import TEXT, length
from rebut.model.values import Value

MOST_ROWS = 48

Source = tuple[Element, Literal["check", "unique", "references"]]
"""A constraint or a field, and what it demands."""


@dataclass(frozen=True, eq=False)
class Row:
    """It is `present` unless the reference that leads to it is `none`."""

    schema: Schema
    values: dict[str, Value]
    present: Term = t.TRUE
    depth: int = 0

    @cached_property
    def _cells(self) -> dict[t.Slot | t.Local, Term]:
        pairs = ((self.schema.columns[name].value, value) for name, value in self.values.items())
        cells = (pair for own, value in pairs for pair in zip(own.cells, value.cells, strict=True))
        return {slot: cell for slot, cell in cells if isinstance(slot, t.Slot)}

    def term(self, term: Term) -> Term:
        """What a term of its schema says of this row."""
        return t.substitute(term, self._cells)

    def value(self, value: Value) -> Value:
        return Value(value.type, tuple(map(self.term, value.cells)))

    def fillings(self, step: Step) -> dict[str, Filling]:
        """Those that read only what this row has, in the order of their columns."""
        found = ((name, step.fillings[name]) for name in step.after.columns if name in step.fillings)
        return {name: one for name, one in found if self.values.keys() >= set(one.reads)}

    def after(self, step: Step) -> "Row":
        """A value of it halts where its filling does not fit."""
        values = {name: self.value(filling.value) for name, filling in self.fillings(step).items()}
        return Row(step.after, values, self.present, self.depth)


class Database:
    """A row for each of the `seeds`, and the rows that references lead to, as far as `depth`.
    Unless that is 0, every store that they lead to has a row, however far away or many they are.

    Every real database that holds such rows meets the `conditions`, so what they rule out cannot happen.
    With the `closure`, the rows are a whole valid database. A store is in the schema that is `pinned`, or
    that of a seed, or else its latest.
    """

    def __init__(self, seeds: Sequence[Schema], pinned: Schema, depth: int) -> None:
        self.memory = Memory()
        self.rows: list[Row] = []
        self.conditions: list[Term] = []
        self.sources: dict[Source, list[int]] = {}  # of those conditions that a design declares
        self._pinned = {schema.store: schema for schema in (*seeds, pinned)}
        self._loose: list[tuple[Row, Column, Column]] = []
        self.seeds = [self._add(schema, t.TRUE, 0) for schema in seeds]
        for row in self.rows:  # which grows meanwhile
            for column in row.schema.references:
                self._follow(row, column, depth)
        for a, b in combinations(self.rows, 2):
            self._keep_apart(a, b)

    def key_for(self, column: Column) -> Column | None:
        assert column.target
        store = column.target.schema.store
        schemas = [self._pinned[store]] if store in self._pinned else column.target.schema.history[::-1]
        return next(filter(None, map(column.key_in, schemas)), None)

    def rows_of(self, schema: Schema) -> list[Row]:
        return [row for row in self.rows if row.schema is schema]

    def holds(self, key: Column, value: Value) -> Term:
        rows = self.rows_of(key.schema)
        return t.disjoin(t.conjoin([row.present, matches(row.values[key.name], value)]) for row in rows)

    @cached_property
    def closure(self) -> list[Term]:
        """That each reference which was not followed is met by one of the rows."""
        loose = ((row.present, row.values[column.name], key) for row, column, key in self._loose)
        return [_given([present, is_there(value)], self.holds(key, value)) for present, value, key in loose]

    def _add(self, schema: Schema, present: Term, depth: int) -> Row:
        values = {name: allocate(self.memory, name, one.value.type) for name, one in schema.columns.items()}
        self.rows.append(row := Row(schema, values, present, depth))
        self.conditions += (term for value in values.values() for term in _well_formed(value))
        for element, check in schema.checks.items():
            self._demand((element, "check"), _given([present], row.term(check)))
        return row

    def _demand(self, source: Source, condition: Term) -> None:
        self.sources.setdefault(source, []).append(len(self.conditions))
        self.conditions.append(condition)

    def _follow(self, row: Row, column: Column, depth: int) -> None:
        if not (key := self.key_for(column)):
            return
        has_room = row.depth < depth and len(self.rows) < MOST_ROWS
        if has_room or (depth and not self.rows_of(key.schema)):
            value = row.values[column.name]
            other = self._add(key.schema, t.conjoin([row.present, is_there(value)]), row.depth + 1)
            is_named = matches(other.values[key.name], value)
            self._demand((column.element, "references"), _given([other.present], is_named))
        else:
            self._loose.append((row, column, key))

    def _keep_apart(self, a: Row, b: Row) -> None:
        """Seeds are different rows. Any other may be one that is there already."""
        for element, names in a.schema.keys.items() if a.schema is b.schema else ():
            clash = [a.present, b.present, *(matches(a.values[name], b.values[name]) for name in names)]
            alike = (equal(value, b.values[name]) for name, value in a.values.items())
            self._demand((element, "unique"), _given(clash, t.conjoin(alike) if b.depth else t.FALSE))


def _given(premises: list[Term], conclusion: Term) -> Term:
    return t.disjoin([t.negate(t.conjoin(premises)), conclusion])


def _well_formed(value: Value) -> Iterator[Term]:
    """Each value has one spelling in cells, so that equal values have equal cells."""
    inner = held(value)
    if inner is not value:
        yield t.Or((is_there(value), _rests(inner)))
    if inner.type == TEXT:
        yield t.Or((t.Apply(">", length(inner).term, t.Const(0)), _rests(inner)))


def _rests(value: Value) -> Term:
    slots = (cell for cell in value.cells if isinstance(cell, t.Slot))
    return t.And(tuple(t.Apply("==", one, t.Const(resting_value(one.low, one.high))) for one in slots))
