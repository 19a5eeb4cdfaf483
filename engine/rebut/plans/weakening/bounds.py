"""Constants, ranges, parameters, channels and budgets that shrank, however they are written."""

from collections.abc import Iterable, Iterator
from fractions import Fraction

from rebut.lang.machines.scopes import Meaning, Scope
from rebut.model import declarations as d
from rebut.model import types as ty
from rebut.model.marks import call_name, qualified
from rebut.model.values import Value
from rebut.plans.trees import names_in
from rebut.plans.weakening.pairs import Pair, element_of, holder_of, scopes_of
from rebut.plans.weakening.signs import Sign
from rebut.report.wording import listing

_CHANNEL_FAULTS = ("lossy", "duplicating", "unordered")


def signs(pair: Pair) -> Iterator[Sign]:
    constants = list(_constants(pair))
    yield from constants
    if not constants:  # or else these would repeat it for all that is written with the constant
        yield from _variables(pair)
        yield from _instances(pair)
        yield from _parameters(pair)
    yield from _channels(pair)
    yield from _budgets(pair)


def holds(new: ty.Type, old: ty.Type) -> bool:
    """Whether no value is lost. A type of another kind is another way to say things, and loses none."""
    match old, new:
        case ty.Int(), ty.Int():
            return new.low <= old.low and new.high >= old.high and (old.bound or not new.bound)
        case ty.Enum(), ty.Enum():
            return set(old.names) <= set(new.names)
        case ty.Array(), ty.Array():
            return holds(new.index, old.index) and holds(new.element, old.element)
        case ty.Queue(), ty.Queue():
            return new.capacity >= old.capacity and holds(new.element, old.element)
        case (ty.Set(was), ty.Set(now)) | (ty.Optional(was), ty.Optional(now)):
            return holds(now, was)
        case ty.Record(), ty.Record():
            return all(holds(dict(new.fields).get(name, type_), type_) for name, type_ in old.fields)
        case _, ty.Optional():
            return holds(new.element, old)
    return not isinstance(old, ty.Optional)


def _constants(pair: Pair) -> Iterator[Sign]:
    """As each instance sees them, so that one which is shadowed counts. A claim's own are its business."""
    members = (
        one
        for scope in scopes_of(pair.old).values()
        for outer in scope.outwards()
        for one, _ in outer.members
    )
    used = names_in(tuple(one for one in members if not isinstance(one, d.Claim | d.Machine | d.State)))
    for old, new in pair.scopes():
        for name in (name for name in pair.redefined(old.owner) if name in used):
            home, now = _home(old, name), _home(new, name)
            if home and now and _has_shrunk(before := home.meaning(name), after := now.meaning(name)):
                element = qualified(holder_of(now), name)
                span = next((one.span for one, _ in now.members if getattr(one, "name", "") == name), None)
                yield Sign(element, f"{element} has shrunk from {before} to {after}.", span)


def _home(scope: Scope, name: str) -> Scope | None:
    return next((outer for outer in scope.outwards() if outer.defines(name)), None)


def _has_shrunk(old: Meaning, new: Meaning) -> bool:
    if isinstance(old, ty.Type) and isinstance(new, ty.Type):
        return not holds(new, old)
    before, after = _number(old), _number(new)
    return before is not None and after is not None and after < before


def _number(meaning: Meaning) -> Fraction | None:
    if isinstance(meaning, Value) and isinstance(meaning.type, ty.Int | ty.Time) and meaning.constant:
        return Fraction(meaning.constant[0], 1000 if isinstance(meaning.type, ty.Time) else 1)
    return meaning if isinstance(meaning, Fraction) else None


def _variables(pair: Pair) -> Iterator[Sign]:
    for name, old in pair.old.chart.variables.items():
        if (new := pair.new.chart.variables.get(name)) and not holds(new.type, old.type):
            element = element_of(pair.new, name)
            if str(new.type) == str(old.type):
                yield Sign(element, f"{element} is now a `bound`, where the search stops instead of failing.")
            else:
                yield Sign(element, f"{element} has shrunk from {old.type} to {new.type}.")


def _instances(pair: Pair) -> Iterator[Sign]:
    kept = {instance.name for instance in pair.new.chart.instances}
    for instance in pair.old.chart.instances:
        if instance.name not in kept and pair.old.scope.inner:
            yield Sign(instance.element, f"{instance.name} is no longer part of {pair.name}.")


def _parameters(pair: Pair) -> Iterator[Sign]:
    def calls(
        machine_steps: Iterable[tuple[str, tuple[str, ...]]],
    ) -> dict[tuple[str, int], set[tuple[str, ...]]]:
        found: dict[tuple[str, int], set[tuple[str, ...]]] = {}
        for element, arguments in machine_steps:
            found.setdefault((element, len(arguments)), set()).add(arguments)
        return found

    before, after = (
        calls(
            [(element_of(machine, one.signal.family), one.signal.arguments) for one in machine.chart.stimuli]
            + [(one.element, one.mark.arguments) for one in machine.chart.transitions]
        )
        for machine in (pair.old, pair.new)
    )
    for (element, count), old in before.items():
        if lost := sorted(old - after.get((element, count), old)):
            name = element.rpartition(".")[2]
            yield Sign(
                element, f"There is no longer {listing((call_name(name, one) for one in lost), 'or', 4)}."
            )


def _channels(pair: Pair) -> Iterator[Sign]:
    after = {channel.name: channel for channel in pair.new.chart.channels}
    for old in pair.old.chart.channels:
        element, new = element_of(pair.old, old.signal.family), after.get(old.name)
        kept = new.properties if new else ()
        if lost := [one for one in old.properties if one in _CHANNEL_FAULTS and one not in kept]:
            yield Sign(element, f"{element} is no longer {listing(lost, 'or')}.")
        if new and not holds(new.queue.type, old.queue.type):
            yield Sign(element, f"{element} has shrunk from {old.queue.type} to {new.queue.type}.")


def _budgets(pair: Pair) -> Iterator[Sign]:
    after = {one.signal.family: one for one in pair.new.chart.stimuli}
    for old in (one for one in pair.old.chart.stimuli if one.kind == "fault"):
        element, new = element_of(pair.old, old.signal.family), after.get(old.signal.family)
        if new is None:
            yield Sign(element, f"The fault {element} is gone.")
        elif new.kind != "fault":
            yield Sign(element, f"{element} is no longer a fault, so the design may count on it.", new.span)
        elif new.strikes and (not old.strikes or new.strikes.high < old.strikes.high):
            yield Sign(element, f"{element} now has a budget of {new.strikes.high}.", new.span)
