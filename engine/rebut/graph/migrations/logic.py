"""Terms that may halt, turned into conditions that never do."""

from rebut.model import terms as t
from rebut.model.marks import Halt
from rebut.model.terms import Const, Term

_NULL, _ERROR = Halt("range", "is none"), Halt("range", "has no value")
_FINE, _MET_NULL, _MET_ERROR = Const(0), Const(1), Const(2)
_NO, _MAYBE, _YES = Const(0), Const(1), Const(2)


def normalised(term: Term) -> Term:
    """An `int` never overflows, and a halt has no place: what says the same is equal wherever it stands."""
    match term:
        case t.Fail(halt):
            return t.Fail(_NULL if halt.message.endswith(_NULL.message) else _ERROR)
        case t.Within(inner, low, high):
            is_unbounded = (low, high) == (-t.INT_LIMIT, t.INT_LIMIT)
            return normalised(inner) if is_unbounded else t.Within(normalised(inner), low, high, _ERROR)
    return t.with_parts(term, tuple(map(normalised, t.parts(term))))


def defined(terms: tuple[Term, ...]) -> Term:
    return t.conjoin(t.apply("==", _ending(term), _FINE) for term in terms)


def accepts(check: Term) -> Term:
    """As in SQL, a check lets a row in if `none` leaves it undecided, and not if it divides by zero."""
    if not t.can_halt(check):
        return check
    return t.conjoin([t.apply("!=", _ending(check), _MET_ERROR), t.apply("!=", _truth(check), _NO)])


def _truth(term: Term) -> Term:
    """Kleene's three values."""
    match term:
        case t.And(operands) | t.Or(operands):
            return t.fold("min" if isinstance(term, t.And) else "max", [_truth(one) for one in operands])
        case t.Not(operand):
            return t.apply("-", _YES, _truth(operand))
    return t.ite(defined((term,)), t.ite(term, _YES, _NO), _MAYBE)


def _ending(term: Term) -> Term:
    """How its evaluation ends."""
    if not t.can_halt(term):
        return _FINE
    match term:
        case t.Fail(halt):
            return _MET_NULL if halt == _NULL else _MET_ERROR
        case t.Within(inner, low, high):
            inside = t.conjoin([t.Apply("<=", Const(low), inner), t.Apply("<=", inner, Const(high))])
            return _after(inner, t.ite(inside, _FINE, _MET_ERROR))
        case t.Select(index, options):
            return _after(index, t.select(index, [_ending(option) for option in options]))
        case t.And(operands) | t.Or(operands) if operands[1:]:
            middle = len(operands) // 2  # in halves, so that a long one stays shallow
            first, rest = type(term)(operands[:middle]), type(term)(operands[middle:])
            goes_on = first if isinstance(term, t.And) else t.Not(first)
            return _after(first, t.ite(goes_on, _ending(rest), _FINE))
        case t.Apply(_, left, right):
            return _after(left, _ending(right))
    return _ending(t.parts(term)[0])


def _after(first: Term, then: Term) -> Term:
    return t.select(_ending(first), (then, _MET_NULL, _MET_ERROR))
