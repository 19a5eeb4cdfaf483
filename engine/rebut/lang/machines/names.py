"""What a name or a dotted name means in an expression."""

from fractions import Fraction

from rebut.lang.machines.context import Context, type_error
from rebut.lang.machines.scopes import Family, Meaning, OneOf, Scope
from rebut.model import expressions as e
from rebut.model import types as ty
from rebut.model import values as v
from rebut.model.chart import Channel, History, State
from rebut.model.declarations import Path
from rebut.model.spelling import spell
from rebut.model.texts import literal
from rebut.model.values import Value
from rebut.report.refusals import Refusal
from rebut.report.wording import closest, did_you_mean

BUILT_IN_TYPES: dict[str, ty.Type] = {"bool": ty.Bool(), "int": ty.Int()}
_HINTS = {
    "True": "Write `true`.",
    "False": "Write `false`.",
    "None": "Write `none`.",
    "null": "Write `none`.",
    "any": "`any` is the whole initial value of a variable. In a body, write `choose x: T`.",
    "state": "A state's name is itself a condition: write `busy`, not `state == busy`.",
    "str": "There is no text type. Use an enum, such as `{a, b}`.",
    "string": "There is no text type. Use an enum, such as `{a, b}`.",
    "nat": "Write `int`, or a range such as `0..100`.",
    "float": "There are only whole numbers. Use a range, such as `0..100`.",
}


def look_up(cx: Context, name: e.Name, expected: ty.Type | None) -> Meaning:
    text = name.text
    if text in cx.bindings:
        return cx.instances.get(cx.bindings[text], cx.bindings[text]) if cx.instances else cx.bindings[text]
    in_enum = _holds_name(expected, text)
    if name.quoted and cx.has_text and not in_enum:
        return literal(text)
    for scope in cx.scope.outwards():
        if scope.defines(text):
            found = scope.meaning(text)
            if not in_enum or (isinstance(found, Value) and _holds_name(found.type, text)):
                return found
        elif text in scope.states and not in_enum:
            return scope.find_state(Path((text,), span=name.span), cx.state)
    if in_enum or any(text in scope.enum_names for scope in cx.scope.outwards()):
        return v.constant(ty.Enum((text,)), [0])
    if text in BUILT_IN_TYPES:
        return BUILT_IN_TYPES[text]
    raise Refusal.of("lang.unknown_name", f"`{text}` is not declared.", name.span, _suggestion(cx, text))


def _holds_name(type_: ty.Type | None, name: str) -> bool:
    match type_:
        case ty.Enum():
            return name in type_.places
        case ty.Optional(element) | ty.Array(_, element) | ty.Set(element) | ty.Queue(_, element):
            return _holds_name(element, name)
    return False


def _suggestion(cx: Context, text: str) -> str:
    if text in cx.hints:
        return cx.hints[text]
    if any(text in scope.events for scope in cx.scope.outwards()):
        return f"An event is not a condition. A claim can use `received({text})`, or `occurred` of a fault."
    if text in cx.scope.marks:
        return f"A transition is not a condition. In a claim, write `fired({text})`."
    siblings = [inner for scope in cx.scope.outwards() for inner in scope.inner]
    if owner := next((scope.owner for scope in siblings if text in scope.names()), None):
        return f"Did you mean `{owner}.{text}`?"
    nearest = closest(text, [*cx.bindings, *cx.scope.visible_names()])
    return _HINTS.get(text) or nearest or "Declare it as a `var`, a `const`, a `state` or a value of an enum."


def member_of(cx: Context, base: Meaning, expr: e.Attribute) -> Meaning:
    name = expr.name
    match base:
        case OneOf(position, members):
            return OneOf(position, tuple(member_of(cx, member, expr) for member in members))
        case Family(index):
            example = f"{spell(expr.base)}[{v.constant(index, ty.resting(index))}].{name}"
            raise type_error(
                f"`{spell(expr.base)}` has several instances.", expr, f"Name one, as in `{example}`."
            )
        case Scope() if base.defines(name):
            return base.meaning(name)
        case Scope() if name in base.states:
            return base.find_state(
                Path((name,), span=expr.span), base.instance.root if base.instance else None
            )
        case Scope():
            candidates = base.names()
        case State():
            inside = {state.path[-1]: state for state in (*base.descendants(), *base.children)}
            if name in inside and (inside[name].parent is base or _is_unique(name, base)):
                return inside[name]
            candidates = [child.path[-1] for child in base.children]
        case ty.Enum(names):
            if name in base.places:
                return v.constant(base, [base.places[name]])
            candidates = list(names)
        case _:
            record = v.unwrap(as_value(base, expr.base), cx.site(expr.base))
            fields = record.type.places if isinstance(record.type, ty.Record) else {}
            if name in fields:
                return Value(fields[name][0], record.cells[fields[name][1]])
            candidates = list(fields)
    message = f"`{spell(expr.base)}` has no `{name}`."
    raise Refusal.of("lang.unknown_name", message, expr.span, did_you_mean(name, candidates))


def _is_unique(name: str, within: State) -> bool:
    return sum(state.path[-1] == name for state in within.descendants()) == 1


def token_of(instance: Scope) -> Value:
    """A value that stands for an instance, so that two can be told apart and one can be shown."""
    return v.constant(ty.Enum((instance.owner,)), [0])


def as_value(found: Meaning, expr: e.Expr) -> Value:
    match found:
        case Value():
            return found
        case State():
            return v.boolean(found.active)
        case Channel():
            return found.queue
        case Scope() if found.owner:
            return token_of(found)
        case OneOf(position, members):
            return v.pick(position, [as_value(member, expr) for member in members])
        case Fraction():
            message = "A decimal can only be a weight, a duration or a probability."
            raise type_error(message, expr, "Count in a smaller unit, with whole numbers.")
    kind = {Scope: "a machine", Family: "a family that needs an index", History: "a history"}.get(
        type(found), "a type"
    )
    raise type_error(f"`{spell(expr)}` is {kind}, not a value.", expr)
