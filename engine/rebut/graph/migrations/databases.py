"""A few rows whose values are left open, and the search for values that make them valid."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

from rebut.explore.interpreter import evaluate
from rebut.graph.migrations.schemas import Column, Filling, Schema, Step, equal, held, is_there, matches
from rebut.model import terms as t
from rebut.model import types as ty
from rebut.model.programs import Memory
from rebut.model.stores import allocate
from rebut.model.system import resting_value
from rebut.model.terms import Term
from rebut.model.texts import TEXT, length
from rebut.model.values import Value
from rebut.solver.queries import Satisfiable, Undecided, Unsatisfiable, solve

DEPTHS = (0, 1, 3)  # how many references are followed from the first rows, in each attempt
MOST_ROWS = 48  # past which a reference is followed only to a store that has no row yet
_SMALL, _MOST_TIDYINGS = 9, 6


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

    Every real database that holds such rows meets the `conditions`, so what they rule out cannot happen.
    With the `closure`, the rows are a whole valid database. A store is in the schema that is `pinned`, or
    that of a seed, or else its latest.
    """

    def __init__(self, seeds: Sequence[Schema], pinned: Schema, depth: int) -> None:
        self.memory = Memory()
        self.rows: list[Row] = []
        self.conditions: list[Term] = []
        self._pinned = {schema.store: schema for schema in (*seeds, pinned)}
        self._loose: list[tuple[Row, Column, Column]] = []
        self.seeds = [self._add(schema, t.TRUE, 0) for schema in seeds]
        for row in self.rows:  # which grows meanwhile
            for column in row.schema.references:
                self._follow(row, column, depth)
        for a, b in combinations(self.rows, 2):
            self.conditions += self._uniqueness(a, b)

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
        self.conditions += (_given([present], row.term(check)) for check in schema.checks.values())
        return row

    def _follow(self, row: Row, column: Column, depth: int) -> None:
        if not (key := self.key_for(column)):
            return
        has_room = row.depth < depth and len(self.rows) < MOST_ROWS
        if has_room or (depth == DEPTHS[-1] and not self.rows_of(key.schema)):
            value = row.values[column.name]
            other = self._add(key.schema, t.conjoin([row.present, is_there(value)]), row.depth + 1)
            self.conditions.append(_given([other.present], matches(other.values[key.name], value)))
        else:
            self._loose.append((row, column, key))

    def _uniqueness(self, a: Row, b: Row) -> Iterator[Term]:
        """Seeds are different rows. Any other may be one that is there already."""
        for names in a.schema.keys.values() if a.schema is b.schema else ():
            clash = [a.present, b.present, *(matches(a.values[name], b.values[name]) for name in names)]
            alike = (equal(value, b.values[name]) for name, value in a.values.items())
            yield _given(clash, t.conjoin(alike) if b.depth else t.FALSE)


def _given(premises: list[Term], conclusion: Term) -> Term:
    return t.disjoin([t.negate(t.conjoin(premises)), conclusion])


def _well_formed(value: Value) -> Iterator[Term]:
    """Each value has one spelling in cells, so that equal values have equal cells."""
    inner = held(value)
    pairs = zip(inner.cells, ty.resting(inner.type), strict=True)
    rests = t.conjoin(t.apply("==", cell, resting) for cell, resting in pairs)
    if inner is not value:
        yield _given([t.negate(is_there(value))], rests)
    if inner.type == TEXT:
        yield _given([t.apply("==", length(inner).term, 0)], rests)


@dataclass(frozen=True)
class Found:
    database: Database
    cells: tuple[int, ...]


Wanted = Callable[[Database], Term]
"""A condition that never halts. If it is true of a database, it stays so when other rows are left out."""


def search(
    seeds: Sequence[Schema], pinned: Schema, wanted: Wanted, deadline: float | None
) -> Found | Undecided | None:
    """A valid database of which `wanted` is true, or None if there is none of any size."""
    for depth in DEPTHS:
        database = Database(seeds, pinned, depth)
        goal = wanted(database)
        if goal == t.FALSE or t.negate(goal) in database.conditions:
            return None
        conditions = [*database.conditions, goal]
        answer = solve(conditions, deadline)
        if isinstance(answer, Unsatisfiable):
            return None
        if database.closure:
            conditions += database.closure
            answer = solve(conditions, deadline)
        if isinstance(answer, Undecided):
            return answer
        if isinstance(answer, Satisfiable):
            return _confirmed(database, conditions, _tidied(answer, conditions, deadline))
    return Undecided(f"the limit of {DEPTHS[-1]} references in a chain")


def _tidied(answer: Satisfiable, conditions: list[Term], deadline: float | None) -> Satisfiable:
    """The same with small numbers, where they will do."""
    rests = {slot: resting_value(slot.low, slot.high) for slot in answer.values}
    if all(0 <= answer.values[slot] - rest <= _SMALL for slot, rest in rests.items()):
        return answer
    wishes = [
        t.conjoin([t.apply("<=", rest - below, slot), t.apply("<=", slot, rest + above)])
        for below, above in ((0, _SMALL), (_SMALL, 1000))
        for slot, rest in rests.items()
        if slot.high - slot.low > _SMALL
    ]
    for _ in range(_MOST_TIDYINGS):
        tidy = solve([*wishes, *conditions], deadline)
        if not isinstance(tidy, Unsatisfiable):
            return tidy if isinstance(tidy, Satisfiable) else answer
        del wishes[min(tidy.core)]
    return answer


def _confirmed(database: Database, conditions: list[Term], answer: Satisfiable) -> Found | Undecided:
    slots = database.memory.slots
    cells = tuple(answer.values.get(slot, resting_value(slot.low, slot.high)) for slot in slots)
    if all(evaluate(condition, cells) for condition in conditions):
        return Found(database, cells)
    return Undecided("a model that the interpreter rejected")
