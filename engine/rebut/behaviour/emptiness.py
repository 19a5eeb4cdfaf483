"""Ways in which the text of a goal keeps it from failing, whatever the machine does."""

from collections.abc import Iterator

from rebut.explore.traces import pieces
from rebut.model import terms as t
from rebut.model import types as ty
from rebut.model.chart import Chart
from rebut.model.claims import Goal

_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")


def _terms(goal: Goal) -> Iterator[t.Term]:
    conditions = filter(None, (*goal.conditions, goal.opens, goal.closes))
    return (part for condition in conditions for part in t.subterms(condition.term))


def reads_nothing_written(chart: Chart, goal: Goal) -> bool:
    """Judged by the text of the steps, whether or not they can be taken."""
    recorded = {*goal.watches.last.values(), *goal.watches.ever.values(), *chart.watches.ever.values()}
    read = (part for part in _terms(goal) if isinstance(part, t.Slot))
    return bool(goal.conditions) and not any(
        slot.variable in chart.written or slot in recorded for slot in read
    )


def counter_past_its_bound(chart: Chart, goal: Goal) -> str | None:
    """A `bound` counter that the goal compares with a value that only a higher bound would test."""
    for variable, value in chart.variables.items():
        for name, piece in pieces(variable, value):
            if isinstance(piece.type, ty.Int) and piece.type.bound and isinstance(slot := piece.term, t.Slot):
                higher = t.Local(0, slot.low, t.INT_LIMIT)
                settled = (part for part in _terms(goal) if _is_settled(part))
                if not all(_is_settled(t.substitute(part, {slot: higher})) for part in settled):
                    return name
    return None


def _is_settled(term: t.Term) -> bool:
    """Whether the ranges of its two sides alone decide a comparison."""
    if not isinstance(term, t.Apply) or term.operator not in _COMPARISONS:
        return False
    low, high = t.interval(t.Apply("-", term.left, term.right))
    differences = (low, high, min(max(0, low), high))
    return len({t.OPERATORS[term.operator](difference, 0) for difference in differences}) == 1
