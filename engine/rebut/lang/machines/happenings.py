"""Finds the events, faults, channels and transitions that a claim or an assumption names."""

from rebut.lang.machines.context import Context, type_error
from rebut.lang.machines.expressions import constant, meaning
from rebut.lang.machines.scopes import Family, Meaning, OneOf, Scope
from rebut.model import expressions as e
from rebut.model.chart import Channel, Happening
from rebut.model.marks import call_name, qualified
from rebut.model.spelling import spell
from rebut.report.refusals import Refusal
from rebut.report.wording import did_you_mean

_SOUGHT = {
    "fault": "fault",
    "event": "event, fault or channel",
    "transition": "transition or action",
    "step": "event, transition or action",
}


def happening(cx: Context, expr: e.Expr, kind: str) -> Happening:
    """`kind` is a key of `_SOUGHT`. Without arguments or an instance, a name stands for all of them."""
    subject, arguments = (expr.function, expr.arguments) if isinstance(expr, e.Call) else (expr, ())
    shown = tuple(str(constant(cx, argument)) for argument in arguments)
    name, scopes = _where(cx, subject)
    found = [one for scope in scopes if (one := _offered(scope, kind, name))]
    if isinstance(subject, e.Index) and isinstance(channel := meaning(cx, subject), Channel):
        return Happening(channel.name, frozenset([channel.signal]))
    if not found:
        fix = did_you_mean(
            name, (name for scope in scopes for name in _names(scope) if _offered(scope, kind, name))
        )
        raise Refusal.of(
            "lang.unknown_name", f"There is no {_SOUGHT[kind]} `{spell(subject)}`.", expr.span, fix
        )
    if cx.scope.instance and isinstance(subject, e.Name):
        found = found[:1]  # a machine's own name hides the system's
    signals = frozenset(s for one in found for s in one.signals if shown in ((), s.arguments))
    fired = frozenset(mark for one in found for mark in one.fired if shown in ((), mark.arguments))
    if not signals and not fired:
        raise type_error(f"`{name}` does not take the arguments ({', '.join(shown)}).", expr)
    return Happening(call_name(found[0].name if len(found) == 1 else spell(subject), shown), signals, fired)


def _where(cx: Context, subject: e.Expr) -> tuple[str, list[Scope]]:
    match subject:
        case e.Name(text) | e.Index(e.Name(text)):
            return text, [*cx.scope.outwards(), *cx.scope.inner]
        case e.Attribute(base, name):
            return name, _instances(meaning(cx, base), base)
    raise type_error("Expected the name of an event, a transition or an action.", subject)


def _instances(found: Meaning, expr: e.Expr) -> list[Scope]:
    if isinstance(found, Family):
        return [scope for member in found.members for scope in _instances(member, expr)]
    if isinstance(found, OneOf):
        raise type_error("The index must be a constant within its range here.", expr)
    if not isinstance(found, Scope):
        raise type_error(f"`{spell(expr)}` is not a machine.", expr)
    return [found]


def _offered(scope: Scope, kind: str, name: str) -> Happening | None:
    """Where an event and a transition share a name, the event is meant."""
    full_name, is_signal = qualified(scope.owner, name), kind in ("event", "step")
    if (event := scope.events.get(name)) and (is_signal or kind == event.kind == "fault"):
        return Happening(full_name, frozenset(signal for signal, _ in event.signals))
    if is_signal and name in scope.channels:
        return Happening(full_name, frozenset(scope.channels[name]))
    if kind in ("transition", "step") and name in scope.marks:
        return Happening(full_name, fired=frozenset(scope.marks[name]))
    return None


def _names(scope: Scope) -> list[str]:
    return [*scope.events, *scope.channels, *scope.marks]
