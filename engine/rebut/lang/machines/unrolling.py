"""Lists the values of a type or a set, within the limits on expansion."""

from itertools import islice

from rebut.lang.machines.context import Context
from rebut.lang.machines.work import MAX_EXPRESSION
from rebut.model import expressions as e
from rebut.model import terms as t
from rebut.model import types as ty
from rebut.model import values as v
from rebut.model.terms import Term
from rebut.model.values import Value
from rebut.report.refusals import Refusal


def listable(type_: ty.Type, node: e.Node) -> ty.Type:
    if ty.count(type_) > v.MAX_CELLS:
        message = f"Cannot go through {type_}: the limit is {v.MAX_CELLS:,} values."
        raise Refusal.of("input.limit", message, node.span, "Use a smaller range.")
    return type_


def members(cx: Context, type_: ty.Type, node: e.Node) -> list[Value]:
    cx.scope.work.build(ty.count(listable(type_, node)) * ty.width(type_), node.span)
    return v.members(type_)


def distinct(cx: Context, found: list[tuple[Value, Term]], node: e.Node) -> list[tuple[Value, Term]]:
    """Each item counts only where no earlier one equals it."""
    element = v.common_type(item for item, _ in found)
    items = [(v.coerce(item, element), there) for item, there in found]
    if len({item.constant for item, _ in items} - {None}) == len(items):
        return found
    cx.scope.work.build_expression(len(items) ** 2, node.span)
    return [
        (
            item,
            t.conjoin([there, *(t.negate(t.conjoin([was, v.equal(item, seen)])) for seen, was in items[:n])]),
        )
        for n, (item, there) in enumerate(items)
    ]


def terms_in(found: Value) -> int:
    """A term that is shared counts at each use, as it does for the engines."""
    terms = (term for cell in found.cells for term in t.subterms(cell))
    return len(list(islice(terms, MAX_EXPRESSION + 1)))
