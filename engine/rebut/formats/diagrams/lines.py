"""The lines of a diagram, each knowing where it stands in its file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from rebut.formats.diagrams.diagram import refused
from rebut.formats.text import composed, decode
from rebut.report.findings import Span
from rebut.report.refusals import Refusal

MAX_LINE = 2000


@dataclass(frozen=True)
class Line:
    """`text` has no space around it, and `span` is where it begins."""

    text: str
    span: Span

    def rest(self, position: int) -> "Line":
        return trimmed(self.text[position:], replace(self.span, column=self.span.column + position))

    def check_length(self) -> None:
        if len(self.text) > MAX_LINE:
            message = f"This line is longer than the limit of {MAX_LINE:,} characters."
            raise Refusal.of("input.limit", message, self.span)

    def not_understood(self, language: str, fix: str = "") -> Refusal:
        message = f"Rebut cannot read `{self.text[:60]}` as part of a {language} state diagram."
        return refused(message, self.span, fix or "Correct it, or make it a comment.")


def trimmed(text: str, span: Span) -> Line:
    return Line(text.strip(), replace(span, column=span.column + len(text) - len(text.lstrip())))


def raw_lines(data: bytes, file: str) -> list[str]:
    return re.split(r"\r\n?|\n", composed(decode(data, file)))


def lines_of(data: bytes, file: str) -> list[Line]:
    return [trimmed(text, Span(file, number)) for number, text in enumerate(raw_lines(data, file), 1)]


def skip_block(opening: Line, lines: Iterator[Line], closing: str) -> Line:
    """Takes lines up to one in which the pattern `closing` is found, and gives what follows it there."""
    for line in lines:
        if found := re.search(closing, line.text, re.IGNORECASE):
            return line.rest(found.end())
    raise refused(f"`{opening.text[:60]}` is never closed.", opening.span)


def machine_names(file: str, number: int) -> list[str]:
    """The file's name, numbered where it holds several diagrams."""
    stem = composed(PurePosixPath(file).stem)
    return [stem] if number == 1 else [f"{stem}_{position}" for position in range(1, number + 1)]
