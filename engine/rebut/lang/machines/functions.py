"""The functions that a machine's expressions can call."""

from collections.abc import Callable
from dataclasses import replace

from rebut.lang.machines.context import Context, Observer, invalid, type_error
from rebut.lang.machines.expressions import elements, meaning, value, values
from rebut.lang.machines.happenings import happening
from rebut.lang.machines.operators import as_integer
from rebut.lang.machines.scopes import Meaning, OneOf
from rebut.model import expressions as e
from rebut.model import terms as t
from rebut.model import types as ty
from rebut.model import values as v
from rebut.model.chart import State, Watches
from rebut.model.marks import Doubt
from rebut.model.spelling import spell
from rebut.model.terms import Term
from rebut.model.texts import TEXT, length
from rebut.model.values import Value
from rebut.report.refusals import Refusal
from rebut.report.wording import did_you_mean

MOST_EXPONENT = 61


def call(cx: Context, expr: e.Call) -> Value:
    name = spell(expr.function)
    if name in ("min", "max"):
        return _extreme(cx, name, expr)
    if name == "pow":
        return _power(cx, expr)
    functions = {**_FUNCTIONS, **cx.functions}
    if name not in functions:
        fix = _HINTS.get(name) or did_you_mean(name, [*functions, "min", "max", "pow", "all", "any"])
        if isinstance(expr.function, e.Attribute):
            fix = "A method is a statement of its own. Read the head of a queue as `q[0]`."
        raise Refusal.of("lang.unknown_name", f"There is no function `{name}`.", expr.span, fix)
    if len(expr.arguments) != 1:
        raise type_error(f"`{name}` takes one argument.", expr)
    return functions[name](cx, expr.arguments[0])


def _extreme(cx: Context, name: str, expr: e.Call) -> Value:
    if len(expr.arguments) == 1:
        found = elements(cx, expr.arguments[0])
    else:
        found = [(item, t.TRUE) for item in values(cx, expr.arguments)]
    empty = t.Fail(cx.site(expr).error("has nothing to choose from"))
    if not found:
        return v.integer(empty)
    terms, result = _amounts(found, cx.site(expr))
    low, high = t.interval(t.Select(t.FALSE, tuple(term for term, _ in terms)))
    best = t.fold(
        name, [t.ite(there, term, t.Const(high if name == "min" else low)) for term, there in terms]
    )
    return result(t.ite(t.disjoin(there for _, there in terms), best, empty))


def _sum(cx: Context, source: e.Expr) -> Value:
    terms, result = _amounts(elements(cx, source), cx.site(source))
    return result(t.fold("+", [t.ite(there, term, t.FALSE) for term, there in terms]))


def _amounts(
    found: list[tuple[Value, Term]], site: v.Site
) -> tuple[list[tuple[Term, Term]], Callable[[Term], Value]]:
    """The terms of some numbers, or of some durations, and the way back from a term to one of them."""
    if found and all(item.type == ty.Time() for item, _ in found):
        return [(item.term, there) for item, there in found], lambda term: Value(ty.Time(), (term,))
    return [(as_integer(v.unwrap(item, site)), there) for item, there in found], v.integer


def _power(cx: Context, expr: e.Call) -> Value:
    if len(expr.arguments) != 2:
        raise type_error("`pow` takes two arguments.", expr, "Write `pow(2, n)`.")
    base, exponent = (as_integer(v.unwrap(one, cx.site(expr))) for one in values(cx, expr.arguments))
    highest = max(t.interval(exponent)[1], 0)
    if highest > MOST_EXPONENT:
        raise v.TooLarge(f"This exponent can be past the limit of {MOST_EXPONENT}.")
    cx.scope.work.expand(highest * highest * len(list(t.subterms(base))), expr.span)
    powers = [t.fold("*", [base] * count) if count else t.Const(1) for count in range(highest + 1)]
    position = t.within(exponent, 0, highest, cx.site(expr).error("has a negative exponent"))
    return v.integer(t.select(position, powers))


