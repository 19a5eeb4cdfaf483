"""Names and terms as a model checker's language writes them."""

from abc import ABC, abstractmethod
from collections.abc import Iterable

from rebut.model import terms as t
from rebut.model.terms import Local, Slot, Term
from rebut.render.exports.cells import Cell
from rebut.render.exports.effects import is_condition
from rebut.render.exports.models import Model
from rebut.render.exports.monitors import Invariant
from rebut.render.exports.words import Identifiers, comment, identifier

_OPPOSITES = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}


class Notation(ABC):
    """Every cell holds a number. A state or a member of an enum is a constant that names one."""

    OPERATORS: dict[str, str]
    """Those that it does not write as Rebut does."""
    CONDITIONAL: str
    TRUTHS: tuple[str, str]

    def __init__(self, model: Model, reserved: Iterable[str]) -> None:
        self._names = Identifiers(reserved)
        self.claims = {one: self.fresh(_title(one)) for one in model.invariants}
        self.liveness = {one: self.fresh(f"{one.claim.id} live") for one in model.invariants if one.debts}
        self.variables = {cell.slot: self.fresh(self.variable(cell.name)) for cell in model.cells}
        values = dict.fromkeys(pair for cell in model.cells for pair in cell.values.items())
        self.constants = {(number, name): self.fresh(name) for number, name in values}
        self._cells = {cell.slot: cell for cell in model.cells}

    def fresh(self, wish: str) -> str:
        return self._names.unused(identifier(wish))

    def variable(self, name: str) -> str:
        return name

    @abstractmethod
    def local(self, local: Local) -> str: ...

    @abstractmethod
    def as_number(self, condition: str) -> str: ...

    def condition(self, term: Term, nested: bool = False) -> str:
        match term:
            case t.Const(value):
                return self.TRUTHS[bool(value)]
            case t.Not(t.Apply(name, left, right)) if name in _OPPOSITES:
                return self.condition(t.Apply(_OPPOSITES[name], left, right), nested)
            case t.Not(operand) if is_condition(operand):
                return f"{self.OPERATORS['not']}({self.condition(operand)})"
            case t.Not(operand):
                return self.condition(t.Apply("==", operand, t.FALSE), nested)
            case t.And(operands) | t.Or(operands):
                joint = self.OPERATORS["and" if isinstance(term, t.And) else "or"]
                text = f" {joint} ".join(self.condition(operand, True) for operand in operands)
                return f"({text})" if nested else text
            case t.Apply(name, left, right) if name in _OPPOSITES:
                sides = self.number(left, right), self.number(right, left)
                return f" {self.OPERATORS.get(name, name)} ".join(sides)
        return self.condition(t.Apply("==", term, t.TRUE))

    def number(self, term: Term, beside: Term | None = None, nested: bool = False) -> str:
        """A constant is named as the slot `beside` it would have it."""
        match term:
            case Slot():
                return self.variables[term]
            case Local():
                return self.local(term)
            case t.Const(value):
                name = self._cells[beside].values.get(value) if isinstance(beside, Slot) else None
                return self.constants[value, name] if name else f"({value})" if value < 0 else str(value)
            case t.Select(index, (otherwise, then)):
                arms = self.number(then, beside), self.number(otherwise, beside)
                return self.CONDITIONAL.format(self.condition(index), *arms)
            case t.Apply(name, left, right) if not is_condition(term):
                sides = self.number(left, nested=True), self.number(right, nested=True)
                text = f" {self.OPERATORS.get(name, name)} ".join(sides)
                return f"({text})" if nested else text
        return self.as_number(self.condition(term))


def legend(cell: Cell) -> str:
    return comment(f"{cell.name}: {', '.join(cell.values.values()) or f'{cell.slot.low}..{cell.slot.high}'}")


def description(invariant: Invariant) -> str:
    claim = invariant.claim
    known = f" (a known failure: {claim.known})" if claim.known else ""
    return comment(f"{claim.id} {invariant.binding}".rstrip() + f": {claim.text}{known}")


def _title(invariant: Invariant) -> str:
    title = f"{invariant.claim.id} {invariant.binding}"
    return f"unmet {title}" if invariant.is_cover else title
