"""Whether one transition system can follow every step of another."""

from collections.abc import Iterator, Mapping

import z3

from rebut.model.system import StepKind, TransitionSystem
from rebut.model.terms import Slot, Term
from rebut.solver.effort import Effort
from rebut.solver.encoding import Formula, as_number
from rebut.solver.transitions import Effect, Relation, ranges

WORK = 5_000_000


def can_follow(
    old: TransitionSystem,
    new: TransitionSystem,
    heirs: Mapping[Slot, Slot],
    forbidden: Term,
    deadline: float | None,
) -> bool:
    """True only if shown: from any configuration, the step of the same name does the same to the `heirs`.

    It need not follow from where `forbidden` holds, nor to there, unless that is where a fault leads.
    """
    leader = Relation(old, doubtful=True)
    follower = Relation(new, doubtful=True, beside=leader)
    effort = Effort(leader.context, WORK, deadline)

    def alike(cells: list[Formula], others: list[Formula]) -> Iterator[Formula]:
        return (as_number(cells[a.index]) == as_number(others[b.index]) for a, b in heirs.items())

    def follows(effect: Effect, other: Effect) -> Formula:
        same_choices = zip(other.choices, effect.choices, strict=False)
        return z3.substitute(leader.all([other.taken, *alike(effect.after, other.after)]), *same_choices)

    def is_allowed(cells: list[Formula]) -> Formula:
        return z3.Not(leader.reading(cells).holds(forbidden))

    def is_followed(effect: Effect) -> bool:
        step = effect.step
        namesakes = (
            one for one in follower.steps if (one.step.name, one.step.kind) == (step.name, step.kind)
        )
        counts = [
            is_allowed(leader.now),
            *([] if step.kind is StepKind.FAULT else [is_allowed(effect.after)]),
        ]
        unfollowed = z3.Not(leader.any(follows(effect, other) for other in namesakes))
        return effort.check(leader.all([effect.taken, *counts, unfollowed])) is False

    effort.solver.add(*alike(leader.now, follower.now))
    for relation in (leader, follower):
        effort.solver.add(*map(relation.reading(relation.now).holds, ranges(relation.system.slots)))
    starts_alone = leader.all([leader.start.taken, z3.Not(follows(leader.start, follower.start))])
    return follower.is_exact and effort.check(starts_alone) is False and all(map(is_followed, leader.steps))
