"""`PropertyPattern` metadata, which states one of Dwyer's patterns about the machine that holds it."""

import re
from collections.abc import Callable, Collection
from typing import Literal

from rebut.formats.charts import phrases
from rebut.formats.diagrams.diagram import Vertex, refused
from rebut.formats.sysml.data import Data
from rebut.formats.sysml.elements import Element, read_name, spelt, tokens
from rebut.formats.sysml.expressions import BOOL
from rebut.model import declarations as d
from rebut.model import expressions as e
from rebut.model.claims import EXTERNAL
from rebut.report.findings import Span
from rebut.report.refusals import Refusal
from rebut.report.wording import did_you_mean

FIELDS = ("pattern", "scope", "p", "q", "r", "s", "n")
# Each pattern's property, and the fields that are its operands.
PATTERNS = {
    "absence": ("never", "p"),
    "universality": ("always", "p"),
    "existence": ("eventually", "p"),
    "bounded-existence": ("at most", "p"),
    "precedence": ("precedes", "sp"),
    "response": ("leadsto", "ps"),
    "cover": ("cover", "p"),
    "recovery": ("recovery", "p"),
}
SCOPES: dict[str, tuple[Literal["", "before", "after", "between", "until"], str]] = {
    "globally": ("", ""),
    "before": ("before", "r"),
    "after": ("after", "q"),
    "between": ("between", "qr"),
    "after-until": ("until", "qr"),
}
_ATOMS = {"state": "", "node": "leaf", "trigger": "received", "fires": "fired"}


class Patterns:
    def __init__(self, root: Vertex, data: Data, condition: Callable[[Vertex, Span], e.Expr]) -> None:
        self._root, self._data, self._condition = root, data, condition

    def claim(self, carrier: Element, number: int) -> d.Claim:
        """One that reads what cannot be evaluated is `external`, so that no run passes with it unchecked."""
        span, fields = carrier.span, _fields(carrier)
        pattern, scope = (
            _choice(fields, "pattern", PATTERNS, carrier),
            _choice(fields, "scope", SCOPES, carrier),
        )
        (kind, operands), (scope_kind, ends) = PATTERNS[pattern], SCOPES[scope]
        _check_fields(carrier, fields, operands + ends + "n" * (kind == "at most"), f"`{pattern}`, `{scope}`")
        atoms = {key: self._atom(*fields[key]) for key in operands + ends}
        is_named = bool(carrier.after(":", "by")) and carrier.name
        name = carrier.name if is_named else f"{pattern.replace('-', '_')}_{number}"
        known = {key: atom for key, atom in atoms.items() if atom}
        if len(known) < len(atoms):
            text = ", ".join(f"{key} = {value}" for key, (value, _) in fields.items())
            code = (e.Name("sysml", span=span), e.Name(text, True, span=span))
            sentence = f"It reads what cannot be evaluated: {text}"
            return d.Claim(name, sentence, d.Property(EXTERNAL, code, span=span), span=span)
        stated = d.Property(
            kind,
            tuple(known[key] for key in operands),
            _count(*fields["n"]) if "n" in fields else None,
            opens=known.get("q"),
            closes=known.get("r"),
            scope=scope_kind,
            span=span,
        )
        return d.Claim(name, property=stated, span=span)

    def _atom(self, text: str, span: Span) -> e.Expr | None:
        keyword, _, subject = text.partition(" ")
        if keyword not in _ATOMS:
            found = self._data.exact(list(tokens(text, span)))
            return found.expr if found and found.type == BOOL else None
        parts, rest = read_name(list(tokens(subject, span)) if subject.count("'") % 2 == 0 else [])
        parts = parts if parts and not rest else (subject.strip(),)
        is_step = keyword in ("trigger", "fires")
        operand = (
            phrases.name(parts[-1], span) if is_step else self._condition(self._state(parts, span), span)
        )
        function = _ATOMS[keyword]
        return e.Call(e.Name(function, span=span), (operand,), span=span) if function else operand

    def _state(self, parts: tuple[str, ...], span: Span) -> Vertex:
        states = [state for top in self._root.children for state in top.inwards()]
        found = [
            state
            for state in states
            if all(part == one.name for part, one in zip(parts[::-1], state.outwards(), strict=False))
        ]
        if len(found) != 1:
            message = f"`{'::'.join(parts)}` names {'several states' if found else 'no state'} here."
            fix = "Qualify it." if found else did_you_mean(parts[-1], (state.name for state in states))
            raise Refusal.of("lang.unknown_name", message, span, fix)
        return found[0]


Fields = dict[str, tuple[str, Span]]


def _fields(carrier: Element) -> Fields:
    fields: Fields = {}
    for member in carrier.body:
        if member.name not in FIELDS:
            message = f"`{spelt(member.tokens)[:60]}` sets no field of a `PropertyPattern`."
            raise refused(message, member.span, did_you_mean(member.name, FIELDS))
        if member.name in fields or not member.value:
            raise refused(f"Give `{member.name}` exactly one value.", member.span)
        first, *others = member.value
        fields[member.name] = (spelt(member.value) if others else first.value.strip(), first.span)
    return {"scope": ("globally", carrier.span)} | fields


def _choice(fields: Fields, key: str, choices: Collection[str], carrier: Element) -> str:
    text, span = fields.get(key, ("", carrier.span))
    spelling = re.sub(r"(?<=[a-z])(?=[A-Z])|[_ ]", "-", text.rpartition("::")[2]).lower()
    if spelling not in choices:
        raise refused(
            f"There is no {key} `{text}`." if text else f"This has no `{key}`.",
            span,
            did_you_mean(text, choices),
        )
    return spelling


def _check_fields(carrier: Element, fields: Fields, needed: str, what: str) -> None:
    for key in FIELDS[2:]:
        if key in needed and not fields.get(key, ("",))[0]:
            raise refused(f"A property that is {what} needs `{key}`.", carrier.span)
        if key in fields and key not in needed:
            raise refused(f"A property that is {what} has no use for `{key}`.", fields[key][1], "Remove it.")


def _count(text: str, span: Span) -> e.Expr:
    if not re.fullmatch(r"[0-9]{1,9}", text):
        raise refused(f"`n` is a whole number, not `{text}`.", span)
    return e.Literal(int(text), span=span)
