"""Types the fields of a store and the expressions over them, with the checker of machines."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from rebut.graph.literals import within_limits
from rebut.graph.migrations.logic import accepts, normalised
from rebut.graph.migrations.schemas import Column, Filling, Schema
from rebut.lang.machines.context import Context, type_error, typed
from rebut.lang.machines.definitions import define_members
from rebut.lang.machines.expressions import condition, type_of, value
from rebut.lang.machines.scopes import Scope
from rebut.lang.machines.work import Work
from rebut.model import expressions as e
from rebut.model import types as ty
from rebut.model.chart import Chart
from rebut.model.declarations import Constant, Declaration, TypeAlias
from rebut.model.spelling import spell
from rebut.model.terms import Term
from rebut.model.texts import TEXT
from rebut.model.values import Value
from rebut.report.findings import Finding, Span
from rebut.report.refusals import Errors, Refusal
from rebut.report.wording import did_you_mean, listing

_TYPES = "Use `bool`, `int`, `lo..hi`, `text` or `{a, b}`, with `?` after it if it may be none."
_DEFINITIONS = "A `const` or `type` is read from the top of a file."
_CURES = {
    "a number, but this is text": "Text cannot be joined, ordered or converted: it has `==`, `in` and `len`.",
    "but this is none": "Put `?` after the field's type, or give it a value.",
    "is bool?": "Compare it with `true`, `false` or `none`.",
    "grew past": "Use `int`, which stands for any whole number.",
}
_FUNCTIONS = ("len", "abs", "min", "max", "sum", "all", "any")


class Checker:
    """It knows the constants and types that stand outside any machine."""

    def __init__(self, declarations: Iterable[Declaration], errors: Errors) -> None:
        built_in = Scope(Chart("", Span("")), Work(errors))
        built_in.define("text", Span(""), lambda: TEXT)
        self._file = Scope(built_in.chart, built_in.work, built_in)
        self._file.members = [(one, None) for one in declarations if isinstance(one, Constant | TypeAlias)]
        define_members(self._file)

    def type(self, expr: e.Expr) -> ty.Type:
        """An enum's values are sorted, since their order says nothing."""
        with _reworded(lambda _: f"{_TYPES} {_DEFINITIONS}"):
            whole = type_of(Context(self._file), expr)
        inner = whole.element if isinstance(whole, ty.Optional) else whole
        if isinstance(inner, ty.Enum):
            inner = ty.Enum(tuple(sorted(inner.names)))
        elif inner not in (TEXT, ty.Bool()) and (not isinstance(inner, ty.Int) or inner.bound):
            raise type_error(f"A field cannot hold `{spell(expr)}`.", expr, _TYPES)
        return ty.Optional(inner) if isinstance(whole, ty.Optional) else inner

    def check(self, expr: e.Expr, schema: Schema) -> Term:
        with self._reading(expr, schema, schema) as cx:
            return accepts(normalised(within_limits(condition(cx, expr).term, expr)))

    def filling(self, expr: e.Expr, source: Schema, column: Column) -> Filling:
        with self._reading(expr, source, column.schema) as cx, typed(expr):
            given = value(cx, expr, column.value.type)
            for cell in given.cells:
                within_limits(cell, expr)
            return Filling.of(given, column)

    @contextmanager
    def _reading(self, expr: e.Expr, source: Schema, result: Schema) -> Iterator[Context]:
        _require_known_functions(expr)
        scope = Scope(self._file.chart, Work(self._file.work.errors), self._file)
        for column in source.columns.values():
            scope.define(column.name, column.element.span, partial(_value_of, column))
        for column in (*source.columns.values(), *result.columns.values()):
            scope.enum_names.update(_enum_names(column.value.type))

        def advice(fix: str) -> str:
            readable = f"Here the fields of {source.element.id} are read by name: {listing(source.columns)}."
            return fix if fix.startswith(("Did", "Write")) else readable

        with _reworded(advice):
            yield Context(scope, has_text=True)


def _value_of(column: Column) -> Value:
    return column.value


def _enum_names(type_: ty.Type) -> tuple[str, ...]:
    if isinstance(type_, ty.Optional):
        return _enum_names(type_.element)
    return type_.names if isinstance(type_, ty.Enum) else ()


def _require_known_functions(expr: e.Expr) -> None:
    for node in e.walk(expr):
        if isinstance(node, e.Call) and (name := spell(node.function)) not in _FUNCTIONS:
            is_coalesce = name.lower() in ("coalesce", "ifnull")
            fix = "Write `a if a != none else b`." if is_coalesce else did_you_mean(name, _FUNCTIONS)
            raise Refusal.of("lang.unknown_name", f"A schema has no function `{name}`.", node.span, fix)


@contextmanager
def _reworded(advice: Callable[[str], str]) -> Iterator[None]:
    """Makes the checker's complaints speak of text, and gives its own `advice` for an unknown name."""
    try:
        yield
    except Refusal as refusal:
        raise Refusal(*(_reword(one, advice) for one in refusal.findings)) from None


def _reword(finding: Finding, advice: Callable[[str], str]) -> Finding:
    message = finding.message.replace(str(TEXT), "text")
    if finding.code == "lang.unknown_name":
        return replace(finding, message=message, fix=advice(finding.fix))
    cures = (cure for words, cure in _CURES.items() if words in message)
    return replace(finding, message=message, fix=next(cures, finding.fix))
