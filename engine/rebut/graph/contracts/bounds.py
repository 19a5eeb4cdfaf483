"""The shape of a clause: which quantities it bounds, from which side, and when."""

from collections.abc import Iterator
from dataclasses import dataclass

from rebut.model import terms as t

ABOVE, BELOW = 1, -1
_SIDES = {"<": (ABOVE,), "<=": (ABOVE,), ">": (BELOW,), ">=": (BELOW,), "==": (ABOVE, BELOW), "!=": ()}
_OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}


@dataclass(frozen=True, eq=False)
class Bound:
    """What `claim` says of one cell, `when` it applies. It has a `limit` if the cell stands alone."""

    when: t.Term
    claim: t.Term
    slot: t.Slot
    sides: tuple[int, ...]
    limit: t.Term | None = None


@dataclass(frozen=True)
class Reading:
    """The cells that one claim could be about, likeliest first. Those of its `premise` are a last resort."""

    bounds: list[Bound]
    premise: list[Bound]


def readings(term: t.Term, unless: tuple[t.Term, ...] = ()) -> Iterator[Reading]:
    """`a implies b and c` makes two claims. Alternatives for one quantity are a single one."""
    match term:
        case t.And(operands):
            for operand in operands:
                yield from readings(operand, unless)
        case t.Select(index, (otherwise, then)):
            yield from readings(then, (*unless, t.negate(index)))
            yield from readings(otherwise, (*unless, index))
        case t.Or(operands) if start := _start_of_claim(operands):
            yield from readings(t.disjoin(operands[start:]), (*unless, *operands[:start]))
        case _ if bounds := _bounds(term, unless):
            rests = ((one, (term, *unless[:n], *unless[n + 1 :])) for n, one in enumerate(unless))
            yield Reading(bounds, [bound for one, rest in rests for bound in _bounds(one, rest)])


def _start_of_claim(operands: tuple[t.Term, ...]) -> int:
    about = set(t.slots_read(operands[-1]))
    return max((n + 1 for n, one in enumerate(operands) if not about >= set(t.slots_read(one))), default=0)


def _bounds(claim: t.Term, unless: tuple[t.Term, ...]) -> list[Bound]:
    when = t.conjoin(map(t.negate, unless))
    if not (comparison := _as_comparison(claim)):
        return [Bound(when, claim, slot, (ABOVE, BELOW)) for slot in t.slots_read(claim)]
    operator, left, right = comparison
    is_periodic = any(isinstance(one, t.Apply) and one.operator == "%" for one in t.subterms(claim))
    sides = () if is_periodic and operator == "==" else _SIDES[operator]
    gap = {"<": -1, ">": 1}.get(operator, 0)
    found = []
    for sign, side, other in ((1, left, right), (-1, right, left)):
        limit = t.Apply("+", other, t.Const(sign * gap)) if gap else other
        for slot, slope in _slopes(side, sign):
            its = tuple(slope * one for one in sides)
            found.append(Bound(when, claim, slot, its, limit if side is slot else None))
    return sorted(found, key=lambda one: one.limit is None)


def _as_comparison(claim: t.Term) -> tuple[str, t.Term, t.Term] | None:
    match claim:
        case t.Slot():
            return ">=", claim, t.TRUE
        case t.Apply(operator, left, right) if operator in _SIDES:
            return operator, left, right
        case t.Not(operand) if inner := _as_comparison(operand):
            return _OPPOSITES[inner[0]], inner[1], inner[2]
    return None


def _slopes(term: t.Term, sign: int) -> Iterator[tuple[t.Slot, int]]:
    """Each cell, with whether the term rises or falls with it. Factors are taken to be positive."""
    if isinstance(term, t.Slot):
        yield term, sign
    elif isinstance(term, t.Apply) and term.operator in ("-", "//"):
        yield from _slopes(term.left, sign)
        yield from _slopes(term.right, -sign)
    else:
        for part in t.parts(term):
            yield from _slopes(part, sign)
