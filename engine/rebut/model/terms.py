"""Integer terms over the slots of a configuration. False is 0 and true is 1.

Build them with the functions here, which fold constants and keep every value within `INT_LIMIT`.
Operands are evaluated from left to right; `And`, `Or` and `Select` evaluate only what they need.
"""

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from rebut.model.marks import Doubt, Halt

INT_LIMIT = 2**62 - 1
TOO_LARGE = Halt("limit", "an integer grew past 2^62")


@dataclass(frozen=True, slots=True)
class Const:
    value: int


@dataclass(frozen=True, slots=True)
class Slot:
    """One cell of a configuration, and as a term its current value. `variable` is what it is part of."""

    index: int
    low: int
    high: int
    variable: str


@dataclass(frozen=True, slots=True)
class Local:
    """A scratch value of one run of one step. It starts at 0."""

    index: int
    low: int = 0
    high: int = 1


@dataclass(frozen=True, slots=True)
class Apply:
    """One of `OPERATORS`, with Python's meaning. A divisor is never zero."""

    operator: str
    left: "Term"
    right: "Term"
    # Kept by `interval`, or else an operand that is shared at each level would cost twice as much at each.
    _interval: tuple[int, int] | None = field(default=None, init=False, repr=False, compare=False)


@dataclass(frozen=True, slots=True)
class Not:
    operand: "Term"


@dataclass(frozen=True, slots=True)
class And:
    operands: tuple["Term", ...]


@dataclass(frozen=True, slots=True)
class Or:
    operands: tuple["Term", ...]


@dataclass(frozen=True, slots=True)
class Select:
    """`options[index]`, where the index is always in range. With two options it is a conditional."""

    index: "Term"
    options: tuple["Term", ...]


@dataclass(frozen=True, slots=True)
class Within:
    """The value of `term`, or the end of the step if that is outside `low..high`."""

    term: "Term"
    low: int
    high: int
    halt: Halt


@dataclass(frozen=True, slots=True)
class Fail:
    """The end of the step."""

    halt: Halt


@dataclass(frozen=True, slots=True)
class Unknown:
    """Marks the step as doubtful, and is a choice between 0 and 1."""

    doubt: Doubt


Term = Const | Slot | Local | Apply | Not | And | Or | Select | Within | Fail | Unknown

FALSE, TRUE = Const(0), Const(1)

OPERATORS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "//": operator.floordiv,
    "%": operator.mod,
    "min": min,
    "max": max,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def apply(name: str, left: Term | int, right: Term | int) -> Term:
    left, right = (Const(side) if isinstance(side, int) else side for side in (left, right))
    term: Term = Apply(name, left, right)
    if isinstance(left, Const) and isinstance(right, Const):
        term = Const(int(OPERATORS[name](left.value, right.value)))
    elif name in ("+", "-") and right == Const(0):
        return left
    elif name == "+" and left == Const(0):
        return right
    return within(term, -INT_LIMIT, INT_LIMIT, TOO_LARGE)


def fold(name: str, terms: Sequence[Term]) -> Term:
    """`terms` joined by an associative operator, as a balanced tree so that long sums stay shallow."""
    if len(terms) <= 1:
        return terms[0] if terms else Const(0)
    middle = len(terms) // 2
    return apply(name, fold(name, terms[:middle]), fold(name, terms[middle:]))


def negate(term: Term) -> Term:
    match term:
        case Const(value):
            return Const(1 - value)
        case Not(operand):
            return operand
    return Not(term)


def conjoin(terms: Iterable[Term]) -> Term:
    return _connect(And, terms, neutral=TRUE)


def disjoin(terms: Iterable[Term]) -> Term:
    return _connect(Or, terms, neutral=FALSE)


def _connect(connective: type[And | Or], terms: Iterable[Term], neutral: Const) -> Term:
    operands: list[Term] = []
    for term in terms:
        if isinstance(term, connective):
            operands += term.operands
        elif not isinstance(term, Const):
            operands.append(term)
        elif term != neutral:
            # What comes before a deciding constant is kept only for the error that it may raise.
            return connective((*operands, term)) if any(map(can_halt, operands)) else term
    if len(operands) > 1:
        return connective(tuple(operands))
    return operands[0] if operands else neutral


def select(index: Term, options: Sequence[Term]) -> Term:
    return options[index.value] if isinstance(index, Const) else Select(index, tuple(options))


def ite(condition: Term, then: Term, otherwise: Term) -> Term:
    return select(condition, (otherwise, then))


def within(term: Term, low: int, high: int, halt: Halt) -> Term:
    least, greatest = interval(term)
    if low <= least and greatest <= high:
        return term
    return Fail(halt) if isinstance(term, Const) else Within(term, low, high, halt)


def interval(term: Term) -> tuple[int, int]:
    """Bounds on the value of a term that does not halt."""
    match term:
        case Const(value):
            return value, value
        case Slot() | Local():
            return term.low, term.high
        case Within(inner, low, high):
            least, greatest = interval(inner)
            return min(max(low, least), high), max(min(high, greatest), low)
        case Select(_, options):
            spans = [interval(option) for option in options if not isinstance(option, Fail)] or [(0, 0)]
            return min(low for low, _ in spans), max(high for _, high in spans)
        case Apply(_interval=known) if known:
            return known
        case Apply("+" | "-" | "*" | "min" | "max" as name, left, right):
            lefts, rights = interval(left), interval(right)
            corners = [OPERATORS[name](a, b) for a in lefts for b in rights]
            object.__setattr__(term, "_interval", found := (min(corners), max(corners)))
            return found
        case Apply("//", left, right):
            least, greatest = interval(left)
            size = max(abs(least), abs(greatest))
            return (0 if least >= 0 and interval(right)[0] >= 0 else -size), size
        case Apply("%", _, right):
            least, greatest = interval(right)
            return min(least + 1, 0), max(greatest - 1, 0)
    return 0, 1


def parts(term: Term) -> tuple[Term, ...]:
    match term:
        case Apply(_, left, right):
            return left, right
        case Not(inner) | Within(inner):
            return (inner,)
        case And(operands) | Or(operands):
            return operands
        case Select(index, options):
            return index, *options
    return ()


def subterms(term: Term) -> Iterator[Term]:
    pending = [term]
    while pending:
        yield (current := pending.pop())
        pending += reversed(parts(current))


def slots_read(term: Term) -> list[Slot]:
    return list(dict.fromkeys(part for part in subterms(term) if isinstance(part, Slot)))


def can_halt(term: Term) -> bool:
    return any(isinstance(part, Within | Fail) for part in subterms(term))


def is_doubtful(term: Term) -> bool:
    return any(isinstance(part, Unknown) for part in subterms(term))


def substitute(term: Term, replacements: Mapping[Slot | Local, Term]) -> Term:
    if isinstance(term, Slot | Local):
        return replacements.get(term, term)
    return with_parts(term, tuple(substitute(part, replacements) for part in parts(term)))


def with_parts(term: Term, inner: tuple[Term, ...]) -> Term:
    match term:
        case Apply(name):
            return Apply(name, *inner)
        case Not():
            return Not(*inner)
        case And() | Or():
            return type(term)(inner)
        case Select():
            return Select(inner[0], inner[1:])
        case Within(_, low, high, halt):
            return Within(inner[0], low, high, halt)
    return term
