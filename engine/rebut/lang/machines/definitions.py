"""Constants, types, variables and channels: the names that a scope defines."""

from collections.abc import Iterator
from fractions import Fraction
from functools import partial

from rebut.lang.machines.constants import require_constant
from rebut.lang.machines.context import Context, invalid, typed
from rebut.lang.machines.expressions import meaning, type_of, value
from rebut.lang.machines.names import as_value
from rebut.lang.machines.scopes import Meaning, Scope
from rebut.lang.machines.signals import declare_channel
from rebut.model import declarations as d
from rebut.model import expressions as e
from rebut.model import types as ty
from rebut.model import values as v
from rebut.model.marks import qualified
from rebut.model.programs import Instruction
from rebut.model.stores import arbitrary, store
from rebut.model.values import Value


def define_members(scope: Scope) -> None:
    for member, state in scope.members:
        cx = Context(scope, state)
        if not isinstance(member, d.State):
            scope.enum_names.update(_enum_names(member))
        if isinstance(member, d.Constant | d.TypeAlias | d.Variable | d.Channel):
            with scope.work.errors.collect():
                scope.define(member.name, member.span, partial(_definition, cx, member))
        if isinstance(member, d.Variable):
            scope.places.add(member.name)


def _enum_names(member: d.Declaration) -> list[str]:
    enums = (node for node in e.walk(tuple(_types(member))) if isinstance(node, e.SetLiteral))
    return [item.text for enum in enums for item in enum.items if isinstance(item, e.Name)]


def _types(member: d.Declaration | d.Parameter) -> Iterator[e.Expr | None]:
    """Found without a walk through guards and bodies, which each instance would repeat."""
    if isinstance(member, d.Constant | d.TypeAlias | d.Variable | d.Channel | d.Parameter):
        yield member.type
    if isinstance(member, d.Channel) and member.index:
        yield member.index.type
    for inner in (*getattr(member, "parameters", ()), *getattr(member, "members", ())):
        yield from _types(inner)


def _definition(cx: Context, member: d.Constant | d.TypeAlias | d.Variable | d.Channel) -> Meaning:
    match member:
        case d.TypeAlias():
            return type_of(cx, member.type)
        case d.Channel():
            return declare_channel(cx, member)
        case d.Variable():
            return _variable(cx, member)
    if member.type:
        return _fitted(cx, member.name, member.value, type_of(cx, member.type))
    found = meaning(cx, member.value)
    return (
        found
        if isinstance(found, Fraction | ty.Type)
        else require_constant(as_value(found, member.value), member.value)
    )


def _fitted(cx: Context, name: str, expr: e.Expr, type_: ty.Type) -> Value:
    with typed(expr):
        return require_constant(v.fill(value(cx, expr, type_), type_, v.Site(name, expr.span)), expr)


def _variable(cx: Context, declared: d.Variable) -> Value:
    chart, name = cx.scope.chart, qualified(cx.scope.owner, declared.name)
    type_ = type_of(cx, declared.type)
    chart.variables[name] = variable = cx.allocate(name, type_, declared)
    if declared.ghost:
        chart.ghosts.add(name)
    with cx.scope.work.errors.collect():
        picks: list[Instruction] = []
        if declared.initial != e.Name("any", span=declared.span):
            initial = _fitted(cx, declared.name, declared.initial, type_)
        elif ty.Int().high in (high for _, high in ty.ranges(type_)):
            raise invalid("An `int` cannot start at every value.", declared, "Give it a range.")
        else:
            # Trying one value past a bound is what makes each verdict state that bound.
            tried = ty.Int(type_.low, type_.high + 1) if isinstance(type_, ty.Int) and type_.bound else type_
            initial = v.coerce(arbitrary(chart.memory, tried, picks), type_, v.Site(declared.name))
            chart.open_at_start.add(name)
        chart.initialise += (*picks, *store(chart.memory, variable, initial))
    return variable
