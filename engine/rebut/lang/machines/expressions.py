"""Checks the types of a machine's expressions, and turns them into terms over its slots."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

from rebut.lang.machines import operators
from rebut.lang.machines.constants import as_number, require_constant, whole
from rebut.lang.machines.context import Context, type_error, typed
from rebut.lang.machines.names import BUILT_IN_TYPES, as_value, look_up, member_of, token_of
from rebut.lang.machines.scopes import Family, Meaning, OneOf, Scope
from rebut.lang.machines.unrolling import distinct, members, terms_in
from rebut.model import expressions as e
from rebut.model import terms as t
from rebut.model import types as ty
from rebut.model import values as v
from rebut.model.conditions import Condition
from rebut.model.spelling import spell
from rebut.model.terms import Term
from rebut.model.values import Value
from rebut.report.refusals import each


def value(cx: Context, expr: e.Expr, expected: ty.Type | None = None) -> Value:
    """`expected` only settles whether a name is an enum's value or something else of that name."""
    return as_value(meaning(cx, expr, expected), expr)


def values(cx: Context, exprs: Sequence[e.Expr], expected: ty.Type | None = None) -> list[Value]:
    return each(lambda expr: value(cx, expr, expected), exprs)


def meaning(cx: Context, expr: e.Expr, expected: ty.Type | None = None) -> Meaning:
    try:
        found = _meaning(cx, expr, expected)
    except v.Mismatch as mismatch:
        raise mismatch.at(expr.span) from None
    if isinstance(found, Value) and not isinstance(expr, e.Name | e.Literal | e.Attribute):
        cx.scope.work.build_expression(terms_in(found), expr.span)
    return found


def _meaning(cx: Context, expr: e.Expr, expected: ty.Type | None) -> Meaning:
    match expr:
        case e.Name():
            return look_up(cx, expr, expected)
        case e.Literal(bool() as truth):
            return v.boolean(t.Const(int(truth)))
        case e.Literal(int() as number):
            return v.integer(t.within(t.Const(number), -t.INT_LIMIT, t.INT_LIMIT, t.TOO_LARGE))
        case e.Literal(other):
            return other if isinstance(other, Fraction) else v.NONE
        case e.Duration(milliseconds):
            return v.constant(ty.Time(), [milliseconds])
        case e.Attribute(base):
            return member_of(cx, meaning(cx, base), expr)
        case e.Index():
            return _indexed(cx, expr)
        case e.Logic() | e.Unary("not") | e.Binary("implies") | e.Call(e.Name("all" | "any")):
            return v.boolean(condition(cx, expr).term)
        case e.Compare():
            return v.boolean(_comparison(cx, expr))
        case e.Unary(_, operand):
            return operators.arithmetic("-", v.integer(t.FALSE), value(cx, operand), cx.site(operand))
        case e.Binary("..") | e.TypeForm():
            return type_of(cx, expr)
        case e.Binary(operator, left, right):
            return _binary(cx, operator, left, right, expected)
        case e.Conditional(then, test, otherwise):
            return v.pick(condition(cx, test).term, values(cx, [otherwise, then], expected))
        case e.Call():
            from rebut.lang.machines.functions import call  # which checks its arguments here

            return call(cx, expr)
    return _collection(cx, expr, expected)


def _indexed(cx: Context, expr: e.Index) -> Meaning:
    base, site = meaning(cx, expr.base), v.Site(expr.index, expr.span)
    if isinstance(base, Family):
        position = v.position(value(cx, expr.index, base.index), base.index, site)
        return (
            base.members[position.value] if isinstance(position, t.Const) else OneOf(position, base.members)
        )
    container = v.unwrap(as_value(base, expr.base), cx.site(expr.base))
    index = container.type.index if isinstance(container.type, ty.Array) else None
    return v.element_at(container, value(cx, expr.index, index), site)


def _binary(cx: Context, operator: str, left: e.Expr, right: e.Expr, expected: ty.Type | None) -> Meaning:
    a, b = meaning(cx, left, expected), meaning(cx, right, expected)
    if isinstance(a, Fraction) or isinstance(b, Fraction):
        return operators.decimal_arithmetic(operator, as_number(a, left), as_number(b, right))
    operands = (v.unwrap(as_value(side, expr), cx.site(expr)) for side, expr in ((a, left), (b, right)))
    return operators.arithmetic(operator, next(operands), next(operands), cx.site(right))


