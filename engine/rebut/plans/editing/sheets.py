"""One file while it is being edited. Only the declarations that a splice touches are parsed again."""

import re
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple, Self

from rebut.lang.parser import parse
from rebut.model.declarations import Declaration
from rebut.plans.editing.fragments import origin, place_in
from rebut.plans.editing.splices import Splice
from rebut.report.findings import Span


class Entry(NamedTuple):
    """A declaration at the top of a file. Its spans are true once `shift` is added to them."""

    declaration: Declaration
    shift: int = 0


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
        text, start, end = self.text, splices[0].start, splices[-1].end
        for splice in reversed(splices):
            text = text[: splice.start] + splice.text + text[splice.end :]
        growth = len(text) - len(self.text)
        before, after = [], []
        for entry in self.entries:
            span = entry.declaration.span
            if span.end + entry.shift < splices[0].start:
                before.append(entry)
            elif span.start + entry.shift > splices[-1].end:
                after.append(Entry(entry.declaration, entry.shift + growth))
            else:
                start, end = min(start, span.start + entry.shift), max(end, span.end + entry.shift)
        fresh = (Entry(one, start) for one in parse(text[start : end + growth], self.name))
        edits = (Edit(splice, number, written) for splice in reversed(splices))
        return replace(self, text=text, entries=(*before, *fresh, *after), edits=(*self.edits, *edits))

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
