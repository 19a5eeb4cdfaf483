"""What each check needs of a quotient, and the checks that no quotient serves."""

import re

from rebut.behaviour.endings import ending
from rebut.behaviour.exploration import Exploration
from rebut.behaviour.inquiry import Inquiry
from rebut.behaviour.recovery import cannot_reach
from rebut.behaviour.rules import STUCK
from rebut.behaviour.stuck import traps
from rebut.explore.reductions import Question
from rebut.lang.machines import Machine
from rebut.model import terms as t
from rebut.model.chart import Assumption
from rebut.model.claims import Claim, Goal
from rebut.model.lowering.observers import observe

WITHOUT_FAIRNESS = ("always", "never", "at most", "precedes", "cover", "recovery", "paired", "atomic")
WITH_FAIRNESS = ("eventually", "leadsto")


def why_no_quotient(claim: Claim) -> str:
    if claim.kind in WITHOUT_FAIRNESS:
        return ""
    if claim.kind in WITH_FAIRNESS:
        return f"{claim.title} rests on fairness to each instance, which classes do not show ({claim.span})."
    return f"{claim.title} is of a kind, `{claim.kind}`, that is never decided on classes ({claim.span})."


def question_of_goal(claim: Claim, inquiry: Inquiry, assumptions: tuple[Assumption, ...]) -> Question:
    """The values that the claim's `for` has bound keep their names, and the others are interchanged."""
    goal, observed = inquiry.goal, inquiry.observed
    is_recovery = goal.kind == "recovery"
    conditions = [observed.broken, observed.pending, observed.engaged]
    bound = re.findall(r"\[([^\]]*)\]|= ([^,\[]+)(?=,|$)", goal.binding)  # as in `Buyer[0], side = left`
    return Question(
        observed.system,
        claim.title,
        claim.span,
        conditions + [one.term for one in goal.conditions if is_recovery],
        assumptions if is_recovery else (),
        frozenset(index or value for index, value in bound),
        goal.watches,
        None if goal.watches.last or goal.watches.ever else observed.upkeep,
    )


def question_of_all_goals(machine: Machine, claim: Claim) -> Question | None:
    """To try every binding of an invariant on one member of a class is to try it on every member."""
    if len(claim.goals) < 2 or not all(_is_an_invariant(machine, goal) for goal in claim.goals):
        return None
    each = [observe(machine.chart, machine.system, goal) for goal in claim.goals]
    conditions = [t.disjoin(one.broken for one in each), t.disjoin(one.engaged for one in each)]
    return Question(machine.system, claim.title, claim.span, conditions)


def question_of_reach(machine: Machine) -> Question:
    goals = (goal for claim in machine.claims for goal in claim.goals if goal.kind == "recovery")
    homes = [goal.conditions[0].term for goal in goals if _reads_only_the_machine(machine, goal)]
    # Only their union matters, but one that may have no value would hide those after it.
    homes = [t.disjoin(one for one in homes if not t.can_halt(one)), *filter(t.can_halt, homes)]
    subject = "An ending, or the goal of a `recovery` claim,"
    return Question(machine.system, subject, machine.chart.span, [ending(machine.chart), *homes])


def may_have_a_trap(machine: Machine, classes: Exploration) -> bool:
    """A quotient can show that there is none, but it merges traps that mirror one another."""
    if any(instance.root.children for instance in machine.chart.instances):
        return any(traps(machine, classes))
    # Without states a trap is known by the steps that it loses, and a quotient mixes those up.
    view = classes.view(STUCK)
    harmless = classes.initial | classes.where(ending(machine.chart)) | ~view.graph.left_by(view.exits)
    return bool(cannot_reach(view, harmless).any())


def _is_an_invariant(machine: Machine, goal: Goal) -> bool:
    is_plain = goal.kind in ("always", "never") and not goal.scope and goal.tolerating is None
    needs_no_observer = is_plain and len(goal.memory.slots) == len(machine.system.slots)
    return needs_no_observer and not t.can_halt(goal.conditions[0].term)


def _reads_only_the_machine(machine: Machine, goal: Goal) -> bool:
    return all(slot.index < len(machine.system.slots) for slot in t.slots_read(goal.conditions[0].term))