def _collection(cx: Context, expr: e.Expr, expected: ty.Type | None) -> Value:
    match expr:
        case e.SetLiteral() | e.Comprehension(brackets="{}"):
            found = elements(cx, expr, expected)
            possible = ty.width(v.set_type(v.common_type(item for item, _ in found)))
            varying = sum(item.constant is None for item, _ in found)
            cx.scope.work.build_expression(varying * possible, expr.span)
            return v.set_of(found)
        case e.RecordLiteral(fields):
            names, exprs = zip(*sorted(fields, key=lambda field: field[0]), strict=True)
            parts = values(cx, exprs, expected)
            record = ty.Record(tuple(zip(names, (part.type for part in parts), strict=True)))
            return v.compose(v.bounded(record), parts)
        case e.ListLiteral() | e.Comprehension(brackets="[]"):
            found = elements(cx, expr, expected)
            if any(there != t.TRUE for _, there in found):
                raise type_error("The length of a list must be constant.", expr)
            element = v.common_type(item for item, _ in found)
            queue = v.bounded(ty.Queue(len(found), element))
            parts = [v.integer(t.Const(len(found))), *(v.coerce(item, element) for item, _ in found)]
            return v.compose(queue, parts)
    raise type_error("A generator goes inside `all`, `any`, `sum`, `min`, `max` or `len`.", expr)


def _comparison(cx: Context, expr: e.Compare) -> Term:
    links, last = [], None
    for operator, (left, right) in zip(expr.operators, pairwise(expr.operands), strict=True):
        first = value(cx, left) if last is None or isinstance(left, e.Name) else last
        if operator in ("in", "not in"):
            found, last = _membership(cx, left, first, right), None
            links.append(found if operator == "in" else t.negate(found))
        else:
            last = value(cx, right, first.type)
            links.append(_link(cx, operator, left, first, right, last))
    return t.conjoin(links)


def _link(cx: Context, operator: str, left: e.Expr, a: Value, right: e.Expr, b: Value) -> Term:
    if isinstance(left, e.Name) and isinstance(a.type, ty.Bool):
        a = value(cx, left, b.type)  # it may be an enum's value that shares its name with a state
    if operator not in ("==", "!="):
        a, b = v.unwrap(a, cx.site(left)), v.unwrap(b, cx.site(right))
    return operators.compare(operator, a, b)


def _membership(cx: Context, left: e.Expr, item: Value, right: e.Expr) -> Term:
    if isinstance(right, e.Binary) and right.operator == "..":
        low, high = values(cx, [right.left, right.right])
        item = v.unwrap(item, cx.site(left))
        return t.conjoin([operators.compare("<=", low, item), operators.compare("<=", item, high)])
    candidates = elements(cx, right, item.type)
    container = v.common_type(candidate for candidate, _ in candidates)
    if not isinstance(container, ty.Bool | ty.Int):
        item = value(cx, left, container)
    if isinstance(right, e.SetLiteral | e.ListLiteral):
        return t.disjoin([v.equal(item, candidate) for candidate, _ in candidates])
    both = v.unify(container, item.type)
    if candidates:
        v.equal(item, v.constant(container, ty.resting(container)))  # refuses a value that it cannot hold
    item = v.coerce(item, both)
    return t.disjoin(t.conjoin([there, v.equal(item, v.coerce(one, both))]) for one, there in candidates)


def condition(cx: Context, expr: e.Expr) -> Condition:
    bindings = tuple(cx.bindings.items())
    match expr:
        case e.Logic(operator, operands):
            return _joined("all" if operator == "and" else "any", _conditions(cx, operands), expr)
        case e.Unary("not", operand):
            inner = condition(cx, operand)
            return Condition(t.negate(inner.term), expr, bindings, "not", (inner,))
        case e.Binary("implies", left, right):
            return _implication(*_conditions(cx, [left, right]))
        case e.Call(e.Name("all" | "any" as form), arguments):
            if len(arguments) != 1:
                raise type_error(f"`{form}` takes one generator.", expr, f"Write `{form}(p for x in T)`.")
            return _joined(form, list(_quantified(cx, form, arguments[0])), expr)
    return Condition(truth(value(cx, expr), expr), expr, bindings)


