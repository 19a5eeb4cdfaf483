"""Programs that put typed values into slots and locals."""

from rebut.model import terms as t
from rebut.model import types as ty
from rebut.model.programs import Assign, Assume, Instruction, Memory, Pick, Program, joined, when
from rebut.model.terms import Term
from rebut.model.values import Value, compose, constant, pick


def allocate(memory: Memory, name: str, type_: ty.Type) -> Value:
    return Value(type_, tuple(memory.slot(name, low, high) for low, high in ty.ranges(type_)))


def scratch(memory: Memory, type_: ty.Type) -> Value:
    return Value(type_, tuple(memory.local(low, high) for low, high in ty.ranges(type_)))


def snapshot(memory: Memory, value: Value, program: list[Instruction]) -> Value:
    """`value` as it is at the end of `program`."""
    return Value(value.type, tuple(memory.freeze(cell, program) for cell in value.cells))


def store(memory: Memory, place: Value, value: Value) -> Program:
    """Assigns all the cells at once: no index or source sees a cell that is already written."""
    changes = [(cell, new) for cell, new in zip(place.cells, value.cells, strict=True) if cell is not new]
    if len(changes) == 1 and isinstance(only := changes[0][0], t.Slot | t.Local):
        return (Assign(only, changes[0][1]),)
    program: list[Instruction] = []
    frozen: dict[int, Term] = {}

    def write(cell: Term, new: Term) -> Program:
        if isinstance(cell, t.Slot | t.Local):
            return (Assign(cell, new),)
        if not isinstance(cell, t.Select):
            return (Assume(cell),)  # a bad index, which halts
        if id(cell.index) not in frozen:
            frozen[id(cell.index)] = memory.freeze(cell.index, program)
        index = frozen[id(cell.index)]
        arms = (when(t.apply("==", index, n), write(option, new)) for n, option in enumerate(cell.options))
        return joined(arms)

    writes = [write(cell, memory.freeze(new, program)) for cell, new in changes]
    return (*program, *(instruction for one in writes for instruction in one))


def arbitrary(memory: Memory, type_: ty.Type, program: list[Instruction]) -> Value:
    """Any value of a type, picked at the end of `program`."""
    if isinstance(type_, ty.Optional | ty.Queue):
        size = arbitrary(memory, ty.components(type_)[0], program)
        rest, held = constant(type_.element, ty.resting(type_.element)), []
        for n in range(len(ty.components(type_)) - 1):
            picks: list[Instruction] = []
            there = t.apply(">", size.term, n)
            held.append(pick(there, [rest, arbitrary(memory, type_.element, picks)]))
            program += when(there, picks)
        return compose(type_, [size, *held])
    if components := ty.components(type_):
        return compose(type_, [arbitrary(memory, component, program) for component in components])
    local = memory.local(*ty.ranges(type_)[0])
    program.append(Pick(local))
    return Value(type_, (local,))
