"""Numbers too large for a term, which would otherwise make a clause or a check silently false."""

from rebut.lang.machines.context import type_error
from rebut.model import terms as t
from rebut.model.expressions import Expr


def within_limits(term: t.Term, expr: Expr) -> t.Term:
    if t.Fail(t.TOO_LARGE) in t.subterms(term):
        raise type_error(
            "A number here is past 2^62.", expr, "Leave such a bound out, or count in a larger unit."
        )
    return term
