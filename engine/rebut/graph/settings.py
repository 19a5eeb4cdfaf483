"""Gives attributes the values that a design sets."""

from typing import Any

from rebut.graph.elements import Element
from rebut.graph.modules import shipped_vocabulary
from rebut.graph.references import Resolver
from rebut.graph.types import SORTS, Type
from rebut.graph.vocabulary import Attribute, Vocabulary
from rebut.model import expressions as e
from rebut.model.spelling import spell
from rebut.model.structure import Setting
from rebut.report.refusals import Refusal
from rebut.report.wording import did_you_mean, listing

_EXAMPLES = {"bool": "Write `true` or `false`.", "set": "Write `{a, b}`.", "text": "Write it in quotes."}


def dotted(expr: e.Expr) -> str | None:
    """The text of a name, which may have several parts."""
    if isinstance(expr, e.Name):
        return expr.text
    if isinstance(expr, e.Attribute) and (base := dotted(expr.base)):
        return f"{base}.{expr.name}"
    return None


def settable_attribute(vocabulary: Vocabulary, sort: str, setting: Setting) -> Attribute:
    """A design may describe itself in the words of a shipped module whose rules it does not use."""
    name = setting.name
    attribute = vocabulary.attributes[sort].get(name) or shipped_vocabulary().attributes[sort].get(name)
    if attribute and attribute.settable:
        return attribute
    if attribute:
        message = f"The `{name}` of a {sort} follows from the graph, and cannot be set."
        raise Refusal.of("lang.invalid", message, setting.span)
    fix = did_you_mean(name, {*vocabulary.settable(sort), *shipped_vocabulary().settable(sort)})
    if others := [other for other in SORTS if name in vocabulary.settable(other)]:
        fix = f"It belongs to {listing(others)}."
    elif sort == "Migration":
        fix = f"{fix} To fill a field, write `up {name} = …`."
    elif not fix.startswith("Did"):
        fix = f"{fix} Or declare it: `attribute {sort}.{name}: …`.".strip()
    raise Refusal.of("lang.unknown_name", f"{sort} has no attribute `{name}`.", setting.span, fix)


def value_of(expr: e.Expr, type_: Type, name: str, holder: Element, resolver: Resolver) -> Any:
    kind = type_.kind
    if kind == "set":
        # One item may stand for the set of it.
        items = expr.items if isinstance(expr, e.SetLiteral | e.ListLiteral) else (expr,)
        values = (value_of(item, type_.item, name, holder, resolver) for item in items)
        return dict.fromkeys(value for value in values if value is not None)
    text = dotted(expr)
    if text is not None and kind == "element":
        return resolver.resolve(holder, text, type_.options)
    if text is not None and kind == "text" and (not type_.options or text in type_.options):
        return text.strip() or None
    match expr:
        case e.Literal(None) if type_.optional:
            return None
        case e.Literal(bool(truth)):
            if kind == "bool":
                return truth
        case e.Literal(int(number)) if kind == "int" and (not type_.bounds or number in type_.bounds):
            return number
        case e.Unary("-", e.Literal(int(number))) if kind == "int" and not type_.bounds:
            return -number
    wanted = f"{type_.bounds[0]}..{type_.bounds[-1]}" if type_.bounds else type_
    words = type_.options if kind == "text" else ()
    fix = did_you_mean(spell(expr), words) if words else _EXAMPLES.get(kind, "")
    if words and spell(expr).strip('"').startswith("exactly"):
        fix = did_you_mean("", words)
    raise Refusal.of("lang.type", f"`{name}` takes {wanted}, not `{spell(expr)}`.", expr.span, fix)
