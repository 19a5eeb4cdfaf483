"""The small conditions and assignments that a repair may use, as text in the scope of one instance."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from rebut.lang.machines.scopes import Scope
from rebut.model import declarations as d
from rebut.model import types as ty
from rebut.model.marks import qualified
from rebut.model.spelling import spell, spell_name
from rebut.model.values import Value

MOST_NUMBERS = 6

Place = tuple[str, ty.Type]


def places(scope: Scope, indices: Sequence[str]) -> list[Place]:
    """Each variable in sight that is no ghost, and each cell of one that `indices` may name."""
    found: list[Place] = []
    for outer in scope.outwards():
        for name in sorted(outer.places):
            if qualified(outer.owner, name) not in scope.chart.ghosts:
                found += _cells(
                    spell_name(name), scope.chart.variables[qualified(outer.owner, name)].type, indices
                )
    return found


def _cells(name: str, type_: ty.Type, indices: Sequence[str]) -> Iterator[Place]:
    yield name, type_
    if isinstance(type_, ty.Array):
        yield from ((f"{name}[{index}]", type_.element) for index in indices)
    elif isinstance(type_, ty.Record):
        yield from ((f"{name}.{spell_name(field)}", inner) for field, inner in type_.fields)


def conditions(scope: Scope, indices: Sequence[str]) -> Iterator[str]:
    """Some of them will not type-check, which costs less than knowing beforehand."""
    known = places(scope, indices)
    for name, type_ in known:
        yield from _about(name, type_, scope, indices)
    scalars = [(name, type_) for name, type_ in known if isinstance(type_, ty.Int | ty.Enum | ty.Optional)]
    for (left, one), (right, other) in combinations([*scalars, *((index, ty.Int()) for index in indices)], 2):
        is_ordered = isinstance(one, ty.Int) and isinstance(other, ty.Int)
        yield from (f"{left} {sign} {right}" for sign in ("==", "!=", *("<", "<=", ">", ">=") * is_ordered))
    for channel in (one for one in scope.chart.channels if isinstance(one.queue.type, ty.Queue)):
        yield from _about(channel.name, channel.queue.type, scope, indices)
    yield from (f"{sign}{spell_name(state)}" for state in scope.states for sign in ("not ", ""))
    yield from _about_others(scope)


def _about(name: str, type_: ty.Type, scope: Scope, indices: Sequence[str]) -> Iterator[str]:
    match type_:
        case ty.Bool():
            yield from (name, f"not {name}")
        case ty.Int(low, high):
            numbers = _numbers(low, high, scope)
            yield from (f"{name} {sign} {number}" for sign in ("<", ">", "==") for number in numbers)
        case ty.Enum(names):
            yield from (f"{name} {sign} {spell_name(one)}" for sign in ("==", "!=") for one in names)
        case ty.Optional():
            yield from (f"{name} == none", f"{name} != none")
        case ty.Set(element):
            yield from (f"{index} {sign} {name}" for sign in ("in", "not in") for index in indices)
            yield from _about(f"len({name})", ty.Int(0, ty.count(element)), scope, ())
        case ty.Queue(capacity):
            yield from _about(f"len({name})", ty.Int(0, capacity), scope, ())
        case ty.Array(index, ty.Bool() | ty.Enum() as element):
            yield from (
                f"all({one} for each in {index})" for one in _about(f"{name}[each]", element, scope, ())
            )


def _numbers(low: int, high: int, scope: Scope) -> list[str]:
    """A constant stands for its value, since that is likely what was meant."""
    named: dict[int, str] = {}
    for outer in scope.outwards():
        for one, _ in outer.members:
            value = outer.meaning(one.name) if isinstance(one, d.Constant) else None
            if isinstance(one, d.Constant) and isinstance(value, Value) and isinstance(value.type, ty.Int):
                named.setdefault(value.constant[0] if value.constant else low, spell_name(one.name))
    start = min(max(0, low), high)
    near = [*range(start, min(start + MOST_NUMBERS, high) + 1), *[high] * (high < ty.Int().high)]
    return [
        named.get(number, str(number)) for number in dict.fromkeys([*named, *near]) if low <= number <= high
    ]


def _about_others(scope: Scope) -> Iterator[str]:
    """The states of the system's machines."""
    system = scope.parent.members if scope.parent else []
    for machine in (one for one, _ in system if isinstance(one, d.Machine) and len(one.parameters) <= 1):
        name = spell_name(machine.name)
        for state in (spell_name(one.name) for one in machine.members if isinstance(one, d.State)):
            if machine.parameters:
                yield f"not any({name}[each].{state} for each in {spell(machine.parameters[0].type)})"
            else:
                yield from (f"{name}.{state}", f"not {name}.{state}")


def assignments(scope: Scope, indices: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each after the variable that it writes."""
    for name, type_ in places(scope, indices):
        variable = name.partition("[")[0].partition(".")[0]
        match type_:
            case ty.Bool():
                written = [f"{name} = true", f"{name} = false"]
            case ty.Int():
                written = [f"{name} += 1", f"{name} -= 1", f"{name} = 0"]
            case ty.Enum(names):
                written = [f"{name} = {spell_name(one)}" for one in names]
            case ty.Optional():
                written = [f"{name} = {value}" for value in ("none", *indices)]
            case ty.Set():
                written = [f"{name}.{verb}({index})" for verb in ("add", "remove") for index in indices]
            case _:
                written = []
        yield from ((variable, statement) for statement in written)
