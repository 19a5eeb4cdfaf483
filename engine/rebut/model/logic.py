"""First-order formulas over the integers, for questions about every graph.

Unlike a machine's terms they have quantifiers and free functions, and never halt. Build them with the
functions here, which fold constants. Equal parts are shared, so every walk remembers where it has been.
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from rebut.model.terms import OPERATORS


@dataclass(frozen=True, eq=False, slots=True)
class Node:
    """A `test` or a `number` is a free function called `name`. `exists` has its body before its variables."""

    operator: str
    operands: tuple["Formula", ...] = ()
    name: str = ""


Formula = Node | bool | int
Assignment = Mapping[str, int]
"""The values of free functions without arguments. One that is left out is 0, or false."""


def variable() -> Node:
    return Node("variable")


def test(name: str, *arguments: Formula) -> Node:
    return Node("test", arguments, name)


def number(name: str, *arguments: Formula) -> Node:
    return Node("number", arguments, name)


def negate(formula: Formula) -> Formula:
    if not isinstance(formula, Node):
        return not formula
    return formula.operands[0] if formula.operator == "not" else Node("not", (formula,))


def both(*formulas: Formula) -> Formula:
    return every(formulas)


def either(*formulas: Formula) -> Formula:
    return some(formulas)


def every(formulas: Iterable[Formula]) -> Formula:
    return _connect("and", formulas, neutral=True)


def some(formulas: Iterable[Formula]) -> Formula:
    return _connect("or", formulas, neutral=False)


def _connect(operator: str, formulas: Iterable[Formula], neutral: bool) -> Formula:
    operands: dict[Formula, None] = {}
    for formula in formulas:
        if isinstance(formula, Node):
            operands[formula] = None
        elif formula != neutral:
            return not neutral
    return Node(operator, tuple(operands)) if len(operands) > 1 else next(iter(operands), neutral)


def implies(premise: Formula, conclusion: Formula) -> Formula:
    return either(negate(premise), conclusion)


def choose(condition: Formula, then: Formula, otherwise: Formula) -> Formula:
    if not isinstance(condition, Node):
        return then if condition else otherwise
    return then if then is otherwise else Node("if", (condition, then, otherwise))


def apply(operator: str, left: Formula, right: Formula) -> Formula:
    """A comparison, `+`, `-`, `*`, or `//` or `%` by a positive constant."""
    if not isinstance(left, Node) and not isinstance(right, Node):
        return OPERATORS[operator](left, right)
    return True if operator == "==" and left is right else Node(operator, (left, right))


def equal(left: Formula, right: Formula) -> Formula:
    return apply("==", left, right)


def exists(variables: Sequence[Node], body: Formula) -> Formula:
    return Node("exists", (body, *variables)) if variables and isinstance(body, Node) else body


def forall(variables: Sequence[Node], body: Formula) -> Formula:
    return negate(exists(variables, negate(body)))


class Renaming:
    """Puts `fresh` variables in the place of some others."""

    def __init__(self, variables: Sequence[Node]) -> None:
        self.fresh = tuple(variable() for _ in variables)
        self._renamed = dict(zip(variables, self.fresh, strict=True))

    def __call__(self, formula: Formula) -> Formula:
        if not isinstance(formula, Node):
            return formula
        if formula not in self._renamed:
            operands = tuple(map(self, formula.operands))
            is_same = operands == formula.operands
            self._renamed[formula] = formula if is_same else Node(formula.operator, operands, formula.name)
        return self._renamed[formula]


class Valuation:
    """The values of formulas that have no variables."""

    def __init__(self, assignment: Assignment) -> None:
        self._assignment = assignment
        self._known: dict[Node, int] = {}

    def __call__(self, formula: Formula) -> int:
        if not isinstance(formula, Node):
            return formula
        if formula not in self._known:
            self._known[formula] = self._value(formula)
        return self._known[formula]

    def _value(self, node: Node) -> int:
        operands = map(self, node.operands)
        match node.operator:
            case "test" | "number":
                return self._assignment.get(node.name, 0)
            case "and":
                return all(operands)
            case "or":
                return any(operands)
            case "not":
                return not next(operands)
            case "if":
                return self(node.operands[1 if next(operands) else 2])
        return OPERATORS[node.operator](*operands)


class Shapes:
    """Gives one number to formulas that differ only in their variables."""

    def __init__(self) -> None:
        self._numbers: dict[Hashable, int] = {}

    def of(self, formulas: Iterable[Formula | str], bound: Iterable[Node]) -> tuple[int, tuple[Node, ...]]:
        """The number, and the variables that are free: in no quantifier, and not among `bound`."""
        variables: dict[Node, int] = {}
        closed, seen = set(bound), dict[Node, int]()

        def shape(formula: Formula | str) -> Hashable:
            if not isinstance(formula, Node):
                return repr(formula)
            if formula.operator == "variable":
                return "variable", variables.setdefault(formula, len(variables))
            if formula not in seen:
                if formula.operator == "exists":
                    closed.update(one for one in formula.operands[1:] if isinstance(one, Node))
                seen[formula] = self._number((formula.operator, formula.name, *map(shape, formula.operands)))
            return seen[formula]

        shapes = tuple(map(shape, formulas))
        free = tuple(one for one in variables if one not in closed)
        return self._number((shapes, tuple(variables[one] for one in free))), free

    def _number(self, key: Hashable) -> int:
        return self._numbers.setdefault(key, len(self._numbers))
