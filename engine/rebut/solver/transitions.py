"""A transition system as formulas: each step is run once, on a configuration of variables."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from math import prod

import z3

from rebut.model import terms as t
from rebut.model.marks import Halt
from rebut.model.programs import Assign, Assume, Branch, Pick, Program
from rebut.model.system import Configuration, Step, TransitionSystem
from rebut.solver.encoding import Encoding, Formula, Leaf, as_number, as_truth

MOST_CASES = 256  # of the choices that decide whether an urgent step can be taken


@dataclass(frozen=True)
class Target:
    """What is sought: a configuration where `condition` holds, or with `errors` a run that breaks off.

    A run breaks off where `condition` has no value, and at any halt but a declared `bound`. Without
    `doubtful`, no step of it may depend on an unknown.
    """

    condition: t.Term
    doubtful: bool = True
    errors: bool = False


@dataclass(frozen=True)
class Effect:
    """One step. Where it is `taken`, it gives `after`. `choices` are the variables of its own."""

    step: Step
    choices: list[Formula]
    taken: Formula
    after: list[Formula]
    halts: dict[Halt, Formula]

    @property
    def errors(self) -> list[Formula]:
        return [where for halt, where in self.halts.items() if halt.kind != "bound"]


class Relation:
    """`now` has a variable for each slot. Unless it `is_exact`, some steps escape being outranked."""

    def __init__(self, system: TransitionSystem, doubtful: bool, beside: "Relation | None" = None) -> None:
        self.system, self._doubtful, self.is_exact = system, doubtful, True
        # In a context that all shared, earlier questions would sway the answer.
        self.context: z3.Context = beside.context if beside else z3.Context()
        self.now = self.variables("other" if beside else "now")
        self._equations: dict[tuple[int, int], Formula] = {}
        self.start = self._effect(_Run(self, self.constants(system.blank), system.start), [])
        self.steps = list(self._ranked_effects())

    def variables(self, prefix: str) -> list[Formula]:
        sorts = (z3.Bool if is_flag(slot) else z3.Int for slot in self.system.slots)
        return [sort(f"{prefix}.{index}", self.context) for index, sort in enumerate(sorts)]

    def constants(self, configuration: Configuration) -> list[Formula]:
        return [
            z3.BoolVal(bool(value), self.context) if is_flag(slot) else z3.IntVal(value, self.context)
            for slot, value in zip(self.system.slots, configuration, strict=True)
        ]

    def reading(self, cells: Sequence[Formula]) -> Encoding:
        """For terms that read only slots."""

        def cell(slot: Leaf) -> Formula:
            assert isinstance(slot, t.Slot)
            return cells[slot.index]

        return Encoding(self.context, cell)

    def meets(self, target: Target, cells: Sequence[Formula]) -> Formula:
        value, halts = (encoding := self.reading(cells)).encoded(target.condition)
        if target.errors and halts is not None:
            return z3.Or(as_truth(value), halts)
        return encoding.holds(target.condition)

    def leads(self, effect: Effect, cells: Sequence[Formula]) -> Formula:
        """The step is taken, and `cells` are what it gives."""
        return self.all([effect.taken, *map(self._equal, cells, effect.after)])

    def all(self, formulas: Iterable[Formula]) -> Formula:
        return z3.And(*formulas, self.context)

    def any(self, formulas: Iterable[Formula]) -> Formula:
        return z3.Or(*formulas, self.context)

    def _equal(self, cell: Formula, value: Formula) -> Formula:
        """Most steps leave most cells alone, so the same equations come up again and again."""
        if (key := (cell.get_id(), value.get_id())) not in self._equations:
            self._equations[key] = cell == value
        return self._equations[key]

    def _ranked_effects(self) -> Iterator[Effect]:
        """A step that is sure outranks later ones. One that is only possible makes them doubtful."""
        outranking: list[Formula] = []
        for rank, steps in groupby(self.system.steps, key=lambda step: step.rank):
            runs = [_Run(self, self.now, step) for step in steps]
            yield from (self._effect(run, outranking) for run in runs)
            if rank < self.system.steps[-1].rank:
                enabled = [run.can_happen(surely=self._doubtful) for run in runs]
                outranking += (where for where in enabled if where is not None)
                self.is_exact &= all(where is not None for where in enabled)

    def _effect(self, run: "_Run", outranking: list[Formula]) -> Effect:
        conditions = [*run.ranges(), *map(z3.Not, outranking)]
        allowed = self.all(conditions if self._doubtful else [*conditions, z3.Not(self.any(run.doubts))])
        return Effect(
            step=run.step,
            choices=[variable for variable, _ in run.choices],
            taken=z3.simplify(z3.And(allowed, run.alive)),
            after=run.after(),
            halts={halt: z3.And(allowed, self.any(ways)) for halt, ways in run.halts.items()},
        )


def is_flag(cell: t.Slot | t.Local) -> bool:
    return (cell.low, cell.high) == (0, 1)


def ranges(slots: Iterable[t.Slot]) -> Iterator[t.Term]:
    """What the types promise. An `int` has no range here, since 2^62 is only the limit of a search."""
    for slot in (slot for slot in slots if not is_flag(slot)):
        if slot.low > -t.INT_LIMIT:
            yield t.Apply(">=", slot, t.Const(slot.low))
        if slot.high < t.INT_LIMIT:
            yield t.Apply("<=", slot, t.Const(slot.high))


def configuration_in(model: z3.ModelRef, cells: Iterable[Formula]) -> Configuration:
    return tuple(model.eval(as_number(cell), model_completion=True).as_long() for cell in cells)


class _Run:
    """All the runs of one step at once, as `interpreter.Run` is one of them. `alive` is where it goes on."""

    def __init__(self, relation: Relation, before: list[Formula], step: Step) -> None:
        self.step, self._relation, self._before = step, relation, before
        self._context = relation.context
        self._written: dict[t.Slot | t.Local, Formula] = {}
        self.choices: list[tuple[Formula, range]] = []
        self.doubts: list[Formula] = []
        self.halts: dict[Halt, list[Formula]] = {}
        self.alive = z3.BoolVal(True, self._context)
        self._execute(step.body)

    def after(self) -> list[Formula]:
        cells = list(self._before)
        for slot, value in self._written.items():
            if isinstance(slot, t.Slot):
                cells[slot.index] = z3.simplify(as_truth(value) if is_flag(slot) else as_number(value))
        return cells

    def ranges(self) -> Iterator[Formula]:
        for variable, values in self.choices:
            yield from (values[0] <= variable, variable <= values[-1])

    def can_happen(self, surely: bool) -> Formula | None:
        """Where some choices give an edge, even one that halts. None if there are too many to list."""
        any_of = self._relation.any
        happens = any_of([self.alive, *(way for ways in self.halts.values() for way in ways)])
        happens = z3.simplify(z3.And(happens, z3.Not(any_of(self.doubts))) if surely else happens)
        deciding = [
            (variable, values)
            for variable, values in self.choices
            if not happens.eq(self._given(happens, variable, values[0]))
        ]
        if prod(len(values) for _, values in deciding) > MOST_CASES:
            return None
        for variable, values in deciding:
            happens = any_of([self._given(happens, variable, value) for value in values])
        return happens

    def _given(self, formula: Formula, variable: Formula, value: int) -> Formula:
        return z3.substitute(formula, (variable, z3.IntVal(value, self._context)))

    def _execute(self, program: Program) -> None:
        for instruction in program:
            match instruction:
                case Assume(condition):
                    holds = as_truth(self._value(condition))
                    self.alive = z3.And(self.alive, holds)
                case Assign(target, value):
                    self._written[target] = self._value(value)
                case Branch(condition, then, otherwise):
                    self._branch(as_truth(self._value(condition)), then, otherwise)
                case Pick(target):
                    self._written[target] = self._choose(range(target.low, target.high + 1))

    def _branch(self, condition: Formula, then: Program, otherwise: Program) -> None:
        alive, written = self.alive, self._written
        arms, ends, is_cut = [], [], False
        for program, guard in ((then, condition), (otherwise, z3.Not(condition))):
            self.alive = entered = z3.And(alive, guard)
            self._written = dict(written)
            self._execute(program)
            arms.append(self._written)
            ends.append(self.alive)
            is_cut |= self.alive is not entered
        self.alive, self._written = z3.Or(ends) if is_cut else alive, written
        for cell in arms[0] | arms[1]:
            first, second = (arm[cell] if cell in arm else self._read(cell) for arm in arms)
            written[cell] = first if first is second else _either(condition, first, second)

    def _read(self, leaf: Leaf) -> Formula:
        if isinstance(leaf, t.Unknown):
            return self._choose(range(2)) == 1
        if leaf in self._written:
            return self._written[leaf]
        return self._before[leaf.index] if isinstance(leaf, t.Slot) else z3.IntVal(0, self._context)

    def _choose(self, values: range) -> Formula:
        self.choices.append((z3.FreshInt("c", self._context), values))
        return self.choices[-1][0]

    def _value(self, term: t.Term) -> Formula:
        encoding, term = Encoding(self._context, self._read), _unshared(term)
        value, halts = encoding.encoded(term)
        self._mark(encoding, term, self.alive)
        if halts is not None:
            self.alive = z3.And(self.alive, z3.Not(halts))
        return value

    def _mark(self, encoding: Encoding, term: t.Term, reached: Formula) -> None:
        """Notes where each unknown of a term is consulted, and where each halt is the first."""
        if encoding.encoded(term).halts is None and not t.is_doubtful(term):
            return
        for part, evaluated in _in_order(encoding, term, reached):
            self._mark(encoding, part, evaluated)
        match term:
            case t.Unknown():
                self.doubts.append(reached)
            case t.Fail(halt):
                self.halts.setdefault(halt, []).append(reached)
            case t.Within(inner, low, high, halt) if halt is not t.TOO_LARGE:
                outside = z3.Or(encoding.number(inner) < low, encoding.number(inner) > high)
                self.halts.setdefault(halt, []).append(z3.And(_past(encoding, inner, reached), outside))


def _in_order(encoding: Encoding, term: t.Term, reached: Formula) -> Iterator[tuple[t.Term, Formula]]:
    """Each part of a term, with where it is evaluated."""
    if isinstance(term, t.Select):
        yield term.index, reached
        index, reached = encoding.number(term.index), _past(encoding, term.index, reached)
        yield from ((option, z3.And(reached, index == n)) for n, option in enumerate(term.options))
        return
    for part in t.parts(term):
        yield part, reached
        reached = _past(encoding, part, reached)
        if isinstance(term, t.And | t.Or):
            truth = encoding.truth(part)
            reached = z3.And(reached, truth if isinstance(term, t.And) else z3.Not(truth))


def _past(encoding: Encoding, term: t.Term, reached: Formula) -> Formula:
    halts = encoding.encoded(term).halts
    return reached if halts is None else z3.And(reached, z3.Not(halts))


def _unshared(term: t.Term) -> t.Term:
    """An unknown is a new choice each time that it is evaluated, so each use gets a term of its own."""
    if isinstance(term, t.Unknown):
        return t.Unknown(term.doubt)
    return t.with_parts(term, tuple(map(_unshared, t.parts(term)))) if t.is_doubtful(term) else term


def _either(condition: Formula, first: Formula, second: Formula) -> Formula:
    if z3.is_bool(first) != z3.is_bool(second):
        first, second = as_number(first), as_number(second)
    return z3.If(condition, first, second)
