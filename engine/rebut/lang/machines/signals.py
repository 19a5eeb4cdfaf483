"""Events, faults and channels: declaring them, and matching the `on` of a transition against them."""

from collections.abc import Iterator, Sequence
from itertools import product
from math import prod

from rebut.lang.machines.context import Context, invalid, type_error, typed
from rebut.lang.machines.expressions import index_type, meaning, natural, type_of, value
from rebut.lang.machines.scopes import EventFamily, Family, Meaning, OneOf, duplicate
from rebut.lang.machines.unrolling import listable, members
from rebut.model import declarations as d
from rebut.model import expressions as e
from rebut.model import terms as t
from rebut.model import types as ty
from rebut.model import values as v
from rebut.model.chart import Channel, State, Stimulus
from rebut.model.marks import qualified
from rebut.model.spelling import spell
from rebut.model.stores import allocate, scratch
from rebut.model.system import Signal
from rebut.model.terms import Term
from rebut.model.values import Value
from rebut.report.findings import Span
from rebut.report.refusals import Refusal
from rebut.report.wording import closest, listing

LEAST_RAISED, MOST_RAISED = 8, 64

Match = tuple[Signal, Context, Term]
"""A signal that a trigger takes, the context with its arguments bound, and what else must hold."""


def applied(expr: e.Expr) -> tuple[e.Expr, tuple[e.Expr, ...]]:
    return (expr.function, expr.arguments) if isinstance(expr, e.Call) else (expr, ())


def combinations(cx: Context, parameters: Sequence[d.Parameter]) -> list[tuple[Value, ...]]:
    """Every way to give the parameters values."""
    types = [listable(type_of(cx, parameter.type), parameter) for parameter in parameters]
    cx.scope.work.expand(
        prod(map(ty.count, types)), parameters[0].span if parameters else cx.scope.chart.span
    )
    return list(product(*(members(cx, *pair) for pair in zip(types, parameters, strict=True))))


def declare_events(cx: Context) -> None:
    scope, first = cx.scope, dict[str, Span]()
    for event, _ in scope.members:
        if isinstance(event, d.Event):
            with scope.work.errors.collect():
                if event.name in first:
                    raise duplicate(event.name, event.span, first[event.name])
                first[event.name] = event.span
                _declare_event(cx, event)


def _declare_event(cx: Context, event: d.Event) -> None:
    scope = cx.scope
    if event.kind == "sync" and scope.instance:
        raise invalid("A `sync event` joins machines, so it is declared in their system.", event)
    if event.budget and event.kind != "fault":
        raise invalid(
            "Only a fault has a budget.", event, "Count the event in a variable, and guard on that."
        )
    cases = combinations(cx, event.parameters)
    signals = tuple((Signal(event.name, scope.owner, tuple(map(str, case))), case) for case in cases)
    scope.events[event.name] = EventFamily(event.kind, tuple(value.type for value in cases[0]), signals)
    strikes = None
    if event.budget:
        strikes = cx.memory.slot(
            f"budget of {qualified(scope.owner, event.name)}", 0, natural(cx, event.budget)
        )
    scope.chart.stimuli += (Stimulus(signal, event.kind, event.span, strikes) for signal, _ in signals)


def declare_raised(cx: Context) -> None:
    """Gives a machine its queue of raised events. One that is raised and taken needs no declaration."""
    scope, instance = cx.scope, cx.scope.instance
    assert instance
    flat = tuple(member for member, _ in scope.members if not isinstance(member, d.State))
    raised = [applied(node.event)[0] for node in e.walk(flat) if isinstance(node, d.Raise)]
    triggers = [
        (on, state)
        for member, state in scope.members
        if isinstance(member, d.Transition)
        for on in member.triggers
    ]
    taken = {on.text for on, _ in triggers if isinstance(on, e.Name)}
    for name in dict.fromkeys(subject.text for subject in raised if isinstance(subject, e.Name)):
        if name in taken and not any(name in outer.events for outer in scope.outwards()):
            scope.events[name] = EventFamily("raised", (), ((Signal(name, scope.owner), ()),))
        if name in scope.events and scope.events[name].kind != "fault":
            instance.raisable += (signal for signal, _ in scope.events[name].signals)
    for on, state in triggers:
        with scope.work.errors.collect():
            if (signal := _completion(Context(scope, state), on)) and signal not in instance.raisable:
                instance.raisable.append(signal)
    if instance.raisable:
        capacity = min(max(len(raised) + len(instance.raisable), LEAST_RAISED), MOST_RAISED)
        type_ = ty.Queue(capacity, ty.Int(0, len(instance.raisable) - 1))
        instance.raised = allocate(cx.memory, qualified(scope.owner, "raised events"), type_)


def _completion(cx: Context, trigger: e.Expr) -> Signal | None:
    """The signal of `done(state)`, unless the design has an event `done` that takes an argument."""
    match trigger:
        case e.Call(e.Name("done"), (operand,)):
            if any("done" in scope.events and scope.events["done"].types for scope in cx.scope.outwards()):
                return None
            state, instance = meaning(cx, operand), cx.scope.instance
            if not (
                instance
                and isinstance(state, State)
                and instance.root in state.ancestors()
                and state.children
            ):
                raise type_error("`done` takes a state of this machine that has states inside it.", operand)
            return instance.done_signal(state)
    return None


