"""One file while it is being edited. Only the lines that a splice touches are parsed again."""

import re
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple, Self

from rebut.lang.parser import parse
from rebut.model.declarations import Declaration
from rebut.plans.editing.fragments import origin, place_in
from rebut.plans.editing.splices import Extent, Layout, Splice
from rebut.plans.trees import moved
from rebut.report.findings import Span


class Entry(NamedTuple):
    """A declaration at the top of a file. Its spans are true once they are moved by `shift` and `lines`."""

    declaration: Declaration
    shift: int = 0
    lines: int = 0

    @property
    def extent(self) -> Extent:
        return self.declaration.span.start + self.shift, self.declaration.span.end + self.shift

    @property
    def placed(self) -> Declaration:
        """As a parse of the whole file would give it."""
        return (
            moved(self.declaration, self.lines, self.shift) if self.shift or self.lines else self.declaration
        )


class Edit(NamedTuple):
    splice: Splice
    number: int
    written: str


@dataclass(frozen=True)
class Sheet:
    name: str
    original: str
    text: str
    entries: tuple[Entry, ...]
    edits: tuple[Edit, ...] = ()

    def shift_of(self, top: Declaration) -> int:
        return next(entry.shift for entry in self.entries if entry.declaration is top)

    def spliced(self, splices: list[Splice], number: int, written: str) -> Self:
        """`written` is the text of the operation, which has this `number`."""
        text = self.text
        for splice in reversed(splices):
            text = text[: splice.start] + splice.text + text[splice.end :]
        growth, lines = len(text) - len(self.text), text.count("\n") - self.text.count("\n")
        start, end = self._whole_lines(splices[0].start, splices[-1].end)
        above = text.count("\n", 0, start)
        entries = (
            *(one for one in self.entries if one.extent[0] < start),
            *(Entry(one, start, above) for one in parse(text[start : end + growth], self.name)),
            *(
                Entry(one.declaration, one.shift + growth, one.lines + lines)
                for one in self.entries
                if one.extent[0] > end
            ),
        )
        edits = (Edit(splice, number, written) for splice in reversed(splices))
        return replace(self, text=text, entries=entries, edits=(*self.edits, *edits))

    def _whole_lines(self, start: int, end: int) -> Extent:
        """The fewest lines around a stretch that cut no declaration. They mean alone what they mean here."""
        layout, extents = Layout(self.text), [one.extent for one in self.entries]
        start, end = layout.line_start(start), layout.line_end(end)
        for first, last in reversed(extents):
            if first < start < last:
                start = layout.line_start(first)
        for first, last in extents:
            if first < end < last:
                end = layout.line_end(last)
        return start, end

    def source_of(self, line: int, column: int | None) -> Span:
        """Where a place in the edited text was written: in an operation, or in the file as it is on disk."""
        lines = self.text.split("\n")[:line]
        indent = len(lines[-1]) - len(lines[-1].lstrip())
        position = sum(len(one) + 1 for one in lines[:-1]) + (column - 1 if column else indent)
        for splice, number, written in reversed(self.edits):
            if position >= splice.start + len(splice.text):
                position += splice.end - splice.start - len(splice.text)
            elif position >= splice.start and splice.lead is not None:
                # Only white space differs between what was written and what was put in.
                marks = len("".join(splice.text[splice.lead : position - splice.start].split()))
                mark = next(islice(re.finditer(r"\S", written), marks, None), None)
                return place_in(written, mark.start() if mark else len(written), origin(number))
            elif position >= splice.start:
                position = splice.start
        return place_in(self.original, position, self.name)
