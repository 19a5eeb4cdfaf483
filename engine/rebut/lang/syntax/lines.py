"""Decides which line ends end a declaration."""

from collections.abc import Iterator

from lark import Token
from lark.lark import PostLex

_OPERATORS = {
    *["+", "-", "*", "//", "%", "|", "&", "..", "==", "!=", "<", "<=", ">", ">=", "=", "+=", "-=", "*="],
    *["and", "or", "not", "in", "implies", "leadsto", "precedes", "of", "->", ":", ",", "(", "["],
}


class LineJoiner(PostLex):
    """Drops a line end inside brackets and set literals, and after an operator or colon."""

    always_accept = ("_SEP",)

    def process(self, stream: Iterator[Token]) -> Iterator[Token]:
        joined = [False]  # for each open bracket, whether line ends inside it are dropped
        after_operator = False
        for token in stream:
            text = token.value
            if text == "\n" and (after_operator or joined[-1]):
                continue
            if text in ("(", "[", "{"):
                joined.append(text != "{" or after_operator or joined[-1])
            elif text in (")", "]", "}") and len(joined) > 1:
                joined.pop()
            after_operator = text in _OPERATORS and token.type != "NAME"
            yield token