def _conditions(cx: Context, exprs: Sequence[e.Expr]) -> list[Condition]:
    return each(lambda expr: condition(cx, expr), exprs)


def _joined(form: str, parts: list[Condition], expr: e.Expr | None = None) -> Condition:
    if form == "all":
        return Condition(t.conjoin(part.term for part in parts), expr, (), "all", tuple(parts))
    return Condition(t.disjoin(part.term for part in parts), expr, (), "any", tuple(parts))


def _implication(premise: Condition, conclusion: Condition) -> Condition:
    return Condition(
        t.disjoin([t.negate(premise.term), conclusion.term]), None, (), "implies", (premise, conclusion)
    )


def _quantified(cx: Context, form: str, source: e.Expr) -> Iterator[Condition]:
    if isinstance(source, e.Comprehension):
        cases = [(condition(inner, source.element), there) for inner, there in bound_by(cx, source.clauses)]
    else:
        cases = [(Condition(truth(item, source), source), there) for item, there in elements(cx, source)]
    for body, there in cases:
        if there == t.TRUE:
            yield body
        else:
            yield (
                _implication(Condition(there), body)
                if form == "all"
                else _joined("all", [Condition(there), body])
            )


def truth(found: Value, expr: e.Expr) -> Term:
    if isinstance(found.type, ty.Bool):
        return found.term
    tests = {ty.Int: "{} != 0", ty.Optional: "{} != none", ty.Set: "len({}) > 0", ty.Queue: "len({}) > 0"}
    test = tests.get(type(found.type))
    fix = f"Write `{test.format(spell(expr))}`." if test else "Compare it with something."
    raise type_error(f"Expected a condition, but `{spell(expr)}` is {found.type}.", expr, fix)


def bound_by(
    cx: Context, clauses: Sequence[e.Clause], there: Term = t.TRUE
) -> Iterator[tuple[Context, Term]]:
    """A context for each binding of the clauses, with the condition under which it is one."""
    if not clauses:
        yield cx, there
        return
    clause, *rest = clauses
    instances = _instances(cx, clause.source)
    cx = replace(cx, instances={**cx.instances, **instances}) if instances else cx
    cases = [(token, t.TRUE) for token in instances] or elements(cx, clause.source)
    for item, held in cx.scope.work.through(cases, clause.span):
        inner = cx.binding(clause.name, item)
        passes = condition(inner, clause.condition).term if clause.condition else t.TRUE
        if (both := t.conjoin([there, held, passes])) != t.FALSE:
            yield from bound_by(inner, rest, both)


def _instances(cx: Context, source: e.Expr) -> dict[Value, Scope]:
    """If `source` is an indexed machine: its instances, by their tokens."""
    family = meaning(cx, source) if isinstance(source, e.Name) else None
    scopes = [one for one in family.members if isinstance(one, Scope)] if isinstance(family, Family) else []
    cx.scope.work.expand(len(scopes), source.span)
    return {token_of(scope): scope for scope in scopes}


def elements(cx: Context, expr: e.Expr, expected: ty.Type | None = None) -> list[tuple[Value, Term]]:
    """What a type, range, container or generator could give, each with the condition under which it does."""
    with typed(expr):
        found = _elements(cx, expr, expected)
    cx.scope.work.expand(len(found), expr.span)
    return found


