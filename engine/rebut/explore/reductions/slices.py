"""A system without the variables that a question cannot depend on.

A variable matters if the question reads it, or if it has a say in one that matters, in whether a step can
be taken, in what the step fires or doubts, or in whether it halts.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace

from rebut.explore import interpreter
from rebut.explore.limits import Limits
from rebut.explore.reductions import Reduction
from rebut.explore.reductions.effects import Effect, Terms, example, free_choices
from rebut.explore.traces import Course, Move, first_of, moves_from
from rebut.model import terms as t
from rebut.model.marks import Halt
from rebut.model.programs import Assign, Assume, Branch, Instruction, Note, Pick, Program
from rebut.model.system import Configuration, Step, TransitionSystem
from rebut.model.terms import Term

MOST_QUESTIONS = 200  # to the solver, of whether a step can halt
MOST_LAPS = 8

Node = Hashable
"""A variable by its name, a step, or a step with one of its locals or halts."""


class Slicer:
    def __init__(self, system: TransitionSystem, limits: Limits) -> None:
        self._system, self._limits = system, limits
        self._needs: dict[Node, set[Node]] = defaultdict(set)
        self._halts: dict[tuple[Step, Halt], bool | None] = {}
        self._questions = 0
        self._changing: set[str] = set()
        self._slices: dict[frozenset[Node], Reduction] = {}
        for step in (system.start, *system.steps):
            self._read(step, step.body, set())

    def without_the_rest(self, variables: Iterable[str], every_step: bool) -> Reduction | None:
        """Unless `every_step` is asked for, those that change nothing that matters go too."""
        steps = (step for step in self._system.steps if every_step or step.is_hurried)
        needed = self._closure({*variables, self._system.start, *steps}, set())
        for halt in self._halts:
            if self._changing <= needed:
                return None
            more = self._closure({halt}, needed)
            if not self._changing & more or self._can_happen(*halt):
                needed |= more
        if self._changing <= needed:
            return None
        if (key := frozenset(needed)) not in self._slices:
            self._slices[key] = _Slice(self._system, key).reduction(tuple(sorted(self._changing - needed)))
        return self._slices[key]

    def _read(self, step: Step, program: Program, control: set[Node]) -> None:
        for instruction in program:
            match instruction:
                case Assign(target, value):
                    self._needs[node := _node(step, target)] |= {step, *control, *_reads(step, value)}
                    self._note_marks(step, value, {node})
                    is_fixed = step is self._system.start and isinstance(value, t.Const) and not control
                    self._changing |= (
                        {target.variable} if isinstance(target, t.Slot) and not is_fixed else set()
                    )
                case Pick(target):
                    self._needs[_node(step, target)] |= control
                case Assume(condition):
                    self._needs[step] |= control | _reads(step, condition)
                    self._note_marks(step, condition, set())
                case Note():
                    self._needs[step] |= control
                case Branch(condition, then, otherwise):
                    inside = control | _reads(step, condition)
                    self._note_marks(step, condition, inside)
                    self._read(step, then + otherwise, inside)

    def _note_marks(self, step: Step, term: Term, needs: set[Node]) -> None:
        if t.is_doubtful(term):
            self._needs[step] |= needs
        for halt in _halts_of(term):
            self._halts[step, halt] = None
            self._needs[step, halt] |= {step, *needs}

    def _closure(self, nodes: set[Node], known: set[Node]) -> set[Node]:
        found = nodes - known
        pending = list(found)
        while pending:
            new = self._needs[pending.pop()] - found - known
            found |= new
            pending += new
        return found

    def _can_happen(self, step: Step, halt: Halt) -> bool:
        """False only where the step's own conditions rule it out, as in `if n < MAX { n += 1 }`."""
        if self._halts[step, halt] is None and halt is not t.TOO_LARGE and self._questions < MOST_QUESTIONS:
            self._questions += 1
            terms = Terms()
            before = [terms.leaf(slot) for slot in self._system.slots]
            effect = Effect(terms, before, free_choices(terms, step.body)).execute(step.body)
            halting = effect.marks.get(halt, terms.false)
            self._halts[step, halt] = example([halting], self._limits.deadline) is not None
        return self._halts[step, halt] is not False


def _node(step: Step, cell: t.Slot | t.Local) -> Node:
    return cell.variable if isinstance(cell, t.Slot) else (step, cell.index)


def _reads(step: Step, term: Term) -> set[Node]:
    return {_node(step, part) for part in t.subterms(term) if isinstance(part, t.Slot | t.Local)}


