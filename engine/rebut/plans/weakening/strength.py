"""Whether some goals demand at least as much as another, of any machine with these variables and states."""

from collections.abc import Sequence
from fractions import Fraction

from rebut.model import terms as t
from rebut.model.chart import Chart
from rebut.model.claims import Goal

Stated = tuple[Goal, t.Term]

# For each condition of a property: whether making it harder to meet (1) or easier (-1) demands more.
_POLARITIES = {
    "cover": (1,),
    "eventually": (1,),
    "leadsto": (-1, 1),
    "precedes": (1, -1),
    "recovery": (1, -1),
}


def is_implied(chart: Chart, old: Goal, goals: Sequence[Goal]) -> bool:
    comparable = [new for new in goals if _reaches_as_far(chart, new, old)]
    if any(_implies(chart, new, old) for new in comparable):
        return True
    invariants = [(new, term) for new in comparable if (term := _invariant(new))]
    unless = t.negate(old.conditions[-1].term) if old.kind in ("at most", "precedes") else None
    wanted = _invariant(old) or unless
    return bool(wanted and invariants and _entails(chart, invariants, (old, wanted)))


def _invariant(goal: Goal) -> t.Term | None:
    if goal.kind not in ("always", "never"):
        return None
    return goal.conditions[0].term if goal.kind == "always" else t.negate(goal.conditions[0].term)


def _reaches_as_far(chart: Chart, new: Goal, old: Goal) -> bool:
    """Whether it speaks of all the runs, and all the stretches of them, that the old goal does."""
    more, fewer = (old, new) if old.kind == "cover" else (new, old)
    if more.tolerating is not None and (fewer.tolerating is None or more.tolerating < fewer.tolerating):
        return False
    if not new.scope and _invariant(new):
        return True
    ends = (new.opens, old.opens), (new.closes, old.closes)
    return new.scope == old.scope and all(
        _relates(chart, (new, mine.term), (old, theirs.term), 0) for mine, theirs in ends if mine and theirs
    )


def _implies(chart: Chart, new: Goal, old: Goal) -> bool:
    if (new.kind, new.happenings) != (old.kind, old.happenings) or not _is_as_tight(new, old):
        return False
    if old.kind == "handles" and new.instance not in ("", old.instance):
        return False
    count = 2 if old.kind == "recovery" else len(old.conditions)
    mine, theirs = ([*(one.term for one in goal.conditions), t.TRUE][:count] for goal in (new, old))
    polarities = _POLARITIES.get(old.kind, (0,) * count)
    return all(
        _relates(chart, (new, left), (old, right), polarity)
        for left, right, polarity in zip(mine, theirs, polarities, strict=True)
    )


def _is_as_tight(new: Goal, old: Goal) -> bool:
    if old.limit is None or new.limit is None:
        return old.limit is None
    return _is_floor(new) == _is_floor(old) and _slack(new, new.limit) <= _slack(old, old.limit)


def _is_floor(goal: Goal) -> bool:
    return goal.comparison.startswith(">")


def _slack(goal: Goal, limit: Fraction) -> tuple[Fraction, bool]:
    return -limit if _is_floor(goal) else limit, goal.comparison not in ("<", ">")


def _relates(chart: Chart, new: Stated, old: Stated, polarity: int) -> bool:
    """With the polarity 0, each must imply the other."""
    return (polarity < 0 or _entails(chart, [new], old)) and (polarity > 0 or _entails(chart, [old], new))


def _entails(chart: Chart, premises: Sequence[Stated], conclusion: Stated) -> bool:
    goal, term = conclusion
    if any(one == term and other.watches == goal.watches for other, one in premises):
        return True
    from rebut.plans.weakening.logic import entails

    return entails(chart, premises, conclusion)
