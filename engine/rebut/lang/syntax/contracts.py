"""Builds the clauses of contracts. Each method is named for its rule in `grammar/contracts.lark`."""

from typing import Any

from rebut.lang.syntax.machines import MachineBuilder
from rebut.model.contracts import ContractClause, Kind, Quantity
from rebut.model.expressions import Expr, Name
from rebut.model.spelling import DASHED, spell, spell_name
from rebut.report.findings import Span


class ContractBuilder(MachineBuilder):
    bases = MachineBuilder.only

    def quantities(self, span: Span, *parts: Any) -> tuple[Quantity, ...]:
        *names, type_, value = parts
        if value is not None:
            name = spell_name(names[0])
            fix = f"Write `var {name}: {spell(type_)}`, or `const {name} = {spell(value)}`."
            self.complain("A quantity has no first value.", span, fix)
        return tuple(Quantity(name, type_, span=span) for name in names)

    def contract_clause(self, span: Span, kind: Kind, first: Expr, second: Expr | None) -> ContractClause:
        if second is None:
            return ContractClause(kind, first, span=span)
        label = first.text if isinstance(first, Name) else spell(first).replace(" - ", "-")
        if not isinstance(first, Name) and not DASHED.fullmatch(label):
            self.complain(
                "This is no name for a clause.", first.span, f"Write `{kind} name: {spell(second)}`."
            )
        return ContractClause(kind, second, label, span=span)
