"""The search for a valid database with some fault. The interpreter has the last word on every one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import count

from rebut.explore.interpreter import evaluate
from rebut.graph.migrations.databases import Database, Source
from rebut.graph.migrations.schemas import Schema
from rebut.model import terms as t
from rebut.model.system import resting_value
from rebut.model.terms import Term
from rebut.solver.queries import Satisfiable, Undecided, Unsatisfiable, minimal_core, solve

DEPTHS = (0, 1, 3)  # how many references are followed from the first rows, in each attempt
MOST_WORK = 4_000_000  # for one question, of which a design asks many
_MOST_ROUNDS = 8  # before the solver is given every condition
_SMALL, _MODEST = 9, 1000

# A patch asks much the same of its base, its result and each repair.
_solve = lru_cache(512)(partial(solve, work=MOST_WORK))
_database = lru_cache(len(DEPTHS))(Database)  # a rule asks about each field of one schema in turn

Wanted = Callable[[Database], Term]
"""A condition that never halts. If it is true of a database, it stays so when other rows are left out."""


@dataclass(frozen=True)
class Found:
    database: Database
    cells: tuple[int, ...]


def search(
    seeds: Sequence[Schema], pinned: Schema, wanted: Wanted, deadline: float | None
) -> Found | Undecided | None:
    """A valid database of which `wanted` is true, or None if there is none of any size."""
    for depth in DEPTHS:
        database = _database(tuple(seeds), pinned, depth)
        goal = wanted(database)
        if goal == t.FALSE or t.negate(goal) in database.conditions:
            return None
        found = _satisfy(database, goal, database.conditions, deadline)
        if not isinstance(found, Found) or not database.closure:
            return found
        if found := _satisfy(database, goal, [*database.conditions, *database.closure], deadline):
            return found
    return Undecided(f"the limit of {DEPTHS[-1]} references in a chain")


def is_trivial(seeds: Sequence[Schema], pinned: Schema, wanted: Wanted) -> bool:
    """Whether it is false on its face, as of a column that is copied into the same type."""
    return wanted(_database(tuple(seeds), pinned, 0)) == t.FALSE


def sources(seeds: Sequence[Schema], pinned: Schema) -> list[Source]:
    """All that a search could rest on."""
    return list(_database(tuple(seeds), pinned, DEPTHS[-1]).sources)


def needed(seeds: Sequence[Schema], pinned: Schema, wanted: Wanted, deadline: float | None) -> list[Source]:
    """Those that suffice for a search to find nothing."""
    for depth in DEPTHS:
        database = _database(tuple(seeds), pinned, depth)
        conditions, places = database.conditions, database.sources
        declared = {position for positions in places.values() for position in positions}
        rest = (one for position, one in enumerate(conditions) if position not in declared)
        groups = [t.conjoin(conditions[position] for position in ones) for ones in places.values()]
        fault = t.conjoin([*rest, wanted(database)])
        answer = minimal_core(groups, deadline, unmet=t.negate(fault), work=MOST_WORK)
        if isinstance(answer, Unsatisfiable):
            return [source for position, source in enumerate(places) if position in answer.core]
    return sources(seeds, pinned)


def _satisfy(
    database: Database, goal: Term, conditions: list[Term], deadline: float | None
) -> Found | Undecided | None:
    """Most fields of a wide row do not matter, so a condition goes to the solver only once it is broken."""
    slots, conditions = database.memory.slots, [goal, *conditions]
    if t.FALSE in conditions:
        return None
    given: dict[int, Term] = {}
    values: dict[t.Slot, int] = {}
    for done in count():
        cells = tuple(values.get(slot, resting_value(slot.low, slot.high)) for slot in slots)
        broken = {n: one for n, one in enumerate(conditions) if not evaluate(one, cells)}
        if not broken:
            return Found(database, cells)
        if not given.keys().isdisjoint(broken):
            break
        given |= broken if done < _MOST_ROUNDS else dict(enumerate(conditions))
        given |= _beside(goal, conditions)
        answer = _solve(tuple(given.values()), deadline)
        if not isinstance(answer, Satisfiable):
            return answer if isinstance(answer, Undecided) else None
        values = _tidied(answer, list(given.values()), deadline).values
    return Undecided("a model that the interpreter rejected")


def _beside(goal: Term, conditions: list[Term]) -> dict[int, Term]:
    """Those about the goal's own slots alone, which are likely to settle it at once."""
    slots = set(t.slots_read(goal))
    return {n: one for n, one in enumerate(conditions) if slots and slots.issuperset(t.slots_read(one))}


def _tidied(answer: Satisfiable, conditions: list[Term], deadline: float | None) -> Satisfiable:
    """The same with small numbers, where they will do."""
    rests = {slot: resting_value(slot.low, slot.high) for slot in answer.values}
    if all(abs(answer.values[slot] - rest) <= _MODEST for slot, rest in rests.items()):
        return answer
    wishes = [
        t.conjoin([t.apply("<=", rest - reach, slot), t.apply("<=", slot, rest + reach)])
        for reach in (_SMALL, _MODEST)
        for slot, rest in rests.items()
    ]
    for _ in range(_MOST_ROUNDS):
        tidy = _solve((*wishes, *conditions), deadline)
        if not isinstance(tidy, Unsatisfiable):
            return tidy if isinstance(tidy, Satisfiable) else answer
        del wishes[min(tidy.core)]
    return answer