def _len(cx: Context, source: e.Expr) -> Value:
    if cx.has_text and not isinstance(source, e.Comprehension | e.SetLiteral | e.ListLiteral):
        return length(v.coerce(v.unwrap(value(cx, source), cx.site(source)), TEXT))
    return v.integer(t.fold("+", [there for _, there in elements(cx, source)]))


def _abs(cx: Context, operand: e.Expr) -> Value:
    term = as_integer(v.unwrap(value(cx, operand), cx.site(operand)))
    return v.integer(t.apply("max", term, t.apply("-", 0, term)))


def _unknown(cx: Context, text: e.Expr) -> Value:
    if cx.observer:
        raise invalid(
            "A claim cannot rest on `unknown`.", text, "State it as prose: a sentence with no property."
        )
    if not isinstance(text, e.Name) or not text.text:
        raise type_error(
            "`unknown` takes the condition as quoted text.", text, 'Write `unknown("the condition")`.'
        )
    return v.boolean(t.Unknown(Doubt(text.text, text.span)))


def _leaf(cx: Context, operand: e.Expr) -> Value:
    def innermost(found: Meaning) -> Term:
        if isinstance(found, OneOf):
            return t.select(found.position, [innermost(member) for member in found.members])
        if not isinstance(found, State):
            raise type_error("`leaf` takes a state.", operand)
        return t.conjoin([found.active, t.negate(t.disjoin(child.active for child in found.children))])

    return v.boolean(innermost(meaning(cx, operand)))


def _occurred(cx: Context, operand: e.Expr) -> Value:
    fault, own = happening(cx, operand, "fault"), cx.scope.chart.watches
    watches = cx.observer.watches if cx.observer and fault not in own.ever else own
    if fault not in watches.ever:
        watches.ever[fault] = cx.memory.slot(f"occurred({fault.name})")
    return v.boolean(watches.ever[fault])


def _last_step(kind: str, function: str) -> Callable[[Context, e.Expr], Value]:
    def atom(cx: Context, operand: e.Expr) -> Value:
        return v.boolean(just_happened(cx, operand, kind, function))

    return atom


def just_happened(cx: Context, operand: e.Expr, kind: str, function: str) -> Term:
    last = _step_watches(cx, function, operand).last
    if (found := happening(cx, operand, kind)) not in last:
        last[found] = cx.memory.slot(f"{function}({found.name})")
    return last[found]


def _old(cx: Context, operand: e.Expr) -> Value:
    copies = _step_watches(cx, "old", operand).old
    assert cx.observer
    now = value(replace(cx, observer=Observer(cx.memory, cx.observer.watches, sees_steps=False)), operand)

    for slot in (slot for cell in now.cells for slot in t.slots_read(cell)):
        if slot not in copies:
            copies[slot] = cx.memory.slot(slot.variable, slot.low, slot.high)
    earlier: dict[t.Slot | t.Local, Term] = dict(copies.items())
    return Value(now.type, tuple(t.substitute(cell, earlier) for cell in now.cells))


def _step_watches(cx: Context, function: str, node: e.Node) -> Watches:
    if not cx.observer or not cx.observer.sees_steps:
        message = f"`{function}` speaks of the last step, so it has no meaning here."
        raise invalid(
            message, node, "It belongs in a claim other than `recovery`. Elsewhere, keep it in a variable."
        )
    return cx.observer.watches


_FUNCTIONS: dict[str, Callable[[Context, e.Expr], Value]] = {
    "sum": _sum,
    "len": _len,
    "abs": _abs,
    "unknown": _unknown,
    "leaf": _leaf,
    "occurred": _occurred,
    "fired": _last_step("transition", "fired"),
    "received": _last_step("event", "received"),
    "old": _old,
}
_HINTS = {"range": "Write a range as `0..N-1`; it includes both ends.", "set": "The empty set is `{}`."}
