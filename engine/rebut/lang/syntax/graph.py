"""Builds the graph and its rules. Each method is named for its rule in `grammar/graph.lark`."""

import re
from collections.abc import Callable
from typing import Any

from rebut.lang.syntax.contracts import ContractBuilder
from rebut.lang.syntax.machines import MachineBuilder
from rebut.lang.syntax.schemas import SchemaBuilder
from rebut.model import structure as s
from rebut.model.declarations import Declaration, Parameter, Path
from rebut.model.expressions import Clause, Expr, Logic
from rebut.model.structure import Members
from rebut.report.findings import Span
from rebut.report.refusals import Refusal

Permission = tuple[str, Path | None]
Details = dict[str, list[Any]]

_HOLE = re.compile(r"\{([^{}\s][^{}]*)\}")  # a brace before a space is only a brace
_OF_A_CASE = ("for", "require", "message", "missing", "repair")


class GraphBuilder(SchemaBuilder, ContractBuilder):
    contents = MachineBuilder.declarations
    permission = invariant_detail = MachineBuilder.sequence

    def __init__(self, parse_expression: Callable[[str, str], Expr]) -> None:
        super().__init__()
        self._parse_expression = parse_expression

    def setting(self, span: Span, name: str, value: Expr) -> s.Setting:
        return s.Setting(name, value, span=span)

    def components(self, span: Span, keyword: str, *parts: Any) -> Members:
        *names, bases, members = parts
        sort: Any = keyword.capitalize()
        if members is not None and len(names) > 1:
            fix = f"Declare `{names[-1]}` on its own line."
            self.complain(f"A block belongs to one {keyword}.", span, fix)
        if bases and (sort != "Contract" or len(names) > 1):
            self.complain(
                "`extends` follows the name of one contract.", span, "Write `contract B extends A`."
            )
        return tuple([s.Component(sort, name, members or (), bases or (), span=span) for name in names])

    def port(self, span: Span, keyword: str, name: str, contract: Path, members: Members | None) -> s.Port:
        direction: Any = keyword
        return s.Port(direction, name, contract, members or (), span=span)

    def effect(self, span: Span, permission: Permission, members: Members | None) -> s.Effect:
        return s.Effect(*self._aimed(permission, span), members or (), span=span)

    def _aimed(self, permission: Permission, span: Span) -> Permission:
        kind, target = permission
        if target is None and kind not in s.UNAIMED_KINDS:
            self.complain(f"`{kind}` needs a target.", span, f"Write a name after `{kind}`.")
        return permission

    def opaque(self, span: Span, target: Path, assumption: str | None, members: Members | None) -> s.Effect:
        return s.Effect("opaque", target, members or (), (assumption or "").strip(), span=span)

    def subscriptions(self, span: Span, _: str, topics: tuple[Path, ...], block: Members | None) -> Members:
        return tuple(s.Subscription(str(topic), block or (), span=span) for topic in topics)

    def route(self, span: Span, name: str, handler: Path | None, members: Members | None) -> s.Route:
        return s.Route(name, handler, members or (), span=span)

    def edge(self, span: Span, provider: Path, consumer: Path, members: Members | None) -> s.Edge:
        return s.Edge(provider, consumer, members or (), span=span)

    def grants(self, span: Span, holder: Path, *permissions: Permission) -> Members:
        return tuple([s.Grant(holder, *self._aimed(one, span), span=span) for one in permissions])

    def waiver(self, span: Span, invariant: str, subject: Path, reason: str) -> s.Waiver:
        if not reason.strip():
            self.complain("A waiver needs the reason why the violation is accepted.", span)
        return s.Waiver(invariant, subject, reason, span=span)

    def module(self, span: Span, name: str, *members: Declaration | Members) -> s.Module:
        return s.Module(name, self.declarations(span, *members), span=span)

    def uses(self, span: Span, *modules: str) -> Members:
        return tuple(s.Use(module, span=span) for module in modules)

    def attribute_(
        self, span: Span, assumed: str | None, sort: str, name: str, type_: Expr, default: Expr | None
    ) -> s.AttributeDeclaration:
        return s.AttributeDeclaration(sort, name, type_, default, bool(assumed), span=span)

    def relation(self, span: Span, name: str, parameters: tuple[Parameter, ...], body: Expr) -> s.Relation:
        return s.Relation(name, parameters, body, span=span)

    def invariant(self, span: Span, name: str, sentence: str | None, *parts: Any) -> s.Invariant:
        whole: Details = {}
        cases: list[Details] = [{}]
        for part in parts:
            keyword, value = ("for", part) if isinstance(part, Clause) else part
            if keyword == "for" and {"for", "require"} <= cases[-1].keys():
                cases.append({})
            (cases[-1] if keyword in _OF_A_CASE else whole).setdefault(keyword, []).append(value)
        return s.Invariant(
            name,
            sentence or "",
            tuple(case for details in cases if (case := self._case(details, span))),
            str(self._single(whole, "code", span) or ""),
            self._single(whole, "severity", span) or "error",
            self._single(whole, "required", span) or "",
            tuple(whole.get("example", ())),
            span=span,
        )

    def _case(self, details: Details, span: Span) -> s.Case | None:
        clauses, required = tuple(details.get("for", ())), tuple(details.get("require", ()))
        if not required:
            place = clauses[0].span if clauses else span
            self.complain("Nothing is required here.", place, "Add a line `require …`.")
            return None
        return s.Case(
            clauses,
            Logic("and", required, span=required[0].span) if len(required) > 1 else required[0],
            self._single(details, "message", span),
            self._single(details, "missing", span),
            tuple(details.get("repair", ())),
            span=span,
        )

    def _single(self, details: Details, keyword: str, span: Span) -> Any:
        first, *others = details.get(keyword, [None])
        if others:
            self.complain(f"This invariant has `{keyword}` twice.", span)
        return first

    def repair(self, span: Span, weakens: str | None, *parts: Any) -> tuple[str, s.Repair]:
        text, condition, clauses, *edits = parts
        if not edits:
            self.complain("A repair needs an operation.", span, "Use `add`, `replace`, `remove` or `set`.")
        return "repair", s.Repair(text, condition, clauses, tuple(edits), bool(weakens), span=span)

    def edit(self, span: Span, op: Any, target: Expr, text: s.Template | None) -> s.Edit:
        if (text is None) != (op == "remove"):
            form = "remove element" if op == "remove" else f'{op} element: "text"'
            self.complain(f"This is not the form of `{op}`.", span, f"Write `{form}`.")
        return s.Edit(op, target, text, span=span)

    def example(self, span: Span, outcome: str, *members: Declaration | Members) -> tuple[str, s.Example]:
        return "example", s.Example(outcome == "fails", self.declarations(span, *members), span=span)

    def template(self, span: Span, text: str) -> s.Template:
        parts: list[str | Expr] = []
        for position, piece in enumerate(_HOLE.split(text)):
            try:
                parts.append(self._parse_expression(piece, span.file) if position % 2 else piece)
            except Refusal as refusal:
                self.complain(f"`{{{piece}}}` does not hold an expression.", span, refusal.findings[0].fix)
        return s.Template(tuple(parts), span=span)
