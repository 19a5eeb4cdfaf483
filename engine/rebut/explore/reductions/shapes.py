"""Guesses which of a design's types are one and the same index, by what is compared, stored and passed.

Types are structural, so `0..1` may number the buyers in one place and count the stock in another.
Nothing here is trusted: a wrong guess only makes the proof in `mirrors.py` fail.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from rebut.lang.machines.scopes import Scope
from rebut.model import declarations as d
from rebut.model import expressions as e
from rebut.model.spelling import spell
from rebut.report.findings import Span

INDEX, ITEM = "[index]", "[item]"
_FUNCTIONS = ("all", "any", "sum", "min", "max", "len", "abs", "leaf", "fired", "received", "occurred")


class Shape:
    """All the places that a value may flow between. Its parts are its index, its items and its fields."""

    def __init__(self) -> None:
        self._joined: Shape | None = None
        self._parts: dict[str, Shape] = {}

    @property
    def root(self) -> "Shape":
        shape = self
        while shape._joined:
            shape = shape._joined
        return shape

    def __getitem__(self, part: str) -> "Shape":
        return self.root._parts.setdefault(part, Shape()).root

    def argument(self, position: int) -> "Shape":
        """What is sent on a channel is an item of it."""
        return self[f"[{position}]" if position else ITEM]

    def join(self, other: "Shape") -> "Shape":
        if (kept := self.root) is not (merged := other.root):
            merged._joined = kept
            for name, part in list(merged._parts.items()):
                kept[name].join(part)
        return self


class Suspect(NamedTuple):
    """Text that would tell the values of a shape apart, if they are an index."""

    shape: Shape
    span: Span
    complaint: str
    is_often_harmless: bool = False


class Shapes:
    """The instances of a machine share their shapes. A type is taken for a container of its values."""

    def __init__(self, top: Scope) -> None:
        self.scopes = [*reversed(list(top.outwards())), *top.inner]
        self.suspects: list[Suspect] = []
        self._holders: dict[str, Shape] = {}
        first = {_holder_name(scope): scope for scope in reversed(self.scopes)}
        for scope in reversed(first.values()):
            for member, _ in scope.members:
                _Reader(self, scope, {}).declaration(member)

    def holder(self, name: str) -> Shape:
        return self._holders.setdefault(name, Shape())

    def of(self, scope: Scope, name: str) -> Shape:
        return self.holder(_holder_name(scope))[name]


def _holder_name(scope: Scope) -> str:
    return scope.instance.element if scope.instance else scope.chart.name if scope.parent else ""


class _Reader(NamedTuple):
    shapes: Shapes
    scope: Scope
    bound: Mapping[str, Shape]

    def declaration(self, member: d.Declaration) -> None:
        own = self.shapes.of(self.scope, getattr(member, "name", ""))
        match member:
            case d.TypeAlias():
                own[ITEM].join(self._type(member.type))
            case d.Variable():
                self._pair(own.join(self._type(member.type)), member.initial, member.initial.span)
            case d.Channel():
                self._indexed(own, [member.index] if member.index else []).join(self._type(member.type))
            case d.Machine():
                instance = self.shapes.holder(f"{self.scope.chart.name}.{member.name}")
                for parameter in member.parameters:
                    instance[parameter.name].join(own[INDEX])
                    own = self._indexed(own, [parameter])
                own.join(instance)
            case d.Event():
                self._with_parameters(own, member.parameters)
            case d.Transition():
                self._with_parameters(own if member.name else Shape(), member.parameters)._transition(member)
            case d.Hook() | d.Start() | d.History():
                self._body(member.body)
            case d.FinalWhen():
                self._shape(member.condition)
            case d.Claim(property=d.Property() as stated):
                self._within(member.clauses)._each([*stated.operands, stated.opens, stated.closes])

    def _indexed(self, shape: Shape, parameters: Iterable[d.Parameter]) -> Shape:
        for parameter in parameters:
            shape[INDEX].join(self._type(parameter.type))
            shape = shape[ITEM]
        return shape

    def _with_parameters(self, callee: Shape, parameters: Iterable[d.Parameter]) -> "_Reader":
        for position, parameter in enumerate(parameters):
            self = self._binding(parameter.name, callee.argument(position).join(self._type(parameter.type)))
        return self

    def _transition(self, transition: d.Transition) -> None:
        for call in (trigger for trigger in transition.triggers if isinstance(trigger, e.Call)):
            for position, pattern in enumerate(call.arguments):
                if isinstance(pattern, e.Name) and not self._named(pattern.text):
                    self = self._binding(pattern.text, self._shape(call.function).argument(position))
        self._each([*transition.triggers, transition.guard, transition.after, transition.within])
        self._body(transition.body)

    def _body(self, statements: Iterable[d.Statement]) -> None:
        for statement in statements:
            match statement:
                case d.Assignment(target, value):
                    self._pair(self._shape(target), value, statement.span)
                case d.If(condition, then, otherwise):
                    self._shape(condition)
                    self._body(then)
                    self._body(otherwise)
                case d.For(name, source, body):
                    self._binding(name, item := self._item(source))._body(body)
                    complaint = f"the order of `for {name}` matters"
                    self.shapes.suspects.append(
                        Suspect(item, statement.span, complaint, is_often_harmless=True)
                    )
                case d.Choose(name, source, condition):
                    self = self._binding(name, self._item(source))
                    self._each([condition])
                case d.Raise(call) | d.Send(call) | d.Mutation(call):
                    self._shape(call)

    def _type(self, expr: e.Expr) -> Shape:
        shape = Shape()
        match expr:
            case e.TypeForm("optional" | "bound", (inner,)):
                return self._type(inner)
            case e.TypeForm("record", (e.RecordLiteral(fields),)):
                for name, field in fields:
                    shape[name].join(self._type(field))
            case e.TypeForm(form, (*first, item)):
                shape[ITEM].join(self._type(item))
                if form == "array":
                    shape[INDEX].join(self._type(first[0]))
            case e.Name() | e.Attribute():
                return self._shape(expr)[ITEM]
        return shape

    def _item(self, source: e.Expr) -> Shape:
        return self._type(source) if isinstance(source, e.TypeForm) else self._shape(source)[ITEM]

    def _shape(self, expr: e.Expr) -> Shape:
        shape = Shape()
        match expr:
            case e.Name(text):
                return self._named(text) or shape
            case e.Attribute(base, name):
                return self._shape(base)[name]
            case e.Index(base, index):
                self._pair(shape.join(self._shape(base))[INDEX], index, expr.span, expr)
                return shape[ITEM]
            case e.Call():
                return self._call(expr)
            case e.Compare():
                self._compare(expr)
            case e.Conditional(then, condition, otherwise):
                self._shape(condition)
                return self._shape(then).join(self._shape(otherwise))
            case e.Binary("+" | "-" | "|" | "&" | "*" | "//" | "%", left, right):
                self._arithmetic(expr, shape, [left, right])
            case e.Binary(_, left, right):
                self._each([left, right])
            case e.Unary(_, operand):
                self._shape(operand)
            case e.Logic(_, operands):
                self._each(operands)
            case e.SetLiteral(items) | e.ListLiteral(items):
                for item in items:
                    self._pair(shape[ITEM], item, expr.span, expr)
            case e.RecordLiteral(fields):
                for name, field in fields:
                    self._pair(shape[name], field, expr.span, expr)
            case e.Comprehension(element, clauses):
                shape[ITEM].join(self._within(clauses)._shape(element))
        return shape

    def _arithmetic(self, expr: e.Expr, result: Shape, operands: list[e.Expr]) -> None:
        for operand in map(self._shape, operands):
            result[ITEM].join(operand[ITEM])  # they may be sets
            self._suspect(operand, expr.span, f"`{spell(expr)}` does arithmetic on it")

    def _call(self, call: e.Call) -> Shape:
        match call.function:
            case e.Name("old") if call.arguments:
                return self._shape(call.arguments[0])
            case e.Name(name) if name in _FUNCTIONS:
                for argument in map(self._shape, call.arguments):
                    if name in ("sum", "min", "max"):
                        self._suspect(argument[ITEM], call.span, f"`{spell(call)}` does arithmetic on it")
                return Shape()
            case e.Attribute(container, "pop" | "popleft"):
                return self._shape(container)[ITEM]
            case e.Attribute(container, "add" | "append" | "remove" | "discard"):
                callee = self._shape(container)
            case other:
                callee = self._shape(other)
        for position, given in enumerate(call.arguments):
            self._pair(callee.argument(position), given, call.span, call)
        return Shape()

    def _compare(self, chain: e.Compare) -> None:
        for operator, left, right in zip(chain.operators, chain.operands, chain.operands[1:], strict=False):
            shape = self._shape(right)[ITEM] if operator.endswith("in") else Shape()
            for side in (left,) if operator.endswith("in") else (left, right):
                self._pair(shape, side, chain.span, chain)
            if operator[0] in "<>":
                self._suspect(shape, chain.span, f"`{spell(chain)}` puts its values in order")

    def _pair(self, place: Shape, expr: e.Expr, span: Span, whole: e.Expr | None = None) -> None:
        place.join(self._shape(expr))
        is_number = isinstance(expr, e.Literal) and expr.value is not None
        if is_number or (isinstance(expr, e.Name) and expr.text != "any" and not self._named(expr.text)):
            self._suspect(place, span, f"`{spell(whole or expr)}` names one of its values")

    def _each(self, exprs: Iterable[e.Expr | None]) -> None:
        for expr in filter(None, exprs):
            self._shape(expr)

    def _within(self, clauses: Iterable[e.Clause]) -> "_Reader":
        for clause in clauses:
            self = self._binding(clause.name, self._item(clause.source))
            self._each([clause.condition])
        return self

    def _binding(self, name: str, shape: Shape) -> "_Reader":
        return self._replace(bound={**self.bound, name: shape})

    def _named(self, name: str) -> Shape | None:
        """None for a constant or an enum's value, which ties nothing together."""
        if name in self.bound:
            return self.bound[name]
        for scope in (*self.scope.outwards(), *self.scope.inner):
            declared = [member for member, _ in scope.members if getattr(member, "name", "") == name]
            if declared or scope.defines(name):
                is_constant = any(isinstance(member, d.Constant | d.State) for member in declared)
                return None if is_constant else self.shapes.of(scope, name)
        return None

    def _suspect(self, shape: Shape, span: Span, complaint: str) -> None:
        self.shapes.suspects.append(Suspect(shape, span, complaint))
