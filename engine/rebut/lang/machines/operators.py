"""Arithmetic and comparison, by the types of the operands."""

from fractions import Fraction

from rebut.model import terms as t
from rebut.model import types as ty
from rebut.model import values as v
from rebut.model.terms import Term
from rebut.model.values import Mismatch, Site, Value

MAX_DECIMAL_DIGITS = 100


def as_integer(value: Value) -> Term:
    """A truth counts as 0 or 1, as in Python."""
    if not isinstance(value.type, ty.Int | ty.Bool):
        raise Mismatch(f"Expected a number, but this is {value.type}.")
    return value.term


def arithmetic(operator: str, a: Value, b: Value, divisor: Site) -> Value:
    if isinstance(a.type, ty.Set) and isinstance(b.type, ty.Set) and operator in ("|", "&", "-", "+"):
        return v.combine_sets(operator, a, b)
    if operator in ("|", "&"):
        raise Mismatch(
            f"`{operator}` joins sets. Between conditions, write `{'or' if operator == '|' else 'and'}`."
        )
    if ty.Time() in (a.type, b.type):
        return _duration(operator, a, b, divisor)
    left, right = as_integer(a), as_integer(b)
    low, high = t.interval(right)
    if operator not in ("//", "%") or not low <= 0 <= high:
        return v.integer(t.apply(operator, left, right))
    if t.is_doubtful(right):
        raise Mismatch("A divisor that may be zero cannot rest on `unknown`. Decide it in an `if` first.")
    by_zero = t.Fail(divisor.error("is zero, and is used as a divisor"))
    return v.integer(
        by_zero if low == high else t.ite(t.apply("==", right, 0), by_zero, t.apply(operator, left, right))
    )


def _duration(operator: str, a: Value, b: Value, divisor: Site) -> Value:
    scales = a.type != b.type and (operator == "*" or (operator == "//" and a.type == ty.Time()))
    if not scales and not (a.type == b.type and operator in ("+", "-")):
        raise Mismatch("Durations can be added, subtracted, and scaled by a whole number.")
    left, right = (v.integer(side.term) if side.type == ty.Time() else side for side in (a, b))
    return Value(ty.Time(), arithmetic(operator, left, right, divisor).cells)


def decimal_arithmetic(operator: str, a: Fraction, b: Fraction) -> Fraction:
    if operator not in ("+", "-", "*"):
        raise Mismatch("Decimals can be added, subtracted and multiplied.")
    result = a * b if operator == "*" else a + b if operator == "+" else a - b
    if max(abs(result.numerator), result.denominator) >= 10**MAX_DECIMAL_DIGITS:
        raise v.TooLarge(f"This decimal grows past the limit of {MAX_DECIMAL_DIGITS} digits.")
    return result


def compare(operator: str, a: Value, b: Value) -> Term:
    if operator in ("==", "!="):
        return v.equal(a, b) if operator == "==" else t.negate(v.equal(a, b))
    if isinstance(a.type, ty.Set) and isinstance(b.type, ty.Set):
        smaller, larger = (a, b) if "<" in operator else (b, a)
        subset = t.negate(t.disjoin(v.combine_sets("-", smaller, larger).cells))
        return subset if "=" in operator else t.conjoin([subset, t.negate(v.equal(a, b))])
    if a.type == b.type == ty.Time():
        return t.apply(operator, a.term, b.term)
    if ty.Time() in (a.type, b.type):
        raise Mismatch("A duration compares only with a duration. Give both sides a unit, or neither.")
    return t.apply(operator, as_integer(a), as_integer(b))