def _halts_of(term: Term) -> Iterator[Halt]:
    """Only a search has a limit on an `int`. A product gets there so soon that it cannot be ignored."""
    parts = list(t.subterms(term))
    multiplies = any(isinstance(part, t.Apply) and part.operator == "*" for part in parts)
    halts = (part.halt for part in parts if isinstance(part, t.Within | t.Fail))
    return (halt for halt in halts if multiplies or halt is not t.TOO_LARGE)


class _Slice:
    """The slots that are left out stay in place, and keep their resting values."""

    def __init__(self, system: TransitionSystem, needed: frozenset[Node]) -> None:
        self._system, self._needed = system, needed
        self._kept = [slot.index for slot in system.slots if slot.variable in needed]
        self._whole = {step: replace(step, body=self._pinned(step, step.body)) for step in system.steps}
        self._originals = {
            replace(step, body=self._cut(step, step.body)): step for step in system.steps if step in needed
        }

    def reduction(self, left_out: tuple[str, ...]) -> Reduction:
        system, steps = self._system, tuple(self._originals)
        start = replace(system.start, body=self._cut(system.start, system.start.body))
        sliced = TransitionSystem(system.slots, start, steps)
        return Reduction(sliced, self._lift, left_out, has_every_step=len(steps) == len(system.steps))

    def _cut(self, step: Step, program: Program) -> Program:
        kept: list[Instruction] = []
        for instruction in program:
            match instruction:
                case Assign(target) | Pick(target) if _node(step, target) not in self._needed:
                    pass
                case Branch(condition, then, otherwise):
                    arms = self._cut(step, then), self._cut(step, otherwise)
                    may_halt = any((step, halt) in self._needed for halt in _halts_of(condition))
                    kept += [Branch(condition, *arms)] * (any(arms) or may_halt or t.is_doubtful(condition))
                case _:
                    kept.append(instruction)
        return tuple(kept)

    def _pinned(self, step: Step, program: Program) -> Program:
        """The whole program, but with the first value for each choice that does not matter."""
        pinned: list[Instruction] = []
        for instruction in program:
            match instruction:
                case Pick(target) if _node(step, target) not in self._needed:
                    instruction = Assign(target, t.Const(target.low))
                case Assign(target, value) if _node(step, target) not in self._needed:
                    instruction = Assign(target, _unlimited(value))
                case Branch(condition, then, otherwise):
                    is_kept = self._cut(step, (instruction,))
                    arms = self._pinned(step, then), self._pinned(step, otherwise)
                    instruction = Branch(condition if is_kept else _unlimited(condition), *arms)
            pinned.append(instruction)
        return tuple(pinned)

    def _lift(self, course: Course) -> Course:
        start = replace(self._system.start, body=self._pinned(self._system.start, self._system.start.body))
        whole = TransitionSystem(self._system.slots, start, tuple(self._whole.values()))
        starts = (one for one in interpreter.initial(whole) if self._agree(one.configuration, course.start))
        first = next(starts)
        surest = next((one for one in starts if not one.label.doubts), first) if first.label.doubts else first
        assert surest.configuration is not None
        moves = list(self._retraced(whole, surest.configuration, course.moves))
        lifted = Course(surest.configuration, moves, course.loop_from)
        return lifted if course.loop_from is None else self._closed(whole, lifted, course)

    def _closed(self, whole: TransitionSystem, lifted: Course, sliced: Course) -> Course:
        """Goes round a loop until what was left out repeats as well, which a counter may never do."""
        lap, moves = sliced.moves[sliced.loop_from :], list(lifted.moves)
        lap_starts: dict[Configuration, int] = {}
        while len(lap_starts) < MOST_LAPS and (end := moves[-1].after) is not None:
            lap_starts[moves[-len(lap)].before] = len(moves) - len(lap)
            if end in lap_starts:
                return Course(lifted.start, moves, lap_starts[end])
            moves += self._retraced(whole, end, lap)
        return lifted

    def _retraced(self, whole: TransitionSystem, here: Configuration, moves: list[Move]) -> Iterator[Move]:
        for move in moves:
            step = self._whole[self._originals[move.label.step]]
            label = replace(move.label, step=step)
            taken = (one for one in moves_from(whole, here, step) if one.label == label)
            yield (real := first_of(one for one in taken if self._agree(one.after, move.after)))
            here = real.after or here

    def _agree(self, a: Configuration | None, b: Configuration | None) -> bool:
        return a is b if a is None or b is None else all(a[index] == b[index] for index in self._kept)


def _unlimited(term: Term) -> Term:
    if isinstance(term, t.Within) and term.halt is t.TOO_LARGE:
        return _unlimited(term.term)
    return t.with_parts(term, tuple(map(_unlimited, t.parts(term))))
