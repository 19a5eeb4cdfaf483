"""Checks transitions and actions, and gives each one source, one trigger and values for its parameters."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from math import gcd

from rebut.lang.machines.context import Context, invalid, type_error
from rebut.lang.machines.expressions import condition, milliseconds, natural, number
from rebut.lang.machines.scopes import Scope, duplicate
from rebut.lang.machines.signals import Match, combinations, matches
from rebut.lang.machines.statements import body, forbid_ghosts
from rebut.lang.machines.states import targets
from rebut.model import declarations as d
from rebut.model import terms as t
from rebut.model.chart import State, Timer, Transition
from rebut.model.conditions import ALWAYS, Condition
from rebut.model.marks import Fired
from rebut.model.system import Signal
from rebut.report.findings import Span


def transition_ids(declared: Sequence[d.Transition]) -> list[list[str]]:
    """For each of a machine's transitions, its id from each source: its name, or `a->b`, `a->b#2`, …"""
    seen: Counter[str] = Counter()

    def unnamed(source: d.Path, transition: d.Transition) -> str:
        arrow = f"{source}->{','.join(map(str, transition.targets))}"
        seen[arrow] += 1
        return arrow if seen[arrow] == 1 else f"{arrow}#{seen[arrow]}"

    return [[one.name or unnamed(source, one) for source in one.sources] or [one.name] for one in declared]


def _declared(scope: Scope) -> list[tuple[d.Transition, State]]:
    """In the order of the text, which ties in an `ordered` machine follow."""
    found = [(member, state) for member, state in scope.members if isinstance(member, d.Transition) and state]
    return sorted(found, key=lambda pair: pair[0].span.start)


def find_tick(scopes: Sequence[Scope]) -> int:
    """The greatest common divisor of all durations, in milliseconds."""
    durations = []
    for scope in scopes:
        for transition, state in _declared(scope):
            for duration in filter(None, (transition.after, transition.within)):
                with scope.work.errors.collect():
                    durations.append(milliseconds(Context(scope, state), duration))
    return gcd(*durations) or 1000


def check_transitions(scope: Scope) -> None:
    assert scope.instance
    declared, named = _declared(scope), dict[str, Span]()
    for (transition, state), ids in zip(declared, transition_ids([one for one, _ in declared]), strict=True):
        with scope.work.errors.collect():
            if transition.name and named.setdefault(transition.name, transition.span) is not transition.span:
                raise duplicate(transition.name, transition.span, named[transition.name])
            for one in _expand(Context(scope, state), transition, ids):
                scope.instance.transitions.append(one)
                scope.marks.setdefault(one.mark.transition, []).append(one.mark)


def _expand(cx: Context, declared: d.Transition, ids: list[str]) -> Iterator[Transition]:
    """Each part is checked even if another is wrong, so that all the errors are reported."""
    instance, errors = cx.scope.instance, cx.scope.work.errors
    assert instance and cx.state
    sources, destinations = [cx.state], targets(cx, ())
    with errors.collect():
        sources = [_source(cx, path) for path in declared.sources] or sources
    with errors.collect():
        destinations = targets(cx, declared.targets)
    if destinations:
        cx.scope.chart.written.add(instance.states_variable)
    work, choices = cx.scope.work, combinations(cx, declared.parameters)
    work.expand((len(sources) - 1) * len(choices), declared.span)
    cases = list(product(zip(sources, ids, strict=False), choices))
    for (source, id_), arguments in work.through(cases, declared.span):
        names = (parameter.name for parameter in declared.parameters)
        outer = replace(cx, bindings=dict(zip(names, arguments, strict=True)))
        mark = Fired(id_, instance.name, tuple(map(str, arguments)))
        timer = _timer(cx, declared, source, str(mark))
        for signal, inner, fits in work.through(_triggers(outer, declared), declared.span):
            guard = ALWAYS
            with errors.collect():
                guard = _guard(inner, declared, fits)
            yield Transition(
                _priced(inner, declared, mark),
                f"{instance.element}.{id_}",
                declared.span,
                source,
                destinations,
                signal,
                guard,
                body(inner, declared.body),
                timer,
                declared.urgent,
                declared.internal,
            )


def _source(cx: Context, path: d.Path) -> State:
    source = cx.scope.find_state(path, cx.state)
    if not isinstance(source, State):
        raise invalid("A history is never active, so nothing can leave it.", path, "Write `history h -> a`.")
    return source


def _triggers(cx: Context, declared: d.Transition) -> Sequence[Match | tuple[None, Context, t.Term]]:
    if not declared.triggers:
        return [(None, cx, t.TRUE)]
    found = [match for trigger in declared.triggers for match in matches(cx, trigger)]
    if not found:
        raise type_error("No value of the event's parameters matches these arguments.", declared.triggers[0])
    if declared.urgent and any(_comes_from_outside(cx, signal) for signal, _, _ in found):
        fix = "Drop `urgent`. To make sure that the event comes, write `assume fair` with its name."
        raise invalid("An event from outside may never come, so taking it cannot be urgent.", declared, fix)
    return found


def _comes_from_outside(cx: Context, signal: Signal) -> bool:
    assert cx.scope.instance
    sent = any(stimulus.signal == signal for stimulus in cx.scope.chart.stimuli)
    return sent and signal not in cx.scope.instance.raisable


def _guard(cx: Context, declared: d.Transition, fits: t.Term) -> Condition:
    guard = condition(cx, declared.guard) if declared.guard else ALWAYS
    if fits != t.TRUE:
        guard = Condition(t.conjoin([fits, guard.term]), form="all", parts=(Condition(fits), guard))
    forbid_ghosts(cx, [guard.term], declared.guard or declared)
    return guard


def _priced(cx: Context, declared: d.Transition, mark: Fired) -> Fired:
    weight = number(cx, declared.weight) if declared.weight else None
    if weight == 0:
        raise invalid("A weight is more than zero.", declared, "Remove the transition, or guard it.")
    return replace(mark, cost=natural(cx, declared.cost) if declared.cost else 0, weight=weight)


def _timer(cx: Context, declared: d.Transition, source: State, name: str) -> Timer | None:
    if not declared.after and not declared.within:
        return None
    tick = cx.scope.chart.tick
    opens = milliseconds(cx, declared.after) // tick if declared.after else 0
    deadline = milliseconds(cx, declared.within) // tick if declared.within else opens
    if deadline < opens:
        raise invalid(
            "`within` ends before `after` begins: both count from the entry of the source.", declared
        )
    if deadline > t.INT_LIMIT // 4:
        raise invalid(
            "This duration is too many ticks long.", declared, "Use durations that are closer in size."
        )
    slot = cx.memory.slot(f"timer of {name}", 0, deadline + 1)
    source.timers.append(
        Timer(name, slot, opens, deadline, patient=bool(declared.triggers) and not declared.within)
    )
    return source.timers[-1]
