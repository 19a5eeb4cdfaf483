"""PlantUML's comments, continued lines, includes and plain macros. Anything that computes is refused."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from rebut.formats.diagrams.diagram import refused
from rebut.formats.diagrams.lines import Line, lines_of, skip_block, trimmed
from rebut.formats.files import Files, is_remote
from rebut.report.refusals import Errors, Refusal

MAX_INCLUDES = 100

_LOOKS = re.compile(r"!(?:pragma|theme|option|startsub|endsub)\b")
_INCLUDE = re.compile(r"!include(?:_once|url)?\s+(.+)")
_DEFINE = re.compile(r"!define\s+(?P<name>\w+)(?:\s+(?P<value>.*))?")
_VARIABLE = re.compile(r"""!(?P<name>\$?\w+)\s*=\s*(?P<quote>["']|(?=\d+$))(?P<value>[^"']*)(?P=quote)""")
_WORD = re.compile(r"\$?\w+")


class Preprocessor:
    def __init__(self, files: Files, errors: Errors) -> None:
        self._files, self._errors = files, errors
        self._macros: dict[str, str] = {}
        self._included: set[str] = set()

    def expand(self, lines: list[Line]) -> Iterator[Line]:
        for line in _continued(_uncommented(lines)):
            if re.match(r"![$\w]", line.text):
                with self._errors.collect():
                    yield from self._directive(line)
            elif not re.match(r"@(?:start|end)uml", line.text):
                yield trimmed(
                    _WORD.sub(lambda word: self._macros.get(word[0], word[0]), line.text), line.span
                )

    def _directive(self, line: Line) -> Iterator[Line]:
        if found := _INCLUDE.fullmatch(line.text):
            yield from self._include(found[1].strip('"'), line)
        elif found := _DEFINE.fullmatch(line.text) or _VARIABLE.fullmatch(line.text):
            if self._macros.keys() & set(_WORD.findall(value := found["value"] or "")):
                raise _unread(line, "a macro that uses another")
            self._macros[found["name"]] = value
        elif not _LOOKS.match(line.text):
            raise _unread(line, f"`{line.text.split()[0]}`")

    def _include(self, path: str, line: Line) -> Iterator[Line]:
        if path.startswith("<") or "!" in path or is_remote(path):
            raise _unread(line, f"`!include {path}`")
        try:
            file = self._files.name(str(PurePosixPath(line.span.file).parent / path), line.span)
            data = self._files.read(file, line.span)
        except Refusal:
            message = (
                f"`!include {path}` names no file that Rebut can read in the project, and it may add states."
            )
            raise refused(
                message, line.span, "Add the file, or remove the line if it only sets a style."
            ) from None
        if len(self._included) == MAX_INCLUDES:
            raise Refusal.of("input.limit", f"This is past the limit of {MAX_INCLUDES} includes.", line.span)
        if file not in self._included:
            self._included.add(file)
            yield from self.expand(next(blocks(lines_of(data, file))))


def blocks(lines: list[Line]) -> Iterator[list[Line]]:
    """The lines of each diagram from its `@startuml` on, or all of them where there is none."""
    block: list[Line] = []
    for line in lines:
        if block or line.text.startswith("@startuml"):
            block.append(line)
        if block and line.text.startswith("@enduml"):
            yield block
            block = []
    if block:
        raise refused("This `@startuml` has no `@enduml`.", block[0].span, "Is the file cut short?")
    if not any(line.text.startswith("@startuml") for line in lines):
        yield lines


def _uncommented(lines: list[Line]) -> Iterator[Line]:
    remaining = iter(lines)
    for line in remaining:
        while line.text.startswith("/'"):
            inside = line.rest(2)
            line = skip_block(line, iter([inside]) if "'/" in inside.text else remaining, "'/")
        if line.text.endswith("'/") and "/'" in line.text:
            line = trimmed(line.text.rpartition("/'")[0], line.span)
        if line.text and not line.text.startswith("'"):
            yield line


def _continued(lines: Iterator[Line]) -> list[Line]:
    """A line goes on after a backslash, and into a `{` that stands alone."""
    joined: list[Line] = []
    for line in lines:
        if joined and (line.text == "{" or re.search(r"(?<!\\)\\$", joined[-1].text)):
            start = joined.pop()
            line = Line(start.text.removesuffix("\\") + line.text, start.span)
        line.check_length()
        joined.append(line)
    return joined


def _unread(line: Line, what: str) -> Refusal:
    message = f"Rebut does not read {what}, and it may change the diagram."
    return refused(message, line.span, "Check the output of `plantuml -preproc` instead.")
