"""Changes to the text of one file, which know its layout but nothing of what it means."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

LONGEST_LINE = 110
TOKEN = re.compile(r'"(?:[^"\\\n]|\\.)*"|#[^\n]*|\w+|\S')

Extent = tuple[int, int]


@dataclass(frozen=True)
class Splice:
    """`lead` is where in `text` the operation's own text begins, if it is there."""

    start: int
    end: int
    text: str = ""
    lead: int | None = None


@dataclass(frozen=True)
class Listing:
    """A line that declares several things, such as `state a, b`, and where each of its items is."""

    extent: Extent
    items: list[Extent]


class Layout:
    """Each method gives splices in the order of the text."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.newline = "\r\n" if "\r\n" in text else "\n"

    def append(self, body: str) -> list[Splice]:
        gap = "" if not self.text or self.text.endswith("\n") else self.newline
        return [self._put(len(self.text), len(self.text), gap, body, "", self.newline)]

    def insert(self, container: Extent, last_member: Extent | None, body: str) -> list[Splice]:
        """At the end of the container's block, which is made if there is none."""
        start, end = container
        outer = self.indent(start)
        is_listed = last_member and self._starts_line(last_member[0])
        inner = self.indent(last_member[0]) if last_member and is_listed else outer + self._step()
        opening, closing = self.newline + inner, self.newline + outer
        inline = self._fits(body, end)
        if self.text[end - 1] != "}":
            before, after = (" { ", " }") if inline else (" {" + opening, closing + "}")
            return [self._put(end, end, before, body, inner, after)]
        if self._starts_line(end - 1):
            line = self.line_start(end - 1)
            return [self._put(line, line, inner, body, inner, self.newline)]
        brace = next(token.end() for token in self._tokens(container) if token[0] == "{")
        content = brace + len(self.text[brace : end - 1].rstrip("; \t"))
        if inline and not is_listed:
            return [self._put(content, end - 1, "; " if content > brace else " ", body, inner, " ")]
        added = self._put(content, end - 1, opening, body, inner, closing)
        if content == brace or "\n" in self.text[brace:end]:
            return [added]
        return [Splice(brace, content - len(self.text[brace:content].lstrip()), opening), added]

    def replace(self, extent: Extent, body: str) -> list[Splice]:
        start, end = extent
        indent, rest = self.indent(start), self._rest_of_line(end).strip()
        would_hide_rest = "#" in body.rpartition("\n")[2] and rest and not rest.startswith("#")
        return [self._put(start, end, "", body, indent, self.newline + indent if would_hide_rest else "")]

    def remove(self, extent: Extent) -> list[Splice]:
        """A comment at the end of its line goes with it, unless the line says more."""
        start, end = extent
        rest = self._rest_of_line(end)
        if self._starts_line(start) and re.fullmatch(r"[\s;]*(#.*)?\n?", rest):
            return [Splice(self.line_start(start), end + len(rest))]
        if separator := re.match(r"[ \t]*;[ \t]*", rest):
            return [Splice(start, end + separator.end())]
        return [Splice(len(self.text[:start].rstrip("; \t")), end)]

    def listing(self, extent: Extent, heading: str) -> Listing:
        """The items that follow what the pattern `heading` matches, up to a block if there is one."""
        start, end = extent
        opening = re.compile(heading).match(self.text, start, end)
        assert opening
        groups: list[list[re.Match[str]]] = [[]]
        depth = 0
        for token in self._tokens((opening.end(), end)):
            if depth == 0 and token[0] == "{":
                break
            depth += (token[0] in "([{") - (token[0] in ")]}")
            if depth == 0 and token[0] == ",":
                groups.append([])
            else:
                groups[-1].append(token)
        return Listing(extent, [(group[0].start(), group[-1].end()) for group in groups])

    def remove_item(self, listing: Listing, index: int) -> list[Splice]:
        start, end = listing.items[index]
        if index + 1 < len(listing.items):
            return [Splice(start, listing.items[index + 1][0])]
        previous = listing.items[index - 1][1]
        between = self.text[previous:start]
        kept = between.replace(",", "", 1).rstrip() + self.newline if "#" in between else ""
        return [Splice(previous, end, kept if end == listing.extent[1] else "")]

    def isolate_item(self, listing: Listing, index: int) -> list[Splice]:
        """Gives one item a declaration of its own. The order of the items stays."""
        (start, end), items = listing.extent, listing.items
        heading, tail = self.text[start : items[0][0]], self.text[items[-1][1] : end]
        separator = self.newline + self.indent(start) if self._starts_line(start) else "; "
        splices = []
        for (_, left), (right, _) in pairwise(items[max(index - 1, 0) : index + 2]):
            between = self.text[left:right].replace(",", "", 1)
            splices.append(Splice(left, right, tail + (between if "#" in between else separator) + heading))
        return splices

    def line_start(self, position: int) -> int:
        return self.text.rfind("\n", 0, position) + 1

    def line_end(self, position: int) -> int:
        found = self.text.find("\n", position)
        return len(self.text) if found < 0 else found

    def indent(self, position: int) -> str:
        line = self.text[self.line_start(position) : position]
        return line[: len(line) - len(line.lstrip())]

    def _put(self, start: int, end: int, before: str, body: str, indent: str, after: str) -> Splice:
        first, *others = body.split("\n")
        lines = [first, *(indent + line if line else "" for line in others)]
        return Splice(start, end, before + self.newline.join(lines) + after, len(before))

    def _tokens(self, extent: Extent) -> Iterator[re.Match[str]]:
        return (token for token in TOKEN.finditer(self.text, *extent) if not token[0].startswith("#"))

    def _fits(self, body: str, position: int) -> bool:
        width = position - self.line_start(position) + len(body) + len(" {  }")
        return "\n" not in body and "#" not in body and width <= LONGEST_LINE

    def _step(self) -> str:
        first = re.search(r"\{[^\n]*\n([ \t]+)[^\s#]", self.text)
        return first[1] if first else "  "

    def _rest_of_line(self, position: int) -> str:
        return self.text[position : self.line_end(position) + 1]

    def _starts_line(self, position: int) -> bool:
        return not self.text[self.line_start(position) : position].strip()
