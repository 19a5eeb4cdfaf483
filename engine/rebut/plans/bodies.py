"""The statements that a machine's steps run, as they are written."""

from collections.abc import Collection
from dataclasses import replace

from rebut.model import declarations as d
from rebut.model import expressions as e
from rebut.plans.editing.addresses import addresses
from rebut.plans.versions import Declarations

Body = tuple[d.Statement, ...]
Step = d.Transition | d.Hook | d.Start | d.History


def bodies(behaviour: Declarations) -> dict[str, Step]:
    """Whatever may have a body, by its id."""
    return {one.id: one.declaration for one in addresses(behaviour) if isinstance(one.declaration, Step)}


def written_by(statement: e.Node) -> str | None:
    """The variable that an assignment or a mutation changes."""
    match statement:
        case d.Assignment(place) | d.Mutation(place):
            while isinstance(place, e.Index | e.Attribute | e.Call):
                place = place.function if isinstance(place, e.Call) else place.base
            return place.text if isinstance(place, e.Name) else None
    return None


def assigned(body: Body) -> list[str]:
    return list(dict.fromkeys(filter(None, map(written_by, e.walk(body)))))


def slice_of(body: Body, variables: Collection[str]) -> Body:
    """The statements that write `variables`, each inside the conditions and loops that it stands in."""
    kept: list[d.Statement] = []
    for statement in body:
        if isinstance(statement, d.If):
            then, otherwise = slice_of(statement.then, variables), slice_of(statement.otherwise, variables)
            if then or otherwise:
                kept += then if then == otherwise else [replace(statement, then=then, otherwise=otherwise)]
        elif isinstance(statement, d.For):
            if inner := slice_of(statement.body, variables):
                kept.append(replace(statement, body=inner))
        elif written_by(statement) in variables:
            kept.append(_spelt_out(statement))
    return tuple(kept)


def _spelt_out(statement: d.Statement) -> d.Statement:
    if not isinstance(statement, d.Assignment) or statement.operator == "=":
        return statement
    value = e.Binary(statement.operator[0], statement.target, statement.value, span=statement.span)
    return replace(statement, value=value, operator="=")
