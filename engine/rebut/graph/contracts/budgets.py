"""Guarantees that are not taken on trust, because another guarantee of the same party could break them."""

from collections.abc import Iterator, Sequence

from rebut.graph.contracts.bounds import Bound
from rebut.graph.contracts.facts import Fact, is_offering
from rebut.model import terms as t


def due(budget: Fact, beside: Sequence[Fact]) -> t.Term:
    """What must be proved without it. That is `TRUE` if nothing `beside` it bears on it."""
    if budget.foreign and not budget.is_inherited:
        return t.TRUE
    rivals = [one for one in beside if one is not budget and not one.is_inherited]
    parts = []
    for bound in (one for one in budget.bounds if one.sides):
        if cases := list(_cases(budget, bound, rivals)):
            parts.append(t.disjoin([t.negate(bound.when), t.negate(t.disjoin(cases)), bound.claim]))
    return t.conjoin(parts)


def _cases(budget: Fact, bound: Bound, rivals: Sequence[Fact]) -> Iterator[t.Term]:
    is_outright = bound.when == t.TRUE
    for rival, other in ((one, its) for one in rivals for its in one.bounds if its.slot is bound.slot):
        is_alike = not set(other.sides).isdisjoint(bound.sides)
        if not rival.foreign:
            if is_alike and budget.is_inherited and is_outright and other.limit:
                yield other.when  # it restates the budget for this case
        elif is_alike and is_offering(budget.speaker) and (budget.is_inherited or is_outright):
            is_its_own_case = rival.foreign.isdisjoint(t.slots_read(other.when))
            yield other.when if is_its_own_case else t.TRUE
        elif other.sides[1:]:
            yield other.when  # the formula leaves no choice
        elif other.limit and other.sides and other.sides != bound.sides:
            yield t.conjoin([other.when, t.Apply("==", other.slot, other.limit)])  # the best that it allows
