"""What a step means. This is the judge of the other engines, so it stays short and plain."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from rebut.model import terms as t
from rebut.model.marks import OUTRANKED, Halt, Mark
from rebut.model.programs import Assign, Assume, Branch, Note, Pick, Program
from rebut.model.system import Configuration, Label, Rank, Step, TransitionSystem


class Successor(NamedTuple):
    """`configuration` is None where the step halted. The step and its `choices` replay it."""

    label: Label
    configuration: Configuration | None
    choices: tuple[int, ...]


class Halted(Exception):
    def __init__(self, halt: Halt, value: int | None = None) -> None:
        self.halt, self.value = halt, value


Pulse = Callable[[], None] | None
"""Called before each run of a step, even one that gives nothing. It may raise, to end a search."""


def initial(system: TransitionSystem, pulse: Pulse = None) -> Iterator[Successor]:
    return outcomes(system.start, system.blank, (), pulse)


def successors(
    system: TransitionSystem, configuration: Configuration, pulse: Pulse = None
) -> Iterator[Successor]:
    """Every edge from a configuration, in the order that all engines keep."""
    possible = certain = Rank.ORDINARY  # the earliest ranks with any step, and with a doubt-free one
    for step in system.steps:
        if step.rank > certain:
            return
        for successor in outcomes(step, configuration, (OUTRANKED,) if step.rank > possible else (), pulse):
            possible = min(possible, step.rank)
            if all(doubt is OUTRANKED for doubt in successor.label.doubts):
                certain = step.rank
            yield successor


def outcomes(
    step: Step, configuration: Configuration, marks: tuple[Mark, ...] = (), pulse: Pulse = None
) -> Iterator[Successor]:
    """The runs of one step. Its choices turn like an odometer, the last one fastest."""
    choices: list[int] = []
    while True:
        if pulse:
            pulse()
        run = Run(configuration, choices)
        try:
            if run.execute(step.body):
                yield Successor(Label(step, (*marks, *run.marks)), tuple(run.slots), tuple(choices))
        except Halted as halted:
            yield Successor(Label(step, (*marks, *run.marks, halted.halt)), None, tuple(choices))
        while choices and choices[-1] + 1 == run.widths[len(choices) - 1]:
            choices.pop()
        if not choices:
            return
        choices[-1] += 1


def evaluate(term: t.Term, configuration: Configuration) -> int | None:
    """The value of a term that has no unknown in it, or None if it halts."""
    try:
        return Run(configuration, []).value(term)
    except Halted:
        return None


class Run:
    """One run of a program. It follows `choices`, and extends them with zeros when they run out."""

    def __init__(self, configuration: Configuration, choices: list[int]) -> None:
        self.slots = list(configuration)
        self.locals: dict[int, int] = {}
        self.marks: list[Mark] = []
        self.choices = choices
        self.widths: list[int] = []

    def execute(self, program: Program) -> bool:
        """False if an assumption did not hold."""
        for instruction in program:
            match instruction:
                case Assume():
                    if not self.value(instruction.condition):
                        return False
                case Assign(target, value):
                    store = self.slots if isinstance(target, t.Slot) else self.locals
                    store[target.index] = self.value(value)
                case Branch(condition, then, otherwise):
                    if not self.execute(then if self.value(condition) else otherwise):
                        return False
                case Note(mark):
                    self.marks.append(mark)
                case Pick(target):
                    self.locals[target.index] = target.low + self._choose(target.high - target.low + 1)
        return True

    def value(self, term: t.Term) -> int:
        match term:
            case t.Slot():
                return self.slots[term.index]
            case t.Const():
                return term.value
            case t.Apply():
                return int(t.OPERATORS[term.operator](self.value(term.left), self.value(term.right)))
            case t.And():
                return int(all(map(self.value, term.operands)))
            case t.Or():
                return int(any(map(self.value, term.operands)))
            case t.Not():
                return 1 - self.value(term.operand)
            case t.Local():
                return self.locals.get(term.index, 0)
            case t.Select():
                return self.value(term.options[self.value(term.index)])
            case t.Within():
                value = self.value(term.term)
                if not term.low <= value <= term.high:
                    raise Halted(term.halt, value)
                return value
            case t.Fail():
                raise Halted(term.halt)
            case t.Unknown():
                self.marks.append(term.doubt)
                return self._choose(2)

    def _choose(self, width: int) -> int:
        if len(self.widths) == len(self.choices):
            self.choices.append(0)
        self.widths.append(width)
        return self.choices[len(self.widths) - 1]
