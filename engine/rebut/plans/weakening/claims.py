"""Claims that were removed, loosened, made vacuous or excused.

The old claim is checked again in the new machine's scope, with its constants as they were. What the new
claims say must imply that. It is not enough that both happen to hold.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from rebut.behaviour.claims import check_claims
from rebut.lang.machines import Machine
from rebut.lang.machines.claims import check_claim
from rebut.lang.machines.context import Context
from rebut.model import declarations as d
from rebut.model import terms as t
from rebut.model.claims import Claim, Goal
from rebut.model.spelling import spell_property
from rebut.plans.changes import Change
from rebut.plans.weakening.pairs import Pair, holder_of, scopes_of
from rebut.plans.weakening.signs import Sign
from rebut.plans.weakening.strength import is_implied
from rebut.report.refusals import Refusal
from rebut.report.verdicts import Verdict
from rebut.report.witnesses import Witness
from rebut.report.wording import listing


@dataclass(frozen=True)
class _Written:
    claim: Claim
    declaration: d.Claim
    state: tuple[str, ...] | None

    @property
    def text(self) -> str:
        stated = self.declaration.property
        return f"`{spell_property(stated)}`" if stated else f'"{self.declaration.sentence}"'


def _written(machine: Machine) -> dict[str, _Written]:
    claims = {claim.element: claim for claim in machine.claims}
    return {
        element: _Written(claims[element], member, state.path if state else None)
        for scope in scopes_of(machine).values()
        for member, state in scope.members
        if isinstance(member, d.Claim) and (element := f"{holder_of(scope)}.{member.name}") in claims
    }


def variables_read(claim: Claim) -> set[str]:
    """Of the machine's own memory, whether as it is or as it was a step before."""
    return {slot.variable for goal in claim.goals for slot in _slots(goal) if slot not in _watching(goal)}


def _slots(goal: Goal) -> list[t.Slot]:
    conditions = (one for one in (*goal.conditions, goal.opens, goal.closes) if one)
    return [*(slot for one in conditions for slot in t.slots_read(one.term)), *goal.watches.old]


def _watching(goal: Goal) -> set[t.Slot]:
    return {*goal.watches.last.values(), *goal.watches.ever.values(), *goal.watches.old.values()}


def signs(pair: Pair) -> Iterator[Sign]:
    before, after = _written(pair.old), _written(pair.new)
    edited = [
        one
        for name, one in after.items()
        if name not in before or before[name].declaration != one.declaration
    ]
    for element, old in before.items():
        new = after.get(element)
        span = new.claim.span if new else None
        if new and new.claim.known and not old.claim.known:
            yield Sign(element, f"{element} is now marked `known`, so its failure does not count.", span)
        others = (one for one in edited if one is not new and (old.claim.known or not one.claim.known))
        heirs = [*filter(None, [new]), *others]
        if old.claim.goals:
            yield from _loosened(pair, old, new, [one for one in heirs if _counts(pair, one, old)])
        elif not any(_restates(one.declaration, old.declaration) for one in heirs):
            yield Sign(element, f"{element} no longer says {old.text}.", span)
        was, now = (version.claims.get(element) for version in (pair.change.before, pair.change.after))
        if was and now and was.verdict is not Verdict.VACUOUS and now.verdict is Verdict.VACUOUS:
            yield Sign(element, f"{element} is now vacuous: what it speaks of never arises.", span)
        if was and now and was.verdict is Verdict.COVERED and now.verdict is Verdict.NOT_COVERED:
            yield Sign(element, f"{element} is no longer covered: no run gets there.", span)


def _counts(pair: Pair, heir: _Written, old: _Written) -> bool:
    """Anything follows from a claim that is false, so one that has long been failing vouches for no other."""
    verdicts = (version.claims.get(heir.claim.element) for version in (pair.change.before, pair.change.after))
    return heir.claim.element == old.claim.element or not all(
        one and not one.verdict.holds for one in verdicts
    )


def _restates(new: d.Claim, old: d.Claim) -> bool:
    """For prose and external claims, which nothing can compare but by their words."""
    covers_as_much = not new.about or (bool(old.about) and set(old.about) <= set(new.about))
    return covers_as_much and (new.property == old.property if old.property else new.sentence == old.sentence)


def _loosened(pair: Pair, old: _Written, new: _Written | None, heirs: list[_Written]) -> Iterator[Sign]:
    element, span = old.claim.element, new.claim.span if new else None
    probe = _transplanted(pair, old)
    goals = [goal for one in heirs for goal in one.claim.goals]
    if probe and (lost := variables_read(old.claim) - variables_read(probe)):
        names = sorted(name.replace(".active states", "") for name in lost)
        yield Sign(element, f"{element} no longer reads {listing(names)}.", span)
    elif not (probe and all(is_implied(pair.new.chart, goal, goals) for goal in probe.goals)):
        witness = _counterexample(pair, probe) if probe else None
        outcome = " The new design breaks that." if witness else ""
        if new is None:
            how = "is gone: it claimed"
        elif new.declaration.property == old.declaration.property:
            how = "ranges over less, or has other constants, than when it claimed"
        else:
            how = f"now claims {new.text}, which does not imply"
        yield Sign(element, f"{element} {how} {old.text}.{outcome}", span, witness)


def _transplanted(pair: Pair, old: _Written) -> Claim | None:
    """None if the new machine lacks something that it names."""
    holder = old.claim.element.removesuffix(f".{old.declaration.name}")
    scopes = [scope for scope in scopes_of(pair.new).values() if holder_of(scope) == holder]
    owners = [owner for owner, scope in scopes_of(pair.old).items() if holder_of(scope) == holder]
    if not scopes:
        return None
    place = pair.new_states.get((scopes[0].owner, old.state)) if old.state and len(scopes) == 1 else None
    contexts = [Context(scope, place[1] if place else None) for scope in scopes]
    try:
        return check_claim(
            contexts, pair.pinned(old.declaration, owners[0]), old.claim.element, old.claim.text
        )
    except Refusal:
        return None


def _counterexample(pair: Pair, probe: Claim) -> Witness | None:
    results = check_claims(pair.new, [replace(probe, known="")], (), pair.change.after.limits)
    return next((one.witness for one in results.findings if one.code == "claim.refuted"), None)


def of_comparisons(change: Change) -> Iterator[Sign]:
    """`A refines B` is also loosened by whatever lets B do more, which only a person can weigh."""
    after = change.after.checked.machines.comparisons
    for old in change.before.checked.machines.comparisons:
        sides = {old.left, old.right}
        kept = (one for one in after if old.known or not one.known)
        if not any(
            {one.left, one.right} == sides
            if one.kind == "equivalent"
            else (old.kind, old.left, old.right) == (one.kind, one.left, one.right)
            for one in kept
        ):
            yield Sign(old.element, f"{old.element} no longer demands `{old.left} {old.kind} {old.right}`.")
        elif old.kind == "refines" and old.right in change.touched and _steps_differ(Pair(change, old.right)):
            yield Sign(old.element, f"{old.right}, which {old.element} holds {old.left} to, has other steps.")


def _steps_differ(pair: Pair) -> bool:
    return pair.old_steps != pair.new_steps
