"""A finding on a terminal, laid out as a compiler would: the place, the evidence, and what to do."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from rich.console import Console, ConsoleOptions, Group, RenderableType
from rich.text import Text

from rebut.render.phrases import unsaid_invariant
from rebut.render.plain import hanging, indented, plain, table
from rebut.render.subjects import Place, Subject
from rebut.render.witnesses import witness
from rebut.report.findings import Finding, Missing
from rebut.report.verdicts import Severity

STYLES = {Severity.ERROR: "bold red", Severity.WARNING: "bold yellow", Severity.NOTE: "bold blue"}


class FindingView:
    def __init__(self, subject: Subject) -> None:
        self._subject = subject

    def __call__(self, finding: Finding) -> RenderableType:
        headline = Text.assemble(
            plain(f"{finding.severity}[{finding.code}]", STYLES[finding.severity]),
            plain(f" {unsaid_invariant(finding)}".rstrip() + ": ", "bold"),
            plain(finding.message),
        )
        return Group(headline, indented(Group(*self._place(finding.location), *_details(finding))))

    def _place(self, location: str) -> Iterator[RenderableType]:
        if not location:
            return
        yield Text.assemble(("--> ", "blue"), plain(location))
        place = Place.of(location)
        if (line := self._subject.line_at(place)) is not None:
            yield _Excerpt(line, place.line, place.column)


@dataclass(frozen=True)
class _Excerpt:
    """As much of a line as fits the terminal, marked at `column` if there is one."""

    line: str
    number: int
    column: int

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Text]:
        gutter = f"{self.number} | "
        room = options.max_width - len(gutter)
        start = len(self.line) - len(self.line.lstrip())
        if self._width_to_caret(start) >= room - 1:
            start = self.column - room // 2
        text = Text.assemble((gutter, "blue"), plain(self.line[start : start + room + 1].rstrip()))
        text.truncate(options.max_width, overflow="ellipsis")
        yield text
        if self.column:
            lead = " " * self._width_to_caret(start)
            yield Text.assemble(
                ("| ".rjust(len(gutter)), "blue"), lead, (self._underline(room - len(lead)), "bold red")
            )

    def _underline(self, room: int) -> str:
        """Under the whole of the name that starts there."""
        name = re.match(r'\w+|"[^"]*"', self.line[self.column - 1 :])
        return "^" * max(min(plain(name[0]).cell_len, room) if name else 1, 1)

    def _width_to_caret(self, start: int) -> int:
        return plain(self.line[start : max(self.column - 1, 0)]).cell_len


def _details(finding: Finding) -> Iterator[RenderableType]:
    if finding.witness is not None:
        yield witness(finding.witness)
    elif finding.elements:
        yield _labelled("elements", ", ".join(finding.elements))
    for reason in finding.because:
        yield _labelled("because", reason)
    if finding.introduced_by is not None:
        yield _labelled("introduced by", f"operation {finding.introduced_by}")
    if finding.fix:
        yield _labelled("fix", finding.fix, "bold green")
    for missing in finding.missing:
        yield from _missing(missing)


def _missing(missing: Missing) -> Iterator[RenderableType]:
    yield _labelled(
        "missing (weakens the design)" if missing.weakens else "missing", missing.requirement, "bold green"
    )
    rows = [
        {"op": plain(op.op, "green"), "target": plain(op.target, "cyan"), "text": plain(op.text)}
        for op in missing.ops
    ]
    if rows:
        yield indented(table(rows, header=False))


def _labelled(label: str, text: str, style: str = "dim") -> RenderableType:
    return hanging(plain(f"{label}:", style), plain(text))
