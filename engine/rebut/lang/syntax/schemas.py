"""Builds what a store holds. Each public method is named for its rule in `grammar/schemas.lark`."""

from typing import Any

from rebut.lang.syntax.machines import MachineBuilder
from rebut.model import schemas as s
from rebut.model.declarations import Path
from rebut.model.expressions import Expr
from rebut.model.structure import Members
from rebut.report.findings import Span


class SchemaBuilder(MachineBuilder):
    def column(self, span: Span, name: str, type_: Expr, *parts: Any) -> s.Field:
        *traits, members = parts
        targets = [trait for trait in traits if isinstance(trait, Path)]
        if targets[1:] or any(len(target.parts) < 2 for target in targets):
            self.complain("A field references one field of a store.", span, "Write `references users.id`.")
        return s.Field(name, type_, () in traits, next(iter(targets), None), members or (), span=span)

    def row_check(self, span: Span, label: str | None, condition: Expr, members: Members | None) -> s.Check:
        return s.Check(condition, label or "", members or (), span=span)

    def unique_key(self, span: Span, *parts: Any) -> s.Unique:
        *names, members = parts
        return s.Unique(tuple(names), members or (), span=span)

    def version(self, span: Span, digits: str, members: Members) -> s.Version:
        return s.Version(int(self._number(span, digits)), members, span=span)

    def migration(self, span: Span, digits: str, members: Members | None) -> s.Migration:
        return s.Migration(int(self._number(span, digits)), members or (), span=span)

    def fill(self, span: Span, direction: Any, field: str, value: Expr) -> s.Fill:
        return s.Fill(direction, field, value, span=span)

    def drops(self, span: Span, *fields: str) -> Members:
        return tuple(s.Drop(field, span=span) for field in fields)
