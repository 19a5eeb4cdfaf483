"""The standard layout of a design: indentation, and the spaces between words. It never moves a line break."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from rebut.lang.syntax.generating import tokens_of
from rebut.lang.syntax.lines import Lines

INDENT = 2

_OPENERS, _CLOSERS = {"(", "[", "{"}, {")", "]", "}"}
_TIGHT_BEFORE = {",", ";", ":", ".", "..", "?", ")", "]"}
_TIGHT_AFTER = {".", "..", "(", "["}


@dataclass(frozen=True)
class Word:
    text: str
    start: int
    end: int
    is_inline: bool
    """Whether the declaration must go on after it: an operator, or a bracket that opens no block."""
    follows_inline: bool
    is_listed: bool
    """Whether it stands in, or closes, a bracket that is no block."""
    starts_item: bool
    """Whether it begins a declaration, or an item between brackets."""


def formatted(text: str) -> str:
    """Of a text that parses. Each line keeps its own ending."""
    words = list(_words(text))
    lines: list[tuple[str, str]] = []
    indenter, start, used = _Indenter(), 0, 0
    for line in text.split("\n"):
        first, end = used, start + len(line)
        while used < len(words) and words[used].start < end:
            used += 1
        own = words[first:used]
        rest = text[own[-1].end if own else start : end].rstrip()
        body = _spaced(own) + _comment(rest) if own else rest.lstrip()
        lines.append(
            (" " * indenter.indent(own) + body if body else "", "\r\n" if line[-1:] == "\r" else "\n")
        )
        start = end + 1
    if len(lines) > 1:
        lines[-1] = lines[-1][0], lines[-2][1]  # which had no ending of its own
    return "".join(body + ending for body, ending in _without_spare_blanks(lines))


def _words(text: str) -> Iterator[Word]:
    """The parser's own tokens, since only it can tell `INV-AUTH-1` from a subtraction."""
    lines, after_inline, is_first = Lines(), False, True
    for token in tokens_of(text):
        word, start, end = token.value, token.start_pos or 0, token.end_pos or 0
        is_listed = lines.is_in_brackets
        lines.drops(word, token.type)
        is_inline = lines.is_after_operator or (word == "{" and lines.is_in_brackets)
        if word != "\n":
            yield Word(word, start, end, is_inline, after_inline, is_listed, is_first)
        is_first = word in ("\n", ";", *_OPENERS) or (word == "," and is_listed)
        after_inline = is_inline


class _Bracket(NamedTuple):
    """The indents of its closer, and of the declaration that it is part of."""

    level: int
    began: int


class _Indenter:
    """A block is one level deeper than the line on which its declaration began."""

    def __init__(self) -> None:
        self._open: list[_Bracket] = []
        self._began = 0

    def indent(self, words: list[Word]) -> int:
        level = self._open[-1].level + INDENT if self._open else 0
        if words and words[0].text in _CLOSERS:
            level -= INDENT
        elif words and words[0].starts_item:
            self._began = level
        elif words and _continues(words[0]):
            level += INDENT
        for word in words:
            if word.text in _OPENERS:
                self._open.append(_Bracket(level if word.is_inline else self._began, self._began))
            elif word.text in _CLOSERS:
                self._began = self._open.pop().began
        return level


def _continues(first: Word) -> bool:
    """A block's brace, an `else` and a generator's `for` line up with what they belong to."""
    lines_up = first.text in (("for", "if", "else") if first.is_listed else ("{", "else"))
    return first.follows_inline or not lines_up


def _spaced(words: list[Word]) -> str:
    return words[0].text + "".join(
        " " * _is_spaced(left, right) + right.text for left, right in pairwise(words)
    )


def _is_spaced(left: Word, right: Word) -> bool:
    if right.text in _TIGHT_BEFORE or left.text in _TIGHT_AFTER:
        return False
    if left.text == "{" or right.text == "}":
        return not right.is_listed
    if left.text == "-" and left.follows_inline:
        return False
    # `at most (N)` is no call, `when -x` no subtraction, and `0..N-1` reads well. The author knew which.
    is_free = not left.is_inline and right.text in ("(", "[", "-")
    return left.end < right.start if is_free or left.text == "-" else True


def _comment(rest: str) -> str:
    """Comments that were lined up stay as far out as they were."""
    comment = rest.lstrip()
    return comment and " " * max(len(rest) - len(comment), 2) + comment


def _without_spare_blanks(lines: list[tuple[str, str]]) -> list[tuple[str, str]]:
    kept: list[tuple[str, str]] = []
    for body, ending in lines:
        if body or (kept and kept[-1][0]):
            kept.append((body, ending))
    return kept if kept and kept[-1][0] else kept[:-1]
