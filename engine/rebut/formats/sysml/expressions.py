"""The part of KerML's expressions that is about truths, whole numbers and enums."""

from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

from rebut.formats.charts.phrases import unknown
from rebut.formats.diagrams.diagram import MAX_DEPTH
from rebut.formats.sysml.elements import Token, Words, read_name, spelt
from rebut.model import expressions as e
from rebut.model.terms import INT_LIMIT

BOOL, INT = "<bool>", "<int>"
MAX_WORDS = 200

_LOGIC = {"implies": "implies", "or": "or", "|": "or", "xor": "!=", "and": "and", "&": "and"}
_LOOSEST_FIRST = (
    ("implies",),
    ("or", "|"),
    ("xor",),
    ("and", "&"),
    ("==", "!=", "===", "!=="),
    ("<", "<=", ">", ">="),
    ("+", "-"),
    ("*",),
)


class Typed(NamedTuple):
    """`type` is `BOOL`, `INT` or the name of an enum."""

    expr: e.Expr
    type: str


Resolver = Callable[[tuple[str, ...], Token], Typed | None]


def exact(words: Words, resolve: Resolver) -> Typed | None:
    """None unless all of it can be evaluated."""
    found = _read(words, resolve, 0) if len(words) <= MAX_WORDS else None
    return found if found and not any(isinstance(node, e.Call) for node in e.walk(found.expr)) else None


def guard(words: Words, resolve: Resolver) -> e.Expr:
    """Each condition in it that cannot be evaluated is `unknown`."""
    return _condition(words, resolve, 0 if len(words) <= MAX_WORDS else MAX_DEPTH)


def _condition(words: Words, resolve: Resolver, depth: int) -> e.Expr:
    found = _read(words, resolve, depth)
    return found.expr if found and found.type == BOOL else unknown(spelt(words), words[0].span)


def _read(words: Words, resolve: Resolver, depth: int) -> Typed | None:
    outer = _outside_brackets(words)
    if not words or depth >= MAX_DEPTH or any(words[n].text in ("if", "?", ",") for n in outer):
        return None
    span = words[0].span
    for operators in _LOOSEST_FIRST:
        infixes = (n for n in reversed(outer) if words[n].text in operators and 0 < n < len(words) - 1)
        if (at := next((n for n in infixes if _ends_an_operand(words[n - 1])), None)) is not None:
            return _binary(words[:at], words[at].text, words[at + 1 :], resolve, depth + 1)
    if words[0].text == "not" and words[1:] and len(outer) == 1 + len(_outside_brackets(words[1:])):
        operand = _read(words[1:], resolve, depth + 1)
        is_truth = operand and operand.type == BOOL
        return Typed(e.Unary("not", operand.expr, span=span), BOOL) if operand and is_truth else None
    if words[0].text == "-" and (operand := _read(words[1:], resolve, depth + 1)) and operand.type == INT:
        return Typed(e.Unary("-", operand.expr, span=span), INT)
    if words[0].text == "(" and words[-1].text == ")" and outer == [0]:
        return _read(words[1:-1], resolve, depth + 1)
    return _atom(words, resolve)


def _outside_brackets(words: Words) -> list[int]:
    positions, depth = [], 0
    for position, word in enumerate(words):
        positions += [position] * (depth == 0)
        depth += (word.text in ("(", "[")) - (word.text in (")", "]"))
    return positions


def _ends_an_operand(word: Token) -> bool:
    return word.kind != "symbol" or word.text in (")", "]")


def _binary(left: Words, operator: str, right: Words, resolve: Resolver, depth: int) -> Typed | None:
    span = left[0].span
    if logical := _LOGIC.get(operator):
        p, q = _condition(left, resolve, depth), _condition(right, resolve, depth)
        if logical == "implies":
            return Typed(e.Binary(logical, p, q, span=span), BOOL)
        if logical == "!=":
            return Typed(e.Compare((logical,), (p, q), span=span), BOOL)
        earlier = p.operands if isinstance(p, e.Logic) and p.operator == logical else (p,)
        return Typed(e.Logic(logical, (*earlier, q), span=span), BOOL)
    a, b = _read(left, resolve, depth), _read(right, resolve, depth)
    if not (a and b) or a.type != b.type or (a.type != INT and operator[0] not in "=!"):
        return None
    if operator in ("+", "-", "*"):
        return Typed(e.Binary(operator, a.expr, b.expr, span=span), INT)
    return Typed(e.Compare((operator[:2],), (a.expr, b.expr), span=span), BOOL)


def _atom(words: Words, resolve: Resolver) -> Typed | None:
    first = words[0]
    if len(words) == 1 and first.text in ("true", "false"):
        return Typed(e.Literal(first.text == "true", span=first.span), BOOL)
    if len(words) == 1 and first.kind == "number":
        amount = number(first)
        is_whole = amount is not None and amount.denominator == 1 and amount <= INT_LIMIT
        return Typed(e.Literal(int(amount or 0), span=first.span), INT) if is_whole else None
    name, rest = read_name(words)
    return None if rest else resolve(name, first)


def number(word: Token) -> Fraction | None:
    is_modest = len(word.text) < 25 and len(word.text.lower().partition("e")[2]) < 3
    return Fraction(word.text) if word.kind == "number" and is_modest else None
