"""ECMAScript, as far as it is read: expressions that assign nothing, and what other code could do."""

import re
from collections.abc import Collection
from contextlib import suppress
from functools import cache, lru_cache

from lark import Lark, LarkError, Token, Tree

from rebut.model.limits import MAX_DEPTH

LONGEST_SCRIPT = 10_000

Script = Tree[Token]

_GRAMMAR = r"""
?start: choice ";"?
?choice: either | either "?" choice ":" choice -> conditional
?either: both | either "||" both
?both: equality | both "&&" equality
?equality: order | equality EQUALS order
?order: sum | order ORDERS sum
?sum: product | sum (PLUS | MINUS) product -> arithmetic
?product: unary | product TIMES unary -> arithmetic
?unary: postfix | "!" unary -> negation | (PLUS | MINUS) unary -> signed | "typeof" unary -> other
?postfix: atom | postfix "." NAME -> member | postfix "[" choice "]" -> member
        | postfix "(" _list? ")" -> call
?atom: NUMBER -> number | STRING -> string | NAME -> name | "(" choice ")"
     | "[" _list? "]" -> other | "{" (_field ("," _field)*)? "}" -> other
_list: choice ("," choice)*
_field: (NAME | STRING) ":" choice
EQUALS: /[=!]==?/
ORDERS: /[<>]=?/
PLUS: /\+(?!\+)/
MINUS: /-(?!-)/
TIMES: /[*%\/]/
NUMBER: /(0|[1-9][0-9]*)(\.[0-9]+)?/
STRING: /'([^'\\\n]|\\.)*'|"([^"\\\n]|\\.)*"/
NAME: /(?!\d)[\w$]+/
%ignore /\s+/
"""
_WORD = re.compile(r"[\w$]+")
_WRITES = re.compile(r"(?<![=!<>])=(?![=>])|<<=|>>=|\+\+|--|\bdelete\b|\bfor\b")
_CALLED = re.compile(r"(?<![\w$.])([\w$]+)(?:\s*\.\s*[\w$]+|\s*\[[^\[\]]*\])*\s*\(")
_DEFINED = re.compile(r"\b(?:function|var|let|const|class)\s+([\w$]+)")
_QUOTED = re.compile(r"""'[^'\\\n]*'|"[^"\\\n]*\"""")
_REFLECTIVE = {"eval", "Function", "this", "window", "self", "global", "globalThis"}
# What may stand before a bracket and change no data of the machine's.
_HARMLESS = {
    *("In", "Math", "JSON", "Date", "String", "Number", "Boolean", "Array", "Object", "console", "_event"),
    *("parseInt", "parseFloat", "isNaN", "isFinite", "Error"),
    *("if", "for", "while", "switch", "catch", "function", "return", "typeof"),
}
CONSTANTS = {"true", "false", "undefined", "null", "NaN", "Infinity"}
SYSTEM = {"_event", "_sessionid", "_name", "_ioprocessors"}


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr")


@lru_cache(4096)
def parse(text: str) -> Script:
    with suppress(LarkError):
        if len(text) <= LONGEST_SCRIPT and _depth(script := _parser().parse(text)) <= MAX_DEPTH:
            return script
    return Tree("unparsed", [])


def _depth(script: Script) -> int:
    level, depth = [script], 0
    while level := [part for one in level for part in one.children if isinstance(part, Tree)]:
        depth += 1
    return depth


def text_of(script: object) -> str | None:
    """The value of a string literal that has no escapes."""
    match script:
        case Tree("string", [str(quoted)]) if "\\" not in quoted:
            return quoted[1:-1]
    return None


def state_tested(script: Script) -> str | None:
    match script:
        case Tree("call", [Tree("name", ["In"]), argument]):
            return text_of(argument)
    return None


def may_throw(script: Script, declared: Collection[str], has_event: bool) -> bool:
    match script:
        case Tree("name", [word]):
            return not (word in declared or word in CONSTANTS or word in SYSTEM)
        case Tree("member", [Tree("name", ["_event"]), Token()]):
            return not has_event
        case Tree("member" | "call" | "unparsed"):
            return state_tested(script) is None
    return any(may_throw(part, declared, has_event) for part in script.children if isinstance(part, Tree))


def defined_in(code: str) -> list[str]:
    return _DEFINED.findall(code)


def may_change(code: str, variables: set[str], defined: Collection[str]) -> set[str]:
    """The variables that code could assign to. A function from elsewhere could assign to any."""
    bare = _QUOTED.sub("0", code) if parse(code).data != "unparsed" else code
    words, called = set(_WORD.findall(bare)), _CALLED.findall(bare)
    if words & _REFLECTIVE - variables or any(one not in _HARMLESS and one not in defined for one in called):
        return variables
    return words & variables if _WRITES.search(bare) else set()
