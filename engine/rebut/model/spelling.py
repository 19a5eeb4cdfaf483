"""Expressions and names written back as text that parses to the same tree."""

import json
import re
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction

from rebut.model import expressions as e
from rebut.model.declarations import Property

MILLISECONDS = {"d": 86_400_000, "h": 3_600_000, "m": 60_000, "s": 1000, "ms": 1}
RESERVED = {"and", "or", "not", "in", "is", "if", "else", "for", "implies", "true", "false", "none"}
DASHED = re.compile(r"[^\W\d]\w*(-\w+)+")

_LOOSEST_FIRST = [
    "if",
    "implies",
    "or",
    "and",
    "not",
    "==",
    "..",
    "|",
    "&",
    "+ -",
    "* // %",
    "negate",
    "atom",
]
_BINDING = {operator: level for level, group in enumerate(_LOOSEST_FIRST) for operator in group.split()}
SUM = _BINDING["+"]
"""As loosely as an expression may bind after `after`, `cost` and the like."""
_TYPE_FORMS = {
    "array": "array[{}] of {}",
    "queue": "queue[{}] of {}",
    "set": "set of {}",
    "record": "record {}",
    "bound": "bound {}",
    "optional": "{}?",
}
_SCOPES = {
    "": "",
    "before": " before {}",
    "after": " after {}",
    "between": " between ({}, {})",
    "until": " after {} until {}",
}


def quote(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def spell_name(name: str) -> str:
    return name if name.isidentifier() and name not in RESERVED else quote(name)


def spell_path(parts: Iterable[str]) -> str:
    return ".".join(map(spell_name, parts))


def spell_id(name: str) -> str:
    """Of a claim or an invariant, which may have dashes."""
    return name if DASHED.fullmatch(name) else spell_name(name)


def spell_duration(milliseconds: int) -> str:
    unit = next(unit for unit, size in MILLISECONDS.items() if milliseconds % size == 0)
    return f"{milliseconds // MILLISECONDS[unit]}{unit}" if milliseconds else "0s"


def spell(expr: e.Expr, binding: int = 0) -> str:
    """The text of `expr`, in parentheses if it binds more loosely than its place needs."""
    level = _BINDING[_operator(expr)]
    text = _spell(expr, level)
    return f"({text})" if level < binding else text


def _operator(expr: e.Expr) -> str:
    match expr:
        case e.Unary("-"):
            return "negate"
        case e.Unary(operator) | e.Binary(operator) | e.Logic(operator):
            return operator
        case e.Compare():
            return "=="
        case e.Conditional():
            return "if"
    return "atom"


def _spell(expr: e.Expr, level: int) -> str:
    match expr:
        case e.Literal(Fraction() as number):
            return f"{Decimal(number.numerator) / number.denominator:f}"
        case e.Literal(value):
            return str(value).lower()
        case e.Duration(milliseconds):
            return spell_duration(milliseconds)
        case e.Name(text, quoted):
            return quote(text) if quoted else spell_name(text)
        case e.Attribute(base, name):
            return f"{spell(base, level)}.{spell_name(name)}"
        case e.Index(base, index):
            return f"{spell(base, level)}[{spell(index)}]"
        case e.Call(function, (e.Comprehension(brackets="()") as generator,)):
            return spell(function, level) + spell(generator)
        case e.Call(function, arguments):
            return f"{spell(function, level)}({', '.join(map(spell, arguments))})"
        case e.Unary(operator, operand):
            return ("not " if operator == "not" else operator) + spell(operand, level)
        case e.Binary("..", left, right):
            return f"{spell(left, level + 1)}..{spell(right, level + 1)}"
        case e.Binary("implies", left, right):
            return f"{spell(left, level + 1)} implies {spell(right, level)}"
        case e.Binary(operator, left, right):
            return f"{spell(left, level)} {operator} {spell(right, level + 1)}"
        case e.Logic(operator, operands):
            return f" {operator} ".join(spell(operand, level + 1) for operand in operands)
        case e.Compare(operators, operands):
            first, *others = (spell(operand, level + 1) for operand in operands)
            return first + "".join(f" {op} {other}" for op, other in zip(operators, others, strict=True))
        case e.Conditional(then, condition, otherwise):
            return f"{spell(then, level + 1)} if {spell(condition, level + 1)} else {spell(otherwise)}"
        case e.SetLiteral(items):
            return f"{{{', '.join(map(spell, items))}}}"
        case e.ListLiteral(items):
            return f"[{', '.join(map(spell, items))}]"
        case e.RecordLiteral(fields):
            return f"{{{', '.join(f'{spell_name(name)}: {spell(value)}' for name, value in fields)}}}"
        case e.Comprehension(element, clauses, brackets):
            return f"{brackets[0]}{spell(element)} {' '.join(map(spell_clause, clauses))}{brackets[1]}"
        case e.TypeForm(form, arguments):
            return _TYPE_FORMS[form].format(*map(spell, arguments))
    raise TypeError(expr)


def spell_clause(clause: e.Clause) -> str:
    condition = f" if {spell(clause.condition, 1)}" if clause.condition else ""
    return f"for {spell_name(clause.name)} in {spell(clause.source, 1)}{condition}"


def spell_property(stated: Property) -> str:
    operands = [spell(operand) for operand in stated.operands]
    limit = spell(stated.limit, _BINDING["atom"]) if stated.limit else ""
    match stated.kind:
        case "at most":
            text = f"at most {limit} {operands[0]}"
        case "precedes" | "leadsto" | "refines" | "equivalent":
            text = f" {stated.kind} ".join(operands) + (f" within {limit}" if limit else "")
        case "commute" | "paired" | "atomic":
            text = f"{stated.kind} ({', '.join(operands)})"
        case "handles":
            text = "handles all events"
        case "cost":
            text = f"cost {stated.comparison} {limit}"
        case "probability":
            text = f"probability {spell(stated.operands[0], _BINDING['..'])} {stated.comparison} {limit}"
        case _:
            text = f"{stated.kind} {(' from ' if stated.kind == 'recovery' else ' ').join(operands)}"
    ends = (spell(end) for end in (stated.opens, stated.closes) if end)
    return (
        text
        + _SCOPES[stated.scope].format(*ends)
        + (f" tolerating {spell(stated.tolerating, SUM)}" if stated.tolerating else "")
    )
