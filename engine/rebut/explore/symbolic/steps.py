"""Runs a step from every configuration, with every choice, at once. It mirrors `interpreter.Run`."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from rebut.explore.symbolic.diagrams import Bdd
from rebut.explore.symbolic.encoding import Encoding
from rebut.explore.symbolic.layout import NO_SLOT, Window
from rebut.explore.symbolic.words import Word
from rebut.model import terms as t
from rebut.model.marks import OUTRANKED, Doubt, Halt, Mark
from rebut.model.programs import Assign, Assume, Branch, Note, Pick, Program
from rebut.model.system import Rank, Step, TransitionSystem
from rebut.model.terms import Slot


class Choice(NamedTuple):
    """In a run that has not `made` it, its bits are 0, so that each run is exactly one assignment."""

    made: Bdd
    bits: tuple[Bdd, ...]


class Overflow(NamedTuple):
    slot: Slot
    runs: Bdd
    value: Word


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Sets of the runs of one step. A run is a configuration together with the choices made from it.

    `written` gives the value, after a `finished` run, of each variable that one may change.
    """

    step: Step
    runs: Bdd
    finished: Bdd
    doubtful: Bdd
    marks: dict[Mark, Bdd]
    written: dict[int, Bdd]
    choices: list[Choice]
    chosen: Bdd
    overflows: list[Overflow]

    def sources(self, runs: Bdd) -> Bdd:
        return runs.exists(self.chosen)

    def ranked(self, allowed: Bdd, outranked: Bdd) -> "Outcomes":
        """With only the runs from `allowed` configurations, and those from `outranked` ones in doubt."""
        marks = {OUTRANKED: self.runs & outranked, **self.marks}
        return replace(
            self,
            runs=self.runs & allowed,
            finished=self.finished & allowed,
            doubtful=self.doubtful | outranked,
            marks={mark: runs & allowed for mark, runs in marks.items()},
            overflows=[one._replace(runs=one.runs & allowed) for one in self.overflows],
        )


class Compiler:
    def __init__(self, encoding: Encoding) -> None:
        self.encoding = encoding
        self._plain: dict[int, tuple[t.Term, Bdd | None]] = {}

    def start(self, system: TransitionSystem) -> Outcomes:
        return _Execution(self, dict(zip(system.slots, system.blank, strict=True))).outcomes(system.start)

    def steps(self, system: TransitionSystem) -> Iterator[Outcomes]:
        diagrams = self.encoding.diagrams
        possible = certain = diagrams.false  # where an earlier rank has any run, and a doubt-free one
        for rank in Rank:
            steps = [step for step in system.steps if step.rank is rank]
            peers = [_Execution(self).outcomes(step) for step in steps]
            for one in peers:
                diagrams.spend(certain.node_count())
                yield one.ranked(~certain, possible & ~certain)
            if rank is not Rank.ORDINARY:
                possible |= diagrams.any(one.sources(one.runs) for one in peers)
                certain |= diagrams.any(one.sources(one.runs & ~one.doubtful) for one in peers)

    def truth(self, condition: t.Term) -> tuple[Bdd, Bdd]:
        """Where a condition without unknowns is true, and where it halts."""
        execution = _Execution(self)
        holds = execution.truth(condition, self.encoding.diagrams.true)
        return holds & execution.going, ~execution.going

    def plain_truth(self, condition: t.Term) -> Bdd | None:
        """Where a condition holds, if it only reads slots. Every step shares those of an observer."""
        if id(condition) not in self._plain:
            impure = t.Local | t.Unknown | t.Within | t.Fail
            plain = not any(isinstance(part, impure) for part in t.subterms(condition))
            self._plain[id(condition)] = condition, self.truth(condition)[0] if plain else None
        return self._plain[id(condition)][1]