def _elements(cx: Context, expr: e.Expr, expected: ty.Type | None) -> list[tuple[Value, Term]]:
    match expr:
        case e.Comprehension(element, clauses, brackets):
            found = [(value(inner, element, expected), there) for inner, there in bound_by(cx, clauses)]
            return distinct(cx, found, expr) if brackets == "{}" else found
        case e.SetLiteral(items) | e.ListLiteral(items):
            found = [(item, t.TRUE) for item in values(cx, items, expected)]
            return distinct(cx, found, expr) if isinstance(expr, e.SetLiteral) else found
        case e.Binary("..", left, right):
            low, high = (operators.as_integer(end) for end in values(cx, [left, right]))
            span = ty.Int(t.interval(low)[0], t.interval(high)[1])
            ends = (
                (item, [t.apply("<=", low, item.term), t.apply("<=", item.term, high)])
                for item in members(cx, span, expr)
            )
            return [(item, t.conjoin(inside)) for item, inside in ends]
    source = meaning(cx, expr, expected)
    if isinstance(source, ty.Type):
        return [(item, t.TRUE) for item in members(cx, source, expr)]
    if isinstance(source, Family):
        raise type_error(
            f"`{spell(expr)}` needs an index.",
            expr,
            f"Range over `{source.index}`, and write `{spell(expr)}[i]`.",
        )
    return v.items(v.unwrap(as_value(source, expr), cx.site(expr)))


def constant(cx: Context, expr: e.Expr, expected: ty.Type | None = None) -> Value:
    return require_constant(value(cx, expr, expected), expr)


def natural(cx: Context, expr: e.Expr) -> int:
    found = number(cx, expr)
    if found.denominator != 1:
        raise type_error(f"`{spell(expr)}` must be a whole number.", expr)
    return int(found)


def number(cx: Context, expr: e.Expr) -> Fraction:
    """A constant that is not negative, and need not be whole."""
    return as_number(meaning(cx, expr), expr)


def milliseconds(cx: Context, expr: e.Expr) -> int:
    """A duration. A number without a unit is seconds."""
    found = meaning(cx, expr)
    if (
        isinstance(found, Value)
        and isinstance(found.type, ty.Time)
        and found.constant
        and found.constant[0] >= 0
    ):
        return found.constant[0]
    if (total := as_number(found, expr) * 1000).denominator != 1:
        raise type_error("A duration is a whole number of milliseconds.", expr)
    return int(total)


def type_of(cx: Context, expr: e.Expr) -> ty.Type:
    with typed(expr):
        return v.bounded(_type_of(cx, expr))


def index_type(cx: Context, expr: e.Expr) -> ty.Type:
    if not isinstance(index := type_of(cx, expr), ty.Bool | ty.Int | ty.Enum):
        raise type_error(f"An index is a range, an enum or bool, and this is {index}.", expr)
    return index


def _type_of(cx: Context, expr: e.Expr) -> ty.Type:
    match expr:
        case e.Binary("..", left, right):
            if (low := whole(value(cx, left), left)) > (high := whole(value(cx, right), right)):
                raise type_error(f"The range {low}..{high} is empty.", expr)
            return ty.Int(low, high)
        case e.Name("bool" | "int" as name, quoted=False):
            return BUILT_IN_TYPES[name]  # even where a variable has taken the name
        case e.SetLiteral(items):
            names = tuple(item.text for item in items if isinstance(item, e.Name))
            if not names or len(set(names)) < len(items):
                raise type_error(
                    "An enum lists different names.", expr, "Write `{a, b}`, or a range such as `1..3`."
                )
            return ty.Enum(names)
        case e.TypeForm("optional", (element,)):
            inner = type_of(cx, element)
            return inner if isinstance(inner, ty.Optional) else ty.Optional(inner)
        case e.TypeForm("array", (index, element)):
            return ty.Array(index_type(cx, index), type_of(cx, element))
        case e.TypeForm("set", (element,)):
            return v.set_type(type_of(cx, element))
        case e.TypeForm("queue", (capacity, element)):
            if not (size := natural(cx, capacity)):
                raise type_error(
                    "A queue holds at least one item.", expr, "For a handshake, use a `sync event`."
                )
            return ty.Queue(size, type_of(cx, element))
        case e.TypeForm("record", (e.RecordLiteral(fields),)):
            return ty.Record(
                tuple((name, type_of(cx, field)) for name, field in sorted(fields, key=lambda f: f[0]))
            )
        case e.TypeForm("bound", (range_,)) if isinstance(inner := type_of(cx, range_), ty.Int):
            return replace(inner, bound=True)
        case e.Name() | e.Attribute() if isinstance(found := meaning(cx, expr), ty.Type):
            return found
    raise type_error(f"`{spell(expr)}` is not a type.", expr, "Types look like `bool`, `0..3` or `{a, b}`.")
