"""How the language reads each slot. One that it cannot read, such as a timer's, gets a name in quotes."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from rebut.model import types as ty
from rebut.model.chart import Chart, Instance, State
from rebut.model.claims import Goal
from rebut.model.lowering.observers import OBSERVER
from rebut.model.marks import qualified
from rebut.model.spelling import quote, spell_name
from rebut.model.terms import Slot
from rebut.model.values import Value


@dataclass(frozen=True)
class Reading:
    """A slot is a `number`, or else holds one of `values`, and `tests` tell some of them from the rest."""

    number: str = ""
    values: Sequence[int] = ()
    tests: Mapping[int, str] = field(default_factory=dict)


def readings(chart: Chart, slots: Sequence[Slot], goal: Goal | None = None) -> dict[Slot, Reading]:
    """`slots` are the machine's, and then those of the observer of `goal`."""
    found = {slot: reading for one in chart.instances for slot, reading in _states(one)}
    for name, value in chart.variables.items():
        found |= _cells(_variable(chart, name), value, ())
    for watches in (chart.watches, goal.watches) if goal else (chart.watches,):
        found |= {slot: _flag(slot.variable) for slot in (*watches.last.values(), *watches.ever.values())}
        found |= {copy: _old(found[slot]) for slot, copy in watches.old.items() if slot in found}
    namesakes = Counter[str]()
    for slot in (slot for slot in slots if slot not in found):
        name = slot.variable.replace(
            OBSERVER, f"claim for {goal.binding}:" if goal and goal.binding else "claim:"
        )
        namesakes[name] += 1
        text = quote(f"{name} {namesakes[name]}" if namesakes[name] > 1 else name)
        is_flag = (slot.low, slot.high) == (0, 1)
        found[slot] = _flag(text) if is_flag else Reading(text)
    return found


def _flag(text: str) -> Reading:
    return Reading(values=(0, 1), tests={1: text})


def _old(reading: Reading) -> Reading:
    tests = {value: f"old({test})" for value, test in reading.tests.items()}
    return Reading(reading.number and f"old({reading.number})", reading.values, tests)


def _states(instance: Instance) -> Iterator[tuple[Slot, Reading]]:
    """Their slot holds 0 while the state around them is not active, which a machine always is."""
    sharing: dict[Slot, list[State]] = {}
    for state in instance.root.descendants():
        assert state.slot
        sharing.setdefault(state.slot, []).append(state)
    for slot, states in sharing.items():
        tests = {state.number: qualified(_indexed(instance.name), _state(state)) for state in states}
        yield (
            slot,
            Reading(values=[*tests] if states[0].parent is instance.root else [0, *tests], tests=tests),
        )


def _state(state: State) -> str:
    endings = (state.path[-length:] for length in range(1, len(state.path)))
    return ".".join(
        map(spell_name, next((one for one in endings if ".".join(one) == state.shown), state.path))
    )


def _variable(chart: Chart, name: str) -> str:
    owner = next((one.name for one in chart.instances if one.name and name.startswith(f"{one.name}.")), "")
    own = name.removeprefix(f"{owner}.") if owner else name
    is_channel = any(channel.name == name for channel in chart.channels)
    return qualified(_indexed(owner), _indexed(own) if is_channel else spell_name(own))


def _indexed(name: str) -> str:
    head, bracket, rest = name.partition("[")
    return name and spell_name(head) + bracket + rest


def _cells(text: str, value: Value, guards: tuple[str, ...]) -> Iterator[tuple[Slot, Reading]]:
    """Unless all the `guards` hold, `text` has no value and its cells are at rest."""
    parts = value.parts
    match value.type:
        case ty.Optional():
            yield from _cells(f"({text} != none)", parts[0], guards)
            yield from _cells(text, parts[1], (*guards, f"{text} != none"))
        case ty.Queue():
            yield from _cells(f"len({text})", parts[0], guards)
            for position, item in enumerate(parts[1:]):
                yield from _cells(f"{text}[{position}]", item, (*guards, f"len({text}) > {position}"))
        case ty.Array(index):
            for key, part in zip(ty.members(index), parts, strict=True):
                yield from _cells(f"{text}[{_literal(index, key)}]", part, guards)
        case ty.Set(element):
            for member, part in zip(ty.members(element), parts, strict=True):
                yield from _cells(f"({_literal(element, member)} in {text})", part, guards)
        case ty.Record(fields):
            for (name, _), part in zip(fields, parts, strict=True):
                yield from _cells(f"{text}.{spell_name(name)}", part, guards)
        case _:
            assert isinstance(value.term, Slot)
            yield value.term, _scalar(text, value.type, guards)


def _scalar(text: str, type_: ty.Type, guards: tuple[str, ...]) -> Reading:
    match type_:
        case ty.Bool():
            return _flag(" and ".join([*guards, text]))
        case ty.Enum(names):
            tests = (" and ".join([*guards, f"{text} == {spell_name(name)}"]) for name in names)
            told = {value: test for value, test in enumerate(tests) if value or not guards}
            return Reading(values=range(len(names)), tests=told)
    return Reading(f"{text} if {' and '.join(guards)} else {ty.resting(type_)[0]}" if guards else text)


def _literal(type_: ty.Type, cells: ty.Cells) -> str:
    return spell_name(type_.names[cells[0]]) if isinstance(type_, ty.Enum) else ty.show(type_, cells)
