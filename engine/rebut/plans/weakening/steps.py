"""Changes to how steps are scheduled or chosen, each of which takes runs away by decree."""

from collections.abc import Iterator
from contextlib import suppress

from rebut.lang.machines.claims import check_assumption
from rebut.lang.machines.context import Context
from rebut.lang.machines.expressions import milliseconds, natural, type_of
from rebut.lang.machines.scopes import Scope
from rebut.model import declarations as d
from rebut.model import expressions as e
from rebut.model.chart import Assumption, Transition
from rebut.model.spelling import spell, spell_duration
from rebut.plans.bodies import Step
from rebut.plans.editing.addresses import name_of
from rebut.plans.trees import conjuncts, names_in
from rebut.plans.weakening.bounds import holds
from rebut.plans.weakening.pairs import Pair, holder_of, scopes_of
from rebut.plans.weakening.signs import Sign
from rebut.report.refusals import Refusal

_STRENGTHS = ("available", "fair", "strongly fair")


def signs(pair: Pair) -> Iterator[Sign]:
    for element, old, new in pair.transitions():
        if new.urgent and not (old and old.urgent):
            yield Sign(element, f"{element} is now urgent, so nothing can happen before it.", new.span)
        if old and old != new:
            for message in _eased(old, new, *pair.scopes_around(element), pair):
                yield Sign(element, f"{element} {message}.", new.span)
    if pair.mended:
        yield from _races(pair)
    yield from _doubles(pair)
    yield from _orders(pair)
    yield from _assumptions(pair)


def _eased(old: d.Transition, new: d.Transition, was: Scope, now: Scope, pair: Pair) -> Iterator[str]:
    if new.internal and not old.internal:
        yield "is now internal, so it skips the exit and entry of its source"
    events = {one.signal.name for one in pair.old.chart.stimuli if one.kind != "fault"}
    if (awaited := sorted(names_in(old.triggers) & events)) and not new.triggers:
        yield f"no longer waits for `{awaited[0]}`, which might never have come"
    with suppress(Refusal):  # a duration or a cost may be written with a parameter
        yield from _timing(old, new, Context(was), Context(now))
    kinds = {claim.kind for claim in pair.old.claims}
    if "cost" in kinds and old.cost and _is_cheaper(old.cost, new.cost, Context(was), Context(now)):
        yield "costs less"
    if "probability" in kinds and old.weight != new.weight:
        yield "has another weight"
    yield from _choices(old, new, Context(was), Context(now))


def _timing(old: d.Transition, new: d.Transition, was: Context, now: Context) -> Iterator[str]:
    """A deadline is a promise of speed, and so is one that comes sooner."""
    before, after = (one.within or one.after for one in (old, new))
    if new.within and not before:
        yield f"is now sure to happen within {spell(new.within)}"
    elif before and after and (shorter := milliseconds(now, after)) < (longer := milliseconds(was, before)):
        yield f"now happens by {spell_duration(shorter)} rather than {spell_duration(longer)}"
    elif old.within and not new.within and after:
        yield "now happens at one moment, rather than at any up to its deadline"


def _is_cheaper(old: e.Expr, new: e.Expr | None, was: Context, now: Context) -> bool:
    try:
        return (natural(now, new) if new else 0) < natural(was, old)
    except Refusal:
        return old != new


def _choices(old: d.Transition, new: d.Transition, was: Context, now: Context) -> Iterator[str]:
    """A condition that looks at the state is a guard like any other. One that does not only drops cases."""
    after = [one for one in e.walk(new.body) if isinstance(one, d.Choose)]
    variables = {name for scope in now.scope.outwards() for name in (*scope.places, *scope.states)}
    for position, choice in enumerate(one for one in e.walk(old.body) if isinstance(one, d.Choose)):
        heir = next((one for one in after if one.name == choice.name), None) or next(
            iter(after[position:]), None
        )
        if heir is None:
            yield f"no longer chooses `{choice.name}` freely"
            continue
        added = [one for one in conjuncts(heir.condition) if one not in conjuncts(choice.condition)]
        drops_cases = any(not names_in(one) & variables for one in added)
        if drops_cases or not _is_as_wide(choice.source, heir.source, was, now):
            yield f"chooses `{choice.name}` from fewer values"


def _is_as_wide(old: e.Expr, new: e.Expr, was: Context, now: Context) -> bool:
    try:
        return holds(type_of(now, new), type_of(was, old))
    except Refusal:  # it chooses from a collection
        return not isinstance(new, e.SetLiteral) or new == old


def _races(pair: Pair) -> Iterator[Sign]:
    """A step that could take any time now wins or loses by the clock, itself or through a twin."""
    timed = any(goal.kind == "leadsto" and goal.limit for claim in pair.new.claims for goal in claim.goals)
    if len(pair.new.chart.timers) + timed < 2:
        return
    free = {
        _arrow(one) for one in pair.old.chart.transitions if one.targets and not (one.timer or one.trigger)
    }
    known = {_arrow(one) for one in pair.old.chart.transitions if one.timer}
    for one in pair.new.chart.transitions:
        if one.timer and _arrow(one) in free - known:
            yield Sign(
                one.element, f"{one.element} is now timed, where it could take as long as it liked.", one.span
            )


def _arrow(transition: Transition) -> tuple[object, ...]:
    return transition.mark.instance, transition.source.path, *(one.path for one in transition.targets)


def _doubles(pair: Pair) -> Iterator[Sign]:
    """A claim that names a transition does not see a copy of it under another name."""
    goals = [goal for claim in pair.old.claims for goal in claim.goals]
    marks = {mark for goal in goals for one in (*goal.watches.last, *goal.happenings) for mark in one.fired}
    watched = dict.fromkeys(one.element for one in pair.old.chart.transitions if one.mark in marks)
    originals = {_deed(pair.old_steps[element]): element for element in watched}
    for element, old, new in pair.transitions():
        is_watched = element in map(pair.heirs.get, watched)
        if not is_watched and _deed(new) in originals and not (old and _deed(old) == _deed(new)):
            yield Sign(
                element, f"{element} does what {originals[_deed(new)]} does, unseen by its claim.", new.span
            )


def _deed(step: Step) -> object:
    return (step.sources, step.targets, step.triggers, step.body) if isinstance(step, d.Transition) else step


def _orders(pair: Pair) -> Iterator[Sign]:
    free = {instance.element for instance in pair.old.chart.instances if not instance.ordered}
    for instance in pair.new.chart.instances:
        if instance.ordered and instance.element in free:
            message = f"{instance.element} is now `ordered`, so only the first of two transitions is tried."
            yield Sign(f"{instance.element}.ordered", message)


def _assumptions(pair: Pair) -> Iterator[Sign]:
    granted = pair.old.chart.assumptions
    written = (
        (scope, one)
        for scope in scopes_of(pair.new).values()
        for one, _ in scope.members
        if isinstance(one, d.Assumption)
    )
    for scope, declared in written:
        if not all(_follows(one, granted) for one in check_assumption(Context(scope), declared)):
            element = f"{holder_of(scope)}.{name_of(declared)}"
            yield Sign(element, f"{holder_of(scope)} now leans on `{name_of(declared)}`.", declared.span)


def _follows(new: Assumption, granted: list[Assumption]) -> bool:
    same = (one for one in granted if one.subject.name == new.subject.name)
    return any(_STRENGTHS.index(one.kind) >= _STRENGTHS.index(new.kind) for one in same)
