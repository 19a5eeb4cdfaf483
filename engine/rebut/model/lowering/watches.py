"""Makes every step keep up the slots behind `fired`, `received`, `occurred` and `old`."""

from dataclasses import replace

from rebut.model import terms as t
from rebut.model.chart import Happening, Watches
from rebut.model.programs import Assign, Branch, Instruction, Note, Program
from rebut.model.system import Step, TransitionSystem
from rebut.model.terms import Slot


def watched(system: TransitionSystem, watches: Watches) -> TransitionSystem:
    """`system` already has the slots of the watches."""
    flags = [*watches.last.items(), *watches.ever.items()]
    if not flags and not watches.old:
        return system
    remember = tuple(Assign(copy, slot) for slot, copy in watches.old.items())
    forget = tuple(Assign(slot, t.FALSE) for slot in watches.last.values())

    def watch(step: Step) -> Step:
        raised = tuple(Assign(slot, t.TRUE) for happening, slot in flags if step.signal in happening.signals)
        return replace(step, body=remember + forget + _flagged(step.body, flags, raised))

    start = replace(system.start, body=system.start.body + remember)
    return TransitionSystem(system.slots, start, tuple(map(watch, system.steps)))


def _flagged(program: Program, flags: list[tuple[Happening, Slot]], on_any: Program) -> Program:
    """Sets the flags where a transition is noted: after the guards, and before any body."""
    result: list[Instruction] = []
    for instruction in program:
        if isinstance(instruction, Branch):
            then, otherwise = (
                _flagged(arm, flags, on_any) for arm in (instruction.then, instruction.otherwise)
            )
            instruction = Branch(instruction.condition, then, otherwise)
        result.append(instruction)
        if isinstance(instruction, Note):
            result += on_any
            result += (
                Assign(slot, t.TRUE) for happening, slot in flags if instruction.mark in happening.fired
            )
    return tuple(result)
