"""Values that must be known before any search begins."""

from fractions import Fraction

from rebut.lang.machines import operators
from rebut.lang.machines.context import type_error, typed
from rebut.lang.machines.names import as_value
from rebut.lang.machines.scopes import Meaning
from rebut.model import expressions as e
from rebut.model import terms as t
from rebut.model.spelling import spell
from rebut.model.values import Value


def require_constant(found: Value, expr: e.Expr) -> Value:
    if found.constant is not None:
        return found
    parts = [part for cell in found.cells for part in t.subterms(cell)]
    failure = next((part.halt for part in parts if isinstance(part, t.Fail)), None)
    if failure and not any(isinstance(part, t.Slot | t.Local | t.Unknown) for part in parts):
        raise type_error(f"{failure.message}.", expr)
    raise type_error(f"`{spell(expr)}` must be constant here.", expr)


def as_number(found: Meaning, expr: e.Expr) -> Fraction:
    if not isinstance(found, Fraction):
        found = Fraction(whole(as_value(found, expr), expr))
    if found < 0:
        raise type_error(f"`{spell(expr)}` must not be negative.", expr)
    return found


def whole(found: Value, expr: e.Expr) -> int:
    with typed(expr):
        return t.interval(operators.as_integer(require_constant(found, expr)))[0]
