"""Checks claims and assumptions."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from rebut.lang.machines.context import Context, Observer, invalid, type_error
from rebut.lang.machines.expressions import bound_by, condition, milliseconds, natural, number
from rebut.lang.machines.functions import just_happened
from rebut.lang.machines.happenings import happening
from rebut.model import declarations as d
from rebut.model import expressions as e
from rebut.model import terms as t
from rebut.model.chart import Assumption, Happening
from rebut.model.claims import EXTERNAL, PROSE, Claim, Goal
from rebut.model.conditions import Condition
from rebut.model.marks import qualified
from rebut.model.programs import Assign, instructions
from rebut.model.spelling import spell
from rebut.report.refusals import Refusal

_SCOPED = ("always", "never", "at most", "precedes", "cover", "eventually", "leadsto")
_OF_CONFIGURATIONS = ("recovery",)
_OF_EVENTS = ("idempotent", "commute")
_OF_BRACKETS = ("paired", "atomic")


def check_claim(contexts: list[Context], declared: d.Claim, element: str, text: str) -> Claim:
    """`contexts` has one for each instance of the machine that holds the claim."""
    kind = declared.property.kind if declared.property else PROSE
    goals = [goal for cx in contexts for goal in _goals(cx, declared, len(contexts) > 1)]
    subjects = [
        _writers(cx, subject) or _subject(cx, subject) for cx in contexts for subject in declared.about
    ]
    return Claim(
        declared.name,
        element,
        declared.span,
        kind,
        declared.sentence or text,
        tuple(goals),
        tuple(subject for subject in subjects if isinstance(subject, Happening)) if subjects else None,
        tuple(subject for subject in subjects if isinstance(subject, Condition)),
        tuple(cx.scope.owner for cx in contexts if cx.scope.owner),
        declared.known,
    )


def _writers(cx: Context, subject: e.Expr) -> Happening | None:
    """If `subject` is a variable: the transitions that write it."""
    if not isinstance(subject, e.Name):
        return None
    holder = next((scope for scope in cx.scope.outwards() if subject.text in scope.places), None)
    if holder is None:
        return None
    name, chart = qualified(holder.owner, subject.text), cx.scope.chart
    cells = set(chart.variables[name].cells) if name in chart.variables else set()
    writers = (
        transition.mark
        for transition in chart.transitions
        if any(isinstance(one, Assign) and one.target in cells for one in instructions(transition.body))
    )
    return Happening(name, fired=frozenset(writers))


def _subject(cx: Context, subject: e.Expr) -> Happening | Condition:
    """An event or a transition, or else a state."""
    try:
        return happening(cx, subject, "step")
    except Refusal as no_such_step:
        try:
            return condition(
                replace(cx, observer=cx.observer or Observer(cx.memory.fork(), sees_steps=False)), subject
            )
        except Refusal as no_such_condition:
            raise (no_such_step if isinstance(subject, e.Name | e.Attribute) else no_such_condition) from None


def _goals(cx: Context, declared: d.Claim, several: bool) -> Iterator[Goal]:
    if declared.property is None or declared.property.kind == EXTERNAL:
        return
    for inner, there in bound_by(cx, declared.clauses):
        if there != t.TRUE:
            raise type_error(
                "The `for` of a claim ranges over constants.", declared, "Use `all(…)` in the property."
            )
        binding = [cx.scope.owner] * several + [f"{name} = {value}" for name, value in inner.bindings.items()]
        yield replace(check_property(inner, declared.property), binding=", ".join(binding))


def check_property(cx: Context, stated: d.Property) -> Goal:
    kind = stated.kind
    if stated.scope and kind not in _SCOPED:
        raise invalid(f"`{kind}` takes no scope.", stated)
    observer = Observer(cx.scope.chart.memory.fork(), sees_steps=kind not in _OF_CONFIGURATIONS)
    cx = replace(cx, observer=observer)
    events = tuple(happening(cx, operand, "step") for operand in stated.operands if kind in _OF_EVENTS)
    channels = {channel.signal for channel in cx.scope.chart.channels}
    if any(event.signals & channels for event in events):
        fix = "Make the channel `duplicating` or `unordered`, and claim what must hold all the same."
        raise invalid(f"`{kind}` takes events, transitions and actions, but not a channel.", stated, fix)
    check = _moment if kind in _OF_BRACKETS else condition
    return Goal(
        kind,
        observer.memory,
        observer.watches,
        instance=cx.scope.owner,
        conditions=() if events else tuple(check(cx, operand) for operand in stated.operands),
        happenings=events,
        limit=_limit(cx, stated),
        comparison=stated.comparison,
        scope=stated.scope,
        opens=condition(cx, stated.opens) if stated.opens else None,
        closes=condition(cx, stated.closes) if stated.closes else None,
        tolerating=natural(cx, stated.tolerating) if stated.tolerating else None,
    )


def _moment(cx: Context, operand: e.Expr) -> Condition:
    """A step that has just been taken, or a condition, its one part, that has just come true."""
    if isinstance(_subject(cx, operand), Happening):
        return Condition(just_happened(cx, operand, "step", "fired"), operand)
    before = condition(cx, e.Call(e.Name("old", span=operand.span), (operand,), span=operand.span))
    now = condition(cx, operand)
    return Condition(t.conjoin([now.term, t.negate(before.term)]), operand, parts=(now,))


def _limit(cx: Context, stated: d.Property) -> Fraction | None:
    if stated.limit is None:
        return None
    if stated.kind == "leadsto":
        return Fraction(milliseconds(cx, stated.limit))
    if stated.kind != "probability":
        return Fraction(natural(cx, stated.limit))
    if (chance := number(cx, stated.limit)) > 1:
        raise type_error("A probability is at most 1.", stated.limit)
    return chance


def check_assumption(cx: Context, declared: d.Assumption) -> list[Assumption]:
    subject = happening(cx, declared.subject, "step")
    chart = cx.scope.chart
    faults = {stimulus.signal for stimulus in chart.stimuli if stimulus.kind == "fault"}
    triggers = {transition.trigger for transition in chart.transitions if transition.mark in subject.fired}
    if subject.signals & faults or (triggers and triggers <= faults):
        message = f"`{spell(declared.subject)}` depends on a fault, and no design may count on one."
        raise invalid(message, declared, "Remove the assumption, or declare the fault as an event.")
    return [Assumption(declared.kind, one) for one in (subject.singles() if declared.each else [subject])]
