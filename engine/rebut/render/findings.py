"""A finding on a terminal, laid out as a compiler would: the place, the evidence, and what to do."""

import re
from collections.abc import Iterator
from functools import cache

from rich.console import Group, RenderableType
from rich.text import Text

from rebut.formats.text import decode
from rebut.project.files import Project
from rebut.render.plain import indented, plain, table, visible
from rebut.render.witnesses import witness
from rebut.report.findings import Finding, Missing
from rebut.report.refusals import Refusal
from rebut.report.verdicts import Severity

STYLES = {Severity.ERROR: "bold red", Severity.WARNING: "bold yellow", Severity.NOTE: "bold blue"}
MOST_SOURCE_CHARACTERS = 200


class FindingView:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._lines = cache(self._read_lines)

    def __call__(self, finding: Finding) -> RenderableType:
        headline = Text.assemble(
            plain(f"{finding.severity}[{finding.code}]", STYLES[finding.severity]),
            plain(f" {finding.invariant}: ", "bold"),
            plain(finding.message),
        )
        return Group(headline, indented(Group(*self._place(finding.location), *_details(finding))))

    def _place(self, location: str) -> Iterator[RenderableType]:
        if not location:
            return
        yield Text.assemble(("--> ", "blue"), plain(location))
        place = re.fullmatch(r"(.*?):([0-9]+)(?::([0-9]+))?", location)
        if place and 0 < int(place[2]) <= len(lines := self._lines(place[1])):
            yield from _excerpt(lines[int(place[2]) - 1], place[2], int(place[3] or 0))

    def _read_lines(self, file: str) -> list[str]:
        try:
            return decode(self._project.read(file), file).split("\n")
        except Refusal:  # an argument or a patch has a place too, but no file
            return []


def _excerpt(line: str, number: str, column: int) -> Iterator[Text]:
    start = max(len(line) - len(line.lstrip()), column - MOST_SOURCE_CHARACTERS // 2)
    text = Text.assemble(
        (f"{number} | ", "blue"), plain(line[start : start + MOST_SOURCE_CHARACTERS].rstrip())
    )
    yield text
    if column:
        lead = Text(visible(line[start : column - 1])).cell_len
        yield Text.assemble((f"{' ' * len(number)} | ", "blue"), " " * lead, ("^", "bold red"))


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


def _labelled(label: str, text: str, style: str = "dim") -> Text:
    return Text.assemble((f"{label}: ", style), plain(text))
