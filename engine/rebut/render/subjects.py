"""What a view may look up beside the report: the design that it speaks of, and that design's files."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING

from rebut.formats.text import decode
from rebut.project.files import DEFAULT_PATH, Project
from rebut.report.findings import Span
from rebut.report.refusals import Refusal

if TYPE_CHECKING:
    from rebut.checking import CheckedDesign


@dataclass(frozen=True)
class Place:
    """A finding's `location`. A line or column that it does not give is 0."""

    file: str
    line: int = 0
    column: int = 0

    @classmethod
    def of(cls, location: str) -> "Place":
        found = re.fullmatch(r"(.*?):([0-9]+)(?::([0-9]+))?", location, re.DOTALL)
        return cls(found[1], int(found[2]), int(found[3] or 0)) if found else cls(location)


class Subject:
    """`compile` is called only if something is drawn. If it refuses, the view does without."""

    def __init__(
        self,
        project: Project,
        path: str = DEFAULT_PATH,
        compile: "Callable[[], CheckedDesign] | None" = None,
    ) -> None:
        self.project, self.path, self._compile = project, path, compile
        self._lines = cache(self._read_lines)

    @cached_property
    def design(self) -> "CheckedDesign | None":
        try:
            return self._compile() if self._compile else None
        except Refusal:
            return None

    @cached_property
    def statements(self) -> dict[str, str]:
        """What each claim and invariant says, by its id."""
        if not self.design:
            return {}
        claims = {claim.id: claim.text for machine in self.design.machines.all for claim in machine.claims}
        return claims | {rule.id: rule.declaration.sentence for rule in self.design.rulebook.rules}

    def place_of(self, span: Span) -> Place:
        """Of a part of `design`. No line is given where a patch may have moved it."""
        return Place(span.file, 0 if span.file in self._patched else span.line)

    @cached_property
    def _patched(self) -> set[str]:
        texts = self.design.design.texts if self.design else {}
        return {file for file, text in texts.items() if text.split("\n") != self._lines(file)}

    def line_at(self, place: Place) -> str | None:
        lines = self._lines(place.file) if place.line else []
        return lines[place.line - 1] if 0 < place.line <= len(lines) else None

    def holds(self, file: str) -> bool:
        """An argument or an operation has a place too, but no file."""
        try:
            return file not in self.project.overlay and self.project.is_file(self.project.name(file))
        except Refusal:
            return False

    @cached_property
    def first_file(self) -> str:
        """Where to put what has no place of its own."""
        try:
            return next(iter(self.project.design_files(self.path)), self.path)
        except Refusal:
            return self.path

    def _read_lines(self, file: str) -> list[str]:
        try:
            return decode(self.project.read(file), file).split("\n")
        except Refusal:
            return []
