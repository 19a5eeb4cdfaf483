"""Whether checks or `up` lines that were edited still say the same. In doubt, they do not."""

from rebut.graph.migrations.databases import Database, Row
from rebut.graph.migrations.schemas import Schema, Step, equal
from rebut.model import terms as t
from rebut.solver.queries import Unsatisfiable, solve

_WORK = 1_000_000


def same_checks(old: Schema, new: Schema, deadline: float | None) -> bool:
    if _types(old) != _types(new):
        return False
    return _accepts_no_more(old, new, deadline) and _accepts_no_more(new, old, deadline)


def same_effect(old: Step, new: Step, deadline: float | None) -> bool:
    """On every row that was valid."""
    if _types(old.before) != _types(new.before) or old.fillings.keys() != new.fillings.keys():
        return False
    database = Database([old.before], old.before, 0)
    was = database.seeds[0]
    now = Row(new.before, was.values)
    claims = []
    for name, first in old.fillings.items():
        second = new.fillings[name]
        if first.value.type != second.value.type:
            return False
        claims += [was.term(first.fits), now.term(second.fits)]
        claims.append(equal(was.value(first.value), now.value(second.value)))
    return _follows(t.conjoin(claims), database, deadline)


def _accepts_no_more(schema: Schema, other: Schema, deadline: float | None) -> bool:
    database = Database([schema], schema, 0)
    row = Row(other, database.seeds[0].values)
    return _follows(t.conjoin(map(row.term, other.checks.values())), database, deadline)


def _follows(claim: t.Term, database: Database, deadline: float | None) -> bool:
    return isinstance(solve(database.conditions, deadline, unmet=claim, work=_WORK), Unsatisfiable)


def _types(schema: Schema) -> dict[str, object]:
    return {name: column.value.type for name, column in schema.columns.items()}
