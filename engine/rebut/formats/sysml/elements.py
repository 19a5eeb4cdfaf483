"""SysML text as a tree: an element is the words up to a `;`, or up to a body in braces."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from rebut.formats.diagrams.diagram import MAX_DEPTH, refused
from rebut.formats.text import composed
from rebut.model.limits import too_deep
from rebut.report.findings import Span

_TOKEN = re.compile(
    r"""(?P<note>\s+|//\*.*?\*/|//[^\n]*)|(?P<comment>/\*.*?\*/)
    |(?P<quoted>'(?:[^'\\\n]|\\.)*+')|(?P<string>"(?:[^"\\]|\\.)*+")
    |(?P<number>\d+(?:\.\d+)?(?:[eE][+-]?\d+)?)|(?P<word>\w+)
    |(?P<unclosed>/\*|['"])|(?P<symbol>:>>|::>|===|!==|::|:>|:=|->|\.\.|\*\*|[=!<>]=|.)""",
    re.VERBOSE | re.DOTALL,
)
KEYWORDS = ("state", "attribute", "part", "item", "port", "action", "enum", "metadata", "transition", "@")

_COMMENTED = ("doc", "comment", "rep", "language", "locale")
_MODIFIERS = (
    *("public", "private", "protected", "abstract", "variation", "variant", "individual"),
    *("in", "out", "inout", "ref", "derived", "constant", "readonly", "exhibit"),
)
_GENERALISING = (":", ":>", ":>>", "::>", "specializes", "subsets", "redefines", "references", "by")
_VALUING = ("=", ":=", "default")
_NOT_NAMES = (*_GENERALISING, *_VALUING, "defined", "parallel", "about")


class Token(NamedTuple):
    """`text` is as written, so a quoted name never equals a keyword."""

    kind: str
    text: str
    span: Span

    @property
    def is_name(self) -> bool:
        return self.kind in ("word", "quoted")

    @property
    def value(self) -> str:
        return re.sub(r"\\(.)", r"\1", self.text[1:-1]) if self.kind in ("quoted", "string") else self.text


Words = Sequence[Token]


@dataclass(eq=False)
class Element:
    tokens: list[Token]
    span: Span
    parent: "Element | None" = None
    body: list["Element"] = field(default_factory=list)

    @cached_property
    def words(self) -> Words:
        """The tokens from the keyword on, without modifiers and `#keywords`."""
        words: Words = self.tokens
        while words and words[0].text in (*_MODIFIERS, "#"):
            words = read_name(words[1:])[1] if words[0].text == "#" else words[1:]
        return words

    @property
    def keyword(self) -> str:
        return self.words[0].text if self.words else ""

    def has(self, *texts: str) -> bool:
        return any(token.text in texts for token in self.tokens)

    @property
    def is_definition(self) -> bool:
        return self.has("def")

    @cached_property
    def name(self) -> str:
        """The name that it declares, or else that of the feature which it redefines."""
        words = self.words
        if self.keyword in KEYWORDS or self.is_definition:
            words = split(words, ["def"])[1][1:] if self.is_definition else words[1:]
        elif len(words) > 1 and words[1].is_name and words[1].text not in _NOT_NAMES:
            words = () if self.keyword in _NOT_NAMES else words[1:]
        if len(words) > 2 and words[0].text == "<":
            words = words[3:] if words[3:] and words[3].is_name else words[1:]
        if words and words[0].is_name and words[0].text not in _NOT_NAMES:
            return words[0].value
        return next((name[-1] for name in self.after(":>>", "redefines")), "")

    @cached_property
    def generals(self) -> list[tuple[str, ...]]:
        """What it is typed by, specialises or redefines."""
        return self.after(*_GENERALISING)

    def after(self, *markers: str) -> list[tuple[str, ...]]:
        """The qualified names that are listed after any of these words, ahead of its value."""
        names, rest = [], split(self.words, _VALUING)[0]
        while rest := split(rest, markers)[1]:
            while rest and rest[0].text in (*markers, ","):
                name, rest = read_name(rest[1:])
                names += [name] * bool(name)
        return names

    @property
    def value(self) -> Words:
        words = split(self.words, _VALUING)[1]
        while words and words[0].text in _VALUING:
            words = words[1:]
        return words

    def outwards(self) -> Iterator["Element"]:
        element: Element | None = self
        while element:
            yield element
            element = element.parent

    def inwards(self) -> Iterator["Element"]:
        for element in self.body:
            yield element
            yield from element.inwards()


def split(words: Words, markers: Sequence[str]) -> tuple[Words, Words]:
    """The words before the first of `markers`, and those from it on."""
    position = next((position for position, word in enumerate(words) if word.text in markers), len(words))
    return words[:position], words[position:]


def read_name(words: Words) -> tuple[tuple[str, ...], Words]:
    """The parts of the name such as `A::b.c` that `words` begin with, and the words after it."""
    if not (words and words[0].is_name):
        return (), words
    end = 1
    while end + 1 < len(words) and words[end].text in ("::", ".") and words[end + 1].is_name:
        end += 2
    return tuple(word.value for word in words[:end:2]), words[end:]


def spelt(words: Words) -> str:
    text = " ".join(word.text for word in words)
    return re.sub(r" ?(::|\.|[(\[]) ?| ([)\],])", lambda found: found[1] or found[2], text)


def tokens(text: str, start: Span) -> Iterator[Token]:
    line, line_start = start.line, 1 - start.column
    # A `//*` that nothing closes is a note of one line, and each would be followed to the end of the text.
    closed, closing, rest = text.rpartition("*/")
    for found in _TOKEN.finditer(closed + closing + rest.replace("//*", "// ")):
        if found.lastgroup != "note":
            span = Span(start.file, line, found.start() - line_start + 1)
            if found.lastgroup == "unclosed":
                raise refused(f"This `{found[0]}` is never closed.", span)
            yield Token(found.lastgroup or "", text[found.start() : found.end()], span)
        if breaks := found[0].count("\n"):
            line, line_start = line + breaks, found.start() + found[0].rindex("\n") + 1


def parse(text: str, file: str) -> Element:
    holder = root = Element([], Span(file))
    pending: list[Token] = []
    for token in tokens(re.sub(r"\r\n?", "\n", composed(text)), root.span):
        if token.kind == "comment":
            pending = [] if Element(pending, token.span).keyword in _COMMENTED else pending
        elif token.text not in (";", "{", "}"):
            pending.append(token)
        else:
            if pending or token.text == "{":
                holder.body.append(Element(pending, (pending or [token])[0].span, holder))
            holder, pending = _holder_after(token, holder), []
    if holder is not root or pending:
        span = pending[0].span if holder is root else holder.span
        raise refused("The file ends before this does.", span, "Add the `;` or `}` that is missing.")
    return root


def _holder_after(token: Token, holder: Element) -> Element:
    if token.text == "{":
        if len([*holder.outwards()]) > MAX_DEPTH:
            raise too_deep(token.span, MAX_DEPTH)
        return holder.body[-1]
    if token.text == ";":
        return holder
    if holder.parent is None:
        raise refused("This `}` closes nothing.", token.span)
    return holder.parent