class _Execution:
    """`here` is the runs whose branches lead to a point of the program, and `going` those not yet ended."""

    def __init__(self, compiler: Compiler, known: dict[Slot, int] | None = None) -> None:
        self._compiler, self._encoding = compiler, compiler.encoding
        self._diagrams, self._arithmetic = self._encoding.diagrams, self._encoding.arithmetic
        self.going = self._well_chosen = self._diagrams.true
        self._halted = self._diagrams.false
        self._slots = {
            slot: self._encoding.encode(self._encoding.fields[slot].window, self._arithmetic.constant(value))
            for slot, value in (known or {}).items()
        }
        self._locals: dict[int, Word] = {}
        self._marks: dict[Mark, Bdd] = {}
        self._choices: list[Choice] = []
        self._overflows: list[Overflow] = []
        self._lanes_used: Counter[Slot] = Counter()
        self._anchor = NO_SLOT

    def outcomes(self, step: Step) -> Outcomes:
        self._execute(step.body, self._diagrams.true)
        runs = (self.going | self._halted) & self._well_chosen
        marks = {mark: marked & runs for mark, marked in self._marks.items()}
        return Outcomes(
            step,
            runs,
            finished=self.going & self._well_chosen,
            doubtful=self._diagrams.any(marks[mark] for mark in marks if isinstance(mark, Doubt)),
            marks=marks,
            written=self._written(),
            choices=self._choices,
            chosen=self._diagrams.all(bit for choice in self._choices for bit in choice.bits),
            overflows=[one._replace(runs=one.runs & runs) for one in self._overflows],
        )

    def _written(self) -> dict[int, Bdd]:
        return {
            variable: bit
            for slot, bits in self._slots.items()
            for variable, bit in zip(self._encoding.fields[slot].variables, bits, strict=True)
            if bit != self._diagrams.variable(variable)
        }

    def _execute(self, program: Program, here: Bdd) -> None:
        for instruction in program if here.satisfiable() else ():
            self._anchor = self._encoding.anchors.get(id(instruction), NO_SLOT)
            self._diagrams.spend(here.node_count())
            match instruction:
                case Assume(condition):
                    holds = self._test(condition, here)
                    self.going &= here.imp(holds)
                case Assign(Slot() as slot, value):
                    self._store(slot, self._number(value, here), here)
                case Assign(t.Local() as local, value):
                    self._bind(local, self._number(value, here), here)
                case Branch(condition, then, otherwise):
                    holds = self._test(condition, here)
                    self._execute(then, here & holds)
                    self._execute(otherwise, here & ~holds)
                case Note(mark):
                    self._note(mark, here)
                case Pick(local):
                    self._bind(local, self._choose(Window(local.low, local.high), here), here)

    def _bind(self, local: t.Local, value: Word, here: Bdd) -> None:
        self._locals[local.index] = self._arithmetic.choose(here, value, self._number(local, here))

    def _store(self, slot: Slot, value: Word, here: Bdd) -> None:
        window = self._encoding.fields[slot].window
        if window != (slot.low, slot.high):
            outside = here & ~self._arithmetic.within(value, *window)
            if (runs := outside & self.going).satisfiable():
                self._overflows.append(Overflow(slot, runs, value))
                self._end(outside)
        pairs = zip(self._encoding.encode(window, value), self._bits(slot), strict=True)
        self._slots[slot] = tuple(here.ite(new, old) for new, old in pairs)

    def _bits(self, slot: Slot) -> tuple[Bdd, ...]:
        return self._slots.get(slot) or self._encoding.bits[slot]

    def _test(self, condition: t.Term, here: Bdd) -> Bdd:
        if (before := self._compiler.plain_truth(condition)) is None:
            return self.truth(condition, here)
        written = self._written()
        return before.substitute(Bdd.make_substitution(written.items())) if written else before

    def truth(self, term: t.Term, here: Bdd) -> Bdd:
        match term:
            case t.Not(operand):
                return ~self.truth(operand, here)
            case t.And(operands):
                return self._all(operands, here, wanted=True)
            case t.Or(operands):
                return ~self._all(operands, here, wanted=False)
        return self._diagrams.any(self._number(term, here).bits)

    def _all(self, operands: tuple[t.Term, ...], here: Bdd, wanted: bool) -> Bdd:
        so_far = self._diagrams.true
        for operand in operands:
            holds = self.truth(operand, here & so_far)
            so_far &= holds if wanted else ~holds
            self._diagrams.spend(so_far.node_count())
        return so_far

    def _number(self, term: t.Term, here: Bdd) -> Word:
        arithmetic = self._arithmetic
        match term:
            case t.Slot():
                return self._encoding.decode(self._encoding.fields[term].window, self._bits(term))
            case t.Const(value):
                return arithmetic.constant(value)
            case t.Local(index):
                return self._locals.get(index) or arithmetic.constant(0)
            case t.Apply(operator, left, right):
                return arithmetic.calculate(operator, self._number(left, here), self._number(right, here))
            case t.Select(index, options):
                return self._select(self._number(index, here), options, here)
            case t.Within(inner, low, high, halt):
                word = self._number(inner, here)
                self._halt(halt, here & ~arithmetic.within(word, low, high))
                return arithmetic.narrowed(word, low, high)
            case t.Fail(halt):
                self._halt(halt, here)
                return arithmetic.constant(0)
            case t.Unknown(doubt):
                self._note(doubt, here)
                return self._choose(Window(0, 1), here)
        return arithmetic.unsigned([self.truth(term, here)])

    def _select(self, index: Word, options: tuple[t.Term, ...], here: Bdd) -> Word:
        result = self._arithmetic.constant(0)
        for number, option in enumerate(options):
            selected = self._arithmetic.compare("==", index, self._arithmetic.constant(number))
            if selected.satisfiable():
                result = self._arithmetic.choose(selected, self._number(option, here & selected), result)
                self._diagrams.spend(result.bits[0].node_count())
        return result

    def _choose(self, values: Window, here: Bdd) -> Word:
        lane = self._encoding.fields[self._anchor].lanes[self._lanes_used[self._anchor]]
        self._lanes_used[self._anchor] += 1
        choice = Choice(here & self.going, self._encoding.variables(lane[: values.width]))
        self._choices.append(choice)
        offered = self._arithmetic.within(self._arithmetic.unsigned(choice.bits), 0, values.high - values.low)
        self._well_chosen &= choice.made.ite(offered, ~self._diagrams.any(choice.bits))
        return self._encoding.decode(values, choice.bits)

    def _note(self, mark: Mark, here: Bdd) -> None:
        if (runs := here & self.going).satisfiable():
            self._marks[mark] = self._marks.get(mark, self._diagrams.false) | runs

    def _halt(self, halt: Halt, here: Bdd) -> None:
        self._note(halt, here)
        self._end(here)

    def _end(self, here: Bdd) -> None:
        self._halted |= here & self.going
        self.going &= ~here
