"""What a proof owes to the ranges of its quantities. A range may bound an input, but it clamps no result."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from rebut.graph.contracts.bounds import ABOVE, BELOW
from rebut.graph.contracts.facts import Fact, Goal
from rebut.graph.contracts.goals import Agenda
from rebut.model import terms as t
from rebut.model.marks import Halt
from rebut.solver.queries import Satisfiable, Undecided, Unsatisfiable, minimal_core, solve

_EXPLAINING_WORK = 500_000
_NO_INDEX = Halt("range", "is no index")


@dataclass(frozen=True)
class Overrun:
    """A guarantee that may take a quantity below its range, above it, or both."""

    fact: Fact
    slot: t.Slot
    is_below: bool
    is_above: bool


def clamps(
    agenda: Agenda, goal: Goal, core: Sequence[Fact], premises: Sequence[Fact], deadline: float | None
) -> list[Overrun] | Undecided:
    """The overruns that would break a proof, if the ranges did not cut them short."""
    overruns, read = list(_overruns(agenda, premises)), _slots_of(goal, core)
    if not any(one.slot in read for one in overruns):
        return []
    wider: dict[t.Slot, t.Slot] = {}
    for one in overruns:
        wider[one.slot] = _opened(wider.get(one.slot, one.slot), one.is_below, one.is_above)
    answer = solve(
        [_widened(one.term, wider) for one in premises], deadline, unmet=_widened(goal.term, wider)
    )
    if not isinstance(answer, Satisfiable):
        return answer if isinstance(answer, Undecided) else []
    past = [one for one in overruns if not one.slot.low <= answer.values[wider[one.slot]] <= one.slot.high]
    return [one for one in past if one.slot in read] or past


def needed_ranges(
    agenda: Agenda, goal: Goal, core: Sequence[Fact], deadline: float | None
) -> tuple[list[t.Slot], bool]:
    """The quantities whose ranges a core needs in order to suffice, and whether it was shown to need each."""
    slots = [one for one in _slots_of(goal, core) if agenda.number_type(one) and one.high < t.INT_LIMIT]
    wider = {slot: _opened(slot, is_below=True, is_above=True) for slot in slots}
    ranges = [
        t.And((t.Apply("<=", t.Const(slot.low), free), t.Apply("<=", free, t.Const(slot.high))))
        for slot, free in wider.items()
    ]
    conditions = [*ranges, t.conjoin(_widened(fact.term, wider) for fact in core)]
    answer = minimal_core(conditions, deadline, unmet=_widened(goal.term, wider), work=_EXPLAINING_WORK)
    if not isinstance(answer, Unsatisfiable):
        return slots, False
    return [slot for position, slot in enumerate(slots) if position in answer.core], answer.is_minimal


def _overruns(agenda: Agenda, facts: Iterable[Fact]) -> Iterator[Overrun]:
    for fact in facts:
        for bound in (one for one in fact.bounds if one.sides and agenda.number_type(one.slot)):
            slot = bound.slot
            if bound.limit:
                low, high = t.interval(bound.limit)
                is_below, is_above = max(low, -t.INT_LIMIT) < slot.low, min(high, t.INT_LIMIT) > slot.high
            else:
                is_below, is_above = (bool(fact.foreign) and side in bound.sides for side in (BELOW, ABOVE))
            if is_below or is_above:
                yield Overrun(fact, slot, is_below, is_above)


def _slots_of(goal: Goal, core: Sequence[Fact]) -> list[t.Slot]:
    return t.slots_read(t.And((goal.term, *(fact.term for fact in core))))


def _opened(slot: t.Slot, is_below: bool, is_above: bool) -> t.Slot:
    return replace(
        slot, low=-t.INT_LIMIT if is_below else slot.low, high=t.INT_LIMIT if is_above else slot.high
    )


def _widened(term: t.Term, wider: Mapping[t.Slot, t.Slot]) -> t.Term:
    """An index that its range had made safe is checked again."""
    if isinstance(term, t.Slot):
        return wider.get(term, term)
    term = t.with_parts(term, tuple(_widened(part, wider) for part in t.parts(term)))
    if isinstance(term, t.Select):
        return t.Select(t.within(term.index, 0, len(term.options) - 1, _NO_INDEX), term.options)
    return term