def declare_channel(cx: Context, channel: d.Channel) -> Meaning:
    type_ = type_of(cx, channel.type)
    if not isinstance(type_, ty.Queue):
        raise type_error("A channel is a queue.", channel.type, f"Write `queue[1] of {spell(channel.type)}`.")

    def declare(*index: Value) -> Channel:
        signal = Signal(channel.name, cx.scope.owner, tuple(map(str, index)))
        name = signal.family + "".join(f"[{value}]" for value in index)
        declared = Channel(
            signal, cx.allocate(name, type_, channel), scratch(cx.memory, type_.element), channel.properties
        )
        cx.scope.channels.setdefault(channel.name, []).append(signal)
        cx.scope.chart.channels.append(declared)
        cx.scope.chart.variables[name] = declared.queue
        return declared

    if channel.index is None:
        return declare()
    index = index_type(cx, channel.index.type)
    cx.scope.work.expand(ty.count(index) * ty.width(type_), channel.span)
    return Family(index, tuple(map(declare, members(cx, index, channel))))


def event_named(cx: Context, subject: e.Expr) -> EventFamily:
    name = subject.text if isinstance(subject, e.Name) else spell(subject)
    for scope in cx.scope.outwards():
        if name in scope.events:
            return scope.events[name]
        if any(isinstance(member, d.Event) and member.name == name for member, _ in scope.members):
            raise Refusal  # its declaration has been reported
    known = [name for scope in cx.scope.outwards() for name in scope.events]
    known += (channel.signal.name for channel in cx.scope.chart.channels)
    fix = closest(name, known) or f"Declare it: `event {spell(subject)}`."
    raise Refusal.of("lang.unknown_name", f"There is no event `{name}`.", subject.span, fix)


def payload(cx: Context, channel: Channel, arguments: Sequence[e.Expr], node: e.Node) -> Value:
    element = channel.message.type
    if not arguments and ty.count(element) == 1:
        return v.constant(element, ty.resting(element))
    if len(arguments) != 1:
        raise type_error(f"`{channel.name}` carries one {element}.", node)
    with typed(arguments[0]):
        return v.coerce(value(cx, arguments[0], element), element, v.Site(arguments[0], node.span))


def matches(cx: Context, trigger: e.Expr) -> Iterator[Match]:
    if signal := _completion(cx, trigger):
        yield signal, cx, t.TRUE
        return
    subject, patterns = applied(trigger)
    is_event = isinstance(subject, e.Name) and (
        any(subject.text in scope.events for scope in cx.scope.outwards())
        or not any(scope.defines(subject.text) for scope in cx.scope.outwards())
    )
    if not is_event:
        yield from _receipts(cx, meaning(cx, subject), trigger, t.TRUE)
        return
    event = event_named(cx, subject)
    cx.scope.work.expand(len(event.signals), trigger.span)
    for signal, arguments in event.signals:
        inner, fits = _bind(cx, patterns, arguments, trigger)
        if fits != t.FALSE:
            yield signal, inner, fits


def _receipts(cx: Context, source: Meaning, trigger: e.Expr, chosen: Term) -> Iterator[Match]:
    subject, patterns = applied(trigger)
    if isinstance(source, OneOf):
        for n, member in enumerate(source.members):
            yield from _receipts(cx, member, trigger, t.conjoin([chosen, t.apply("==", source.position, n)]))
    elif isinstance(source, Channel):
        inner, fits = _bind(cx, patterns, [source.message], trigger)
        yield source.signal, inner, t.conjoin([chosen, fits])
    else:
        fix = f"Give it an index: `{spell(subject)}[i]`." if isinstance(source, Family) else ""
        raise type_error(f"`{spell(subject)}` is not an event or a channel.", subject, fix)


def _bind(
    cx: Context, patterns: Sequence[e.Expr], arguments: Sequence[Value], node: e.Node
) -> tuple[Context, Term]:
    """A new name takes the argument's value. Anything else must equal it."""
    if patterns and len(patterns) != len(arguments):
        carried = listing(str(argument.type) for argument in arguments) or "nothing"
        raise type_error(f"This has {len(patterns)} arguments, but what it takes carries {carried}.", node)
    fits = []
    for pattern, argument in zip(patterns, arguments, strict=False):
        if isinstance(pattern, e.Name) and _is_new(cx, pattern, argument.type):
            cx = cx if pattern.text == "_" else cx.binding(pattern.text, argument)
        else:
            with typed(pattern):
                fits.append(v.equal(argument, value(cx, pattern, argument.type)))
    return cx, t.conjoin(fits)


def _is_new(cx: Context, name: e.Name, type_: ty.Type) -> bool:
    if any(name.text in scope.places for scope in cx.scope.outwards()):
        fix = f"Use a new name, then compare it with `{name.text}` or assign it."
        raise invalid(
            f"`{name.text}` is a variable, so it is unclear whether this stores or compares.", name, fix
        )
    type_ = type_.element if isinstance(type_, ty.Optional) else type_
    is_member = isinstance(type_, ty.Enum) and name.text in type_.names
    return not (
        is_member or name.text in cx.bindings or any(s.defines(name.text) for s in cx.scope.outwards())
    )
