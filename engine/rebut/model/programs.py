"""The small programs that steps run. Loops over a type are unrolled before they get here."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from rebut.model.marks import Fired
from rebut.model.terms import Const, Local, Slot, Term, interval


@dataclass(frozen=True, slots=True)
class Assign:
    """The value is always within the target's range: `Within` has seen to it."""

    target: Slot | Local
    value: Term


@dataclass(frozen=True, slots=True)
class Branch:
    condition: Term
    then: "Program"
    otherwise: "Program" = ()


@dataclass(frozen=True, slots=True)
class Pick:
    """The rest of the step runs once for each value of `target`, from the lowest up."""

    target: Local


@dataclass(frozen=True, slots=True)
class Assume:
    """Where the condition is false, this run of the step does not exist."""

    condition: Term


@dataclass(frozen=True, slots=True)
class Note:
    mark: Fired


Instruction = Assign | Branch | Pick | Assume | Note
Program = tuple[Instruction, ...]


def when(condition: Term, then: Iterable[Instruction], otherwise: Iterable[Instruction] = ()) -> Program:
    if isinstance(condition, Const):
        return tuple(then if condition.value else otherwise)
    return (Branch(condition, tuple(then), tuple(otherwise)),)


def instructions(program: Program) -> Iterator[Instruction]:
    """Every instruction of a program, those inside branches included."""
    for instruction in program:
        yield instruction
        if isinstance(instruction, Branch):
            yield from instructions(instruction.then + instruction.otherwise)


def joined(programs: Iterable[Program]) -> Program:
    return tuple(instruction for program in programs for instruction in program)


def terms_of(program: Program) -> Iterator[Term]:
    for instruction in instructions(program):
        match instruction:
            case Assign(_, term) | Branch(term) | Assume(term):
                yield term


class Memory:
    """Hands out slots and locals."""

    def __init__(self, slots: Iterable[Slot] = (), first_local: int = 0) -> None:
        self.slots = list(slots)
        self._next_local = first_local

    def fork(self) -> "Memory":
        return Memory(self.slots, self._next_local)

    def slot(self, variable: str, low: int = 0, high: int = 1) -> Slot:
        self.slots.append(Slot(len(self.slots), low, high, variable))
        return self.slots[-1]

    def local(self, low: int = 0, high: int = 1) -> Local:
        self._next_local += 1
        return Local(self._next_local - 1, low, high)

    def freeze(self, term: Term, program: list[Instruction]) -> Term:
        """The value that `term` has at the end of `program`, whatever is assigned after that."""
        if isinstance(term, Const):
            return term
        local = self.local(*interval(term))
        program.append(Assign(local, term))
        return local
