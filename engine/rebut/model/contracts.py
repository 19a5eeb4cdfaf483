"""What a contract, port, node or route says of its quantities, as it is written."""

from dataclasses import dataclass
from typing import Literal

from rebut.model.declarations import Constant, Declaration, TypeAlias
from rebut.model.expressions import Expr
from rebut.model.spelling import spell, spell_name

Kind = Literal["assume", "guarantee"]


@dataclass(frozen=True)
class Quantity(Declaration):
    name: str
    type: Expr


@dataclass(frozen=True)
class ContractClause(Declaration):
    kind: Kind
    condition: Expr
    label: str = ""

    @property
    def name(self) -> str:
        return self.label or f"{self.kind} {spell(self.condition)}"


Stipulation = Quantity | ContractClause | Constant | TypeAlias


def spell_stipulation(one: Stipulation) -> str:
    match one:
        case Quantity(name, type_):
            return f"var {spell_name(name)}: {spell(type_)}"
        case ContractClause(kind, condition, label):
            return f"{kind} {f'{spell_name(label)}: ' if label else ''}{spell(condition)}"
        case Constant(name, value, type_):
            return f"const {spell_name(name)}{f': {spell(type_)}' if type_ else ''} = {spell(value)}"
        case TypeAlias(name, type_):
            return f"type {spell_name(name)} = {spell(type_)}"
