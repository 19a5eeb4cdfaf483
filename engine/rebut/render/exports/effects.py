"""Steps flattened to what Promela and TLA+ can both say: some checks, then one simultaneous update.

Every term here reads the configuration before the step and cannot halt. Its only `Select` is a
conditional, it has no `min` or `max`, and it divides no negative number.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from rebut.model import terms as t
from rebut.model.marks import Halt
from rebut.model.programs import Assign, Assume, Branch, Pick, Program
from rebut.model.system import Step
from rebut.model.terms import Const, Local, Slot, Term

MOST_INLINED = 12


@dataclass(frozen=True)
class Let:
    target: Local
    term: Term


@dataclass(frozen=True)
class Choice:
    """Any value of `target` where `term` holds. Elsewhere it goes unread, so its lowest will do."""

    target: Local
    term: Term


@dataclass(frozen=True)
class Requirement:
    """Where `term` is false the step does not exist or, with a `halt`, exists and has no successor."""

    term: Term
    halt: Halt | None = None


Action = Let | Choice | Requirement


@dataclass(frozen=True)
class Effect:
    step: Step
    actions: tuple[Action, ...]
    updates: Mapping[Slot, Term]

    @property
    def terms(self) -> Iterator[Term]:
        yield from (action.term for action in self.actions)
        yield from self.updates.values()


def flatten(step: Step, known: Iterable[tuple[Slot, Term]] = ()) -> Effect:
    """`known` gives the values that slots are known to hold before the step."""
    run = _Run(dict(known))
    run.execute(step.body, t.TRUE)
    changed = (cell for cell, value in run.values.items() if isinstance(cell, Slot) and value != cell)
    updates = {slot: run.values[slot] for slot in sorted(changed, key=lambda slot: slot.index)}
    return Effect(step, tuple(run.actions), updates)


def surely(condition: Term) -> Term:
    """True where `condition` has a value, and is."""
    run = _Run({})
    value = run.value(condition, t.TRUE)
    return t.conjoin([*(action.term for action in run.actions), value])


def is_condition(term: Term) -> bool:
    compares = isinstance(term, t.Apply) and term.operator in ("==", "!=", "<", "<=", ">", ">=")
    return compares or isinstance(term, t.Not | t.And | t.Or)


class _Run:
    """Runs a program on symbols. A `path` is the condition under which the run gets to that point."""

    def __init__(self, values: dict[Slot | Local, Term]) -> None:
        self.values = values
        self.actions: list[Action] = []
        self._locals = 0

    def execute(self, program: Program, path: Term) -> None:
        for instruction in program:
            match instruction:
                case Assume(condition):
                    self._require(self.value(condition, path), path)
                case Assign(target, value):
                    self.values[target] = self._shared(self.value(value, path), path, target)
                case Pick(target):
                    self.values[target] = chosen = self._local(target.low, target.high)
                    self.actions.append(Choice(chosen, path))
                case Branch(condition, then, otherwise):
                    self._branch(self._shared(self.value(condition, path), path), then, otherwise, path)

    def _branch(self, condition: Term, then: Program, otherwise: Program, path: Term) -> None:
        if isinstance(condition, Const):
            self.execute(then if condition.value else otherwise, path)
            return
        before = dict(self.values)
        self.execute(then, t.conjoin([path, condition]))
        taken, self.values = self.values, before
        self.execute(otherwise, t.conjoin([path, t.negate(condition)]))
        for cell in dict.fromkeys([*taken, *self.values]):
            yes, no = _read(taken, cell), _read(self.values, cell)
            if yes != no:
                is_flag = isinstance(cell, Local) and (cell.low, cell.high) == (0, 1)
                merged = _either(condition, yes, no) if is_flag else t.ite(condition, yes, no)
                self.values[cell] = self._shared(merged, path, cell)

    def value(self, term: Term, path: Term) -> Term:
        match term:
            case Slot() | Local():
                return _read(self.values, term)
            case t.Apply(name, left, right):
                return _applied(name, self.value(left, path), self.value(right, path))
            case t.Not(operand):
                return t.negate(self.value(operand, path))
            case t.And(operands):
                return t.conjoin(self._each(operands, path))
            case t.Or(operands):
                return t.disjoin(map(t.negate, self._each([t.Not(one) for one in operands], path)))
            case t.Select(index, options):
                return self._selected(self.value(index, path), options, path)
            case t.Within(inner, low, high, halt):
                value = self.value(inner, path)
                least, greatest = t.interval(value)
                limits = [(">=", low)] * (least < low) + [("<=", high)] * (greatest > high)
                self._require(t.conjoin(_applied(op, value, Const(n)) for op, n in limits), path, halt)
                return value
            case t.Fail(halt):
                self._require(t.FALSE, path, halt)
                return t.FALSE
        assert isinstance(term, Const), "an unknown is refused before it gets here"
        return term

    def _each(self, operands: Sequence[Term], path: Term) -> list[Term]:
        """The values of conditions, of which each is read only if those before it hold."""
        values: list[Term] = []
        for operand in operands:
            values.append(self.value(operand, t.conjoin([path, *values]) if t.can_halt(operand) else path))
        return values

    def _selected(self, index: Term, options: Sequence[Term], path: Term) -> Term:
        values = {}
        for position, option in enumerate(options):
            value = self.value(option, t.conjoin([path, _is(index, position)]))
            if not isinstance(option, t.Fail):
                values[position] = value
        return _lookup(index, list(values.items())) if values else t.FALSE

    def _require(self, condition: Term, path: Term, halt: Halt | None = None) -> None:
        if (needed := t.disjoin([t.negate(path), condition])) != t.TRUE:
            self.actions.append(Requirement(needed, halt))

    def _shared(self, term: Term, path: Term, holder: Slot | Local | None = None) -> Term:
        """A name for a large term, without which text would double at every use."""
        if not any(islice(t.subterms(term), MOST_INLINED, None)):
            return term
        low, high = t.interval(term)
        local = self._local(max(low, holder.low), min(high, holder.high)) if holder else self._local(0, 1)
        divides = any(isinstance(part, t.Apply) and part.operator in ("//", "%") for part in t.subterms(term))
        self.actions.append(Let(local, t.ite(path, term, t.FALSE) if divides else term))
        return local

    def _local(self, low: int, high: int) -> Local:
        self._locals += 1
        return Local(self._locals - 1, low, high)


def _read(values: Mapping[Slot | Local, Term], cell: Slot | Local) -> Term:
    return values.get(cell, cell if isinstance(cell, Slot) else t.FALSE)


def _either(condition: Term, yes: Term, no: Term) -> Term:
    if yes == t.TRUE:
        return t.disjoin([condition, no])
    return t.conjoin([condition, yes]) if no == t.FALSE else t.ite(condition, yes, no)


def _is(index: Term, position: int) -> Term:
    if is_condition(index):
        return index if position else t.negate(index)
    return _applied("==", index, Const(position))


def _lookup(index: Term, options: list[tuple[int, Term]]) -> Term:
    """Conditionals in a balanced tree, since parsers cannot follow a chain as long as an array."""
    if len(options) == 1:
        return options[0][1]
    middle = len(options) // 2
    split = options[middle][0]
    is_upper = _is(index, split) if len(options) == 2 else _applied(">=", index, Const(split))
    return t.ite(is_upper, _lookup(index, options[middle:]), _lookup(index, options[:middle]))


def _applied(name: str, left: Term, right: Term) -> Term:
    if name in ("//", "%") and right == t.FALSE:
        return t.FALSE  # the run has halted before it gets here
    if isinstance(left, Const) and isinstance(right, Const):
        return Const(int(t.OPERATORS[name](left.value, right.value)))
    if name in ("min", "max"):
        return t.ite(t.Apply("<" if name == "min" else ">", left, right), left, right)
    if name in ("//", "%") and min(t.interval(left)[0], t.interval(right)[0]) < 0:
        return _floored(name, left, right)
    return t.Apply(name, left, right)


def _floored(name: str, left: Term, right: Term) -> Term:
    """Python's division, out of the one on sizes that every language agrees on."""
    left_sign, right_sign = _is_negative(left), _is_negative(right)
    size, divisor = _negated_if(left_sign, left), _negated_if(right_sign, right)
    differ, remainder = _applied("!=", left_sign, right_sign), t.Apply("%", size, divisor)
    rounds = t.conjoin([differ, t.Apply("!=", remainder, t.FALSE)])
    if name == "//":
        return _negated_if(differ, _applied("+", t.Apply("//", size, divisor), rounds))
    return _negated_if(right_sign, t.ite(rounds, t.Apply("-", divisor, remainder), remainder))


def _is_negative(term: Term) -> Term:
    return _applied("<", term, t.FALSE) if t.interval(term)[0] < 0 else t.FALSE


def _negated_if(condition: Term, term: Term) -> Term:
    return t.ite(condition, _applied("-", t.FALSE, term), term)
