"""All the runs of a step at once, as terms over the configuration before it and the choices that it makes.

These terms never halt and hold no unknown, so their operands can be put in order and equal terms shared.
Two steps that plainly do the same then have the very same effect, and no solver need be asked.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence

from rebut.model import terms as t
from rebut.model.marks import Halt, Mark
from rebut.model.programs import Assign, Assume, Branch, Note, Pick, Program, instructions, terms_of
from rebut.model.terms import Const, Term

SOLVER_WORK = 5_000_000
_COMMUTATIVE = ("*", "min", "max", "==", "!=")


class Terms:
    """Makes each term once. Compare what it gives with `is`: `==` would walk shared parts again and again."""

    def __init__(self) -> None:
        self._made: dict[Hashable, Term] = {}
        self._ages: dict[int, int] = {}
        self._addends: dict[int, list[Term]] = {}
        self.false, self.true = self.leaf(t.FALSE), self.leaf(t.TRUE)

    def leaf(self, term: Const | t.Slot) -> Term:
        return self._once(term, term)

    def number(self, value: int) -> Term:
        return self.leaf(Const(value))

    def apply(self, name: str, left: Term, right: Term) -> Term:
        if isinstance(left, Const) and isinstance(right, Const):
            by_zero = name in ("//", "%") and not right.value  # only where the run has already halted
            return self.number(0 if by_zero else int(t.OPERATORS[name](left.value, right.value)))
        if name == "+":
            return self._sum([one for side in (left, right) for one in self._addends.get(id(side), [side])])
        if name == "==" and left is right:
            return self.true
        return self._applied(
            name, *(self._in_order([left, right]) if name in _COMMUTATIVE else (left, right))
        )

    def negate(self, term: Term) -> Term:
        if isinstance(term, Const):
            return self.number(1 - term.value)
        return term.operand if isinstance(term, t.Not) else self._once((t.Not, id(term)), t.Not(term))

    def all(self, terms: Iterable[Term]) -> Term:
        return self._connect(t.And, terms, self.true)

    def any(self, terms: Iterable[Term]) -> Term:
        return self._connect(t.Or, terms, self.false)

    def select(self, index: Term, options: Sequence[Term]) -> Term:
        if isinstance(index, Const):
            return options[index.value if 0 <= index.value < len(options) else 0]
        if all(option is options[0] for option in options):
            return options[0]
        return self._once((t.Select, id(index), *map(id, options)), t.Select(index, tuple(options)))

    def _sum(self, addends: list[Term]) -> Term:
        addends = self._in_order(one for one in addends if one is not self.false)
        total = self._balanced_sum(addends)
        self._addends[id(total)] = addends
        return total

    def _balanced_sum(self, addends: list[Term]) -> Term:
        if not (middle := len(addends) // 2):
            return addends[0]
        return self._applied("+", self._balanced_sum(addends[:middle]), self._balanced_sum(addends[middle:]))

    def _applied(self, name: str, left: Term, right: Term) -> Term:
        return self._once((name, id(left), id(right)), t.Apply(name, left, right))

    def _connect(self, connective: type[t.And | t.Or], terms: Iterable[Term], neutral: Term) -> Term:
        flat = (
            part for term in terms for part in (term.operands if isinstance(term, connective) else [term])
        )
        operands = self._in_order({id(one): one for one in flat if one is not neutral}.values())
        if any(isinstance(one, Const) for one in operands):
            return self.negate(neutral)
        if len(operands) < 2:
            return operands[0] if operands else neutral
        return self._once((connective.__name__, *map(id, operands)), connective(tuple(operands)))

    def _in_order(self, terms: Iterable[Term]) -> list[Term]:
        return sorted(terms, key=lambda term: self._ages[id(term)])

    def _once(self, key: Hashable, term: Term) -> Term:
        made = self._made.setdefault(key, term)
        self._ages.setdefault(id(made), len(self._ages))
        return made


def free_choices(terms: Terms, program: Program) -> list[Term]:
    """A variable for each choice that a run could make. Their indices are those of no slot."""
    widths = [one.target.high - one.target.low for one in instructions(program) if isinstance(one, Pick)]
    widths += [1 for term in terms_of(program) for part in t.subterms(term) if isinstance(part, t.Unknown)]
    return [terms.leaf(t.Slot(-1 - n, 0, max(widths), "choice")) for n in range(len(widths))]


def example(conditions: Sequence[Term], deadline: float | None) -> dict[t.Slot, int] | str | None:
    """Values that meet the conditions, or None if there are none, or else the limit that was met."""
    if any(isinstance(one, Const) and not one.value for one in conditions):
        return None
    from rebut.solver.queries import Satisfiable, Undecided, solve

    try:
        answer = solve(conditions, deadline, work=SOLVER_WORK)
    except RecursionError:
        return "the limit on the length of a step"
    return (
        answer.values
        if isinstance(answer, Satisfiable)
        else answer.reason
        if isinstance(answer, Undecided)
        else None
    )


class Effect:
    """The counterpart of `interpreter.Run`. A run gets to the end where `alive` holds, and leaves `cells`.

    `marks` tells how often it leaves each mark, its halt included. Marks with one `colour` count together.
    """

    def __init__(
        self,
        terms: Terms,
        before: Sequence[Term],
        choices: Sequence[Term] = (),
        colour: Callable[[Mark], Hashable] = lambda mark: mark,
    ) -> None:
        self._terms, self._before, self._choices, self._colour = terms, before, choices, colour
        self._written: dict[t.Slot | t.Local, Term] = {}
        self._chosen = terms.false
        self.alive, self.halted = terms.true, terms.false
        self.marks: dict[Hashable, Term] = {}

    @property
    def cells(self) -> list[Term]:
        written = {cell.index: value for cell, value in self._written.items() if isinstance(cell, t.Slot)}
        return [written.get(index, value) for index, value in enumerate(self._before)]

    def execute(self, program: Program) -> "Effect":
        terms = self._terms
        for instruction in program:
            match instruction:
                case Assume(condition):
                    self._require(self.value(condition), terms.true)
                case Assign(target, value):
                    self._written[target] = self.value(value)
                case Branch(condition, then, otherwise):
                    self._branch(self.value(condition), then, otherwise)
                case Note(mark):
                    self._mark(mark, terms.true)
                case Pick(target):
                    choice = self._choose(target.high - target.low + 1, terms.true)
                    self._written[target] = terms.apply("+", choice, terms.number(target.low))
        return self

    def value(self, term: Term, reached: Term | None = None) -> Term:
        """`reached` is where this part of a larger term is evaluated."""
        terms = self._terms
        reached = reached or terms.true
        match term:
            case Const():
                return terms.leaf(term)
            case t.Slot():
                return self._written.get(term, self._before[term.index])
            case t.Local():
                return self._written.get(term, terms.false)
            case t.Apply(name, left, right):
                return terms.apply(name, self.value(left, reached), self.value(right, reached))
            case t.Not(operand):
                return terms.negate(self.value(operand, reached))
            case t.And() | t.Or():
                return self._connected(term, reached)
            case t.Select():
                return self._selected(term, reached)
            case t.Within(inner, low, high, halt):
                value = self.value(inner, reached)
                outside = (
                    terms.apply("<", value, terms.number(low)),
                    terms.apply(">", value, terms.number(high)),
                )
                if halt is not t.TOO_LARGE:  # a limit of the search, and no part of the design
                    self._halt(halt, terms.all([reached, terms.any(outside)]))
                return value
            case t.Fail(halt):
                self._halt(halt, reached)
                return terms.false
            case t.Unknown(doubt):
                self._mark(doubt, reached)
                return terms.apply("==", self._choose(2, reached), terms.true)

    def _connected(self, term: t.And | t.Or, reached: Term) -> Term:
        terms, is_and, values = self._terms, isinstance(term, t.And), []
        order_matters = t.can_halt(term) or t.is_doubtful(term)
        for operand in term.operands:
            values.append(value := self.value(operand, reached))
            if order_matters:
                reached = terms.all([reached, value if is_and else terms.negate(value)])
        return terms.all(values) if is_and else terms.any(values)

    def _selected(self, term: t.Select, reached: Term) -> Term:
        terms, index = self._terms, self.value(term.index, reached)
        options = [
            self.value(option, terms.all([reached, terms.apply("==", index, terms.number(n))]))
            for n, option in enumerate(term.options)
        ]
        return terms.select(index, options)

    def _branch(self, condition: Term, then: Program, otherwise: Program) -> None:
        terms, alive, written = self._terms, self.alive, self._written
        arms, ends, is_cut = [], [], False
        for program, guard in ((otherwise, terms.negate(condition)), (then, condition)):
            self.alive = entered = terms.all([alive, guard])
            self._written = dict(written)
            if entered is not terms.false:
                self.execute(program)
            arms.append(self._written)
            ends.append(self.alive)
            is_cut |= self.alive is not entered
        self.alive, self._written = terms.any(ends) if is_cut else alive, written
        for cell in arms[0] | arms[1]:
            written[cell] = terms.select(condition, [arm.get(cell) or self.value(cell) for arm in arms])

    def _choose(self, width: int, reached: Term) -> Term:
        """Takes the next of the choices, or 0 if they have run out."""
        terms = self._terms
        choice = terms.select(self._chosen, [*self._choices, terms.false])
        more = terms.apply("<", self._chosen, terms.number(len(self._choices)))
        self._chosen = terms.apply("+", self._chosen, terms.all([self.alive, reached, more]))
        self._require(terms.apply("<", choice, terms.number(width)), reached)
        return choice

    def _halt(self, halt: Halt, where: Term) -> None:
        self._mark(halt, where)
        self.halted = self._terms.any([self.halted, self._terms.all([self.alive, where])])
        self._require(self._terms.false, where)

    def _require(self, condition: Term, where: Term) -> None:
        terms = self._terms
        self.alive = terms.all([self.alive, terms.any([terms.negate(where), condition])])

    def _mark(self, mark: Mark, where: Term) -> None:
        terms, colour = self._terms, self._colour(mark)
        count = self.marks.get(colour, terms.false)
        self.marks[colour] = terms.apply("+", count, terms.all([self.alive, where]))
